//! When does a growing table stall, and for how long?

mod measure;
mod report;

use strum::VariantNames;

use super::study::{Study, Trial};
use super::subject::{N, Subject};
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::scenario::{Bounds, Case, Kind, Param};
use crate::table::{Chained, Incremental, Policy};
use crate::theory::Risk;
use crate::theory::resize::Schedule;

const MOST_RESIZES: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
enum TableKind {
    Chained,
    Incremental,
}

static TABLE: Param = Param::new(
    "table",
    Kind::Choice(|| TableKind::VARIANTS.to_vec()),
    "chained",
    "The table under test: one insert moves every entry, or each insert moves a few",
);
static CAPACITY: Param = Param::new(
    "capacity",
    Kind::Count { min: 1, max: 10u64.pow(13) },
    "16",
    "Buckets at the start",
);
static GROWTH: Param = Param::new(
    "growth",
    Kind::Number(Bounds::Above(1.0, 100.0)),
    "2",
    "What a resize multiplies the buckets by",
);
static MAX_LOAD: Param = Param::new(
    "max_load",
    Kind::Number(Bounds::Within(0.01, 100.0)),
    "0.75",
    "Entries for each bucket at which the table grows",
);
static VALUE_SIZE: Param =
    Param::new("value_size", Kind::Count { min: 0, max: 65_536 }, "8", "Bytes in each value");
static REPEATS: Param = Param::new(
    "repeats",
    Kind::Count { min: 1, max: 100 },
    "3",
    "Identical runs; each insert keeps its shortest time, which removes the machine's noise",
);

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "resize",
    title: "Hash table resize pauses",
    about: "Times every insert into a growing table. \
            Look for each pause to be twice the last, and for no percentile to show any of them.",
    params: &[&TABLE, &CAPACITY, &GROWTH, &MAX_LOAD, &VALUE_SIZE, &REPEATS],
    has_traffic: false,
    metrics: report::METRICS,
    prepare,
};

struct Resize {
    subject: Subject,
    table: TableKind,
    policy: Policy,
    repeats: u64,
    schedule: Schedule,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let subject = Subject::of_n_keys(case, context)?;
    subject.require_varying_keys(case)?;
    let policy = Policy {
        capacity: case.get(&CAPACITY, Case::count),
        growth: case.get(&GROWTH, Case::number),
        max_load: case.get(&MAX_LOAD, Case::number),
        value_size: case.get(&VALUE_SIZE, Case::count),
    };
    let schedule =
        Schedule::of(subject.n, policy.capacity, policy.growth, policy.max_load, MOST_RESIZES)
            .ok_or_else(|| {
                case.reject(
                    &[&GROWTH, &N],
                    format!("the table would resize more than {MOST_RESIZES} times"),
                )
                .help("raise `growth`")
            })?;
    let (table, repeats) = (case.get(&TABLE, Case::choice), case.get(&REPEATS, Case::count));
    Ok(Box::new(Resize { subject, table, policy, repeats, schedule }))
}

impl Resize {
    /// The keys held as each resize starts. A table that grows twice in one insert pauses once.
    fn pause_points(&self) -> Vec<u64> {
        let mut points = self.schedule.moved.clone();
        points.dedup();
        points
    }
}

impl Study for Resize {
    type Sample = measure::Sample;

    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn cost(&self, _threads: u64) -> Cost {
        measure::cost(self)
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        match self.table {
            TableKind::Chained => measure::run::<Chained>(self, trial),
            TableKind::Incremental => measure::run::<Incremental>(self, trial),
        }
    }

    fn report(&self, samples: &[Self::Sample], risk: Risk) -> Report {
        report::build(self, samples, risk)
    }
}
