//! When does a growing table stall, and for how long?

#[cfg(test)]
pub(super) mod leaky;
mod measure;
mod metrics;
mod pauses;
mod report;
mod searches;
mod tables;
mod times;

use self::tables::TableKind;
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::experiment::common::hash_params::HASH;
use crate::experiment::common::params::{CommonParams, N};
use crate::experiment::common::study::{Study, Trial};
use crate::scenario::{Bounds, Case, Domain, Param, impl_choice};
use crate::table::{Policy, standard};
use crate::theory::Alpha;
use crate::theory::resize::Schedule;

const MAX_RESIZES: usize = 2000;
const LOAD_STOPS: u64 = 10;
const NOT_STD: &str = "a `table` other than std, which doubles at a load of 7/8";

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
enum Workload {
    Insert,
    Mixed,
}

impl Workload {
    /// The kinds of operation that are timed.
    fn operations(self) -> usize {
        if self == Self::Mixed { 4 } else { 1 }
    }
}

impl_choice!(TableKind);
impl_choice!(Workload);

static TABLE: Param<TableKind> = Param::new(
    "table",
    Domain::choice(),
    "chained",
    "The table under test. `std` is Rust's `HashMap`, whose hash defaults to siphash13",
);
static WORKLOAD: Param<Workload> = Param::new(
    "workload",
    Domain::choice(),
    "insert",
    "With `mixed`, each insert is followed by a get, an update, and a remove that is put back",
);
static CAPACITY: Param<u64> =
    Param::new("capacity", Domain::count(1, 10u64.pow(13)), "16", "Buckets at the start");
static GROWTH: Param<f64> = Param::new(
    "growth",
    Domain::number(Bounds::Above(1.0, 100.0)),
    "2",
    "What a resize multiplies the buckets by",
)
.only(NOT_STD, sets_its_growth);
static MAX_LOAD: Param<f64> = Param::new(
    "max_load",
    Domain::number(Bounds::Within(0.01, 100.0)),
    "0.75",
    "Entries for each bucket at which the table grows",
)
.only(NOT_STD, sets_its_growth);
static VALUE_SIZE: Param<u64> =
    Param::new("value_size", Domain::count(0, 65_536), "8", "Bytes in each value");
static REPEATS: Param<u64> = Param::new(
    "repeats",
    Domain::count(1, 100),
    "3",
    "Identical runs; each insert keeps its shortest time, which removes the machine's noise",
);

fn sets_its_growth(case: &Case) -> bool {
    case.get(&TABLE) != Some(TableKind::Std)
}

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "resize",
    title: "Hash table resize pauses",
    about: "Times every insert into a growing table. \
            Look for each pause to be twice the last, and for no percentile to show any of them.",
    params: || {
        vec![
            &TABLE.spec,
            &WORKLOAD.spec,
            &CAPACITY.spec,
            &GROWTH.spec,
            &MAX_LOAD.spec,
            &VALUE_SIZE.spec,
            &REPEATS.spec,
        ]
    },
    has_traffic: false,
    metrics: metrics::ALL,
    prepare,
};

struct Resize {
    common: CommonParams,
    kind: TableKind,
    workload: Workload,
    policy: Policy,
    repeats: u64,
    /// For the keys of the run, and for those before scaling.
    schedule: Schedule,
    full: Schedule,
    /// What the average key takes in a table that holds its bytes.
    key_memory: u64,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    Ok(Box::new(study(case, context)?))
}

fn study(case: &mut Case, context: &Context<'_>) -> Result<Resize> {
    let kind = case.required(&TABLE);
    if kind == TableKind::Std && !case.is_given(&HASH) {
        case.resolve(&HASH, crate::hash::Hash::named("siphash13").expect("it is built in"));
    }
    let mut common = CommonParams::of_n_keys(case, context)?;
    common.require_varying_keys(case)?;
    let mut policy = Policy {
        capacity: case.required(&CAPACITY),
        growth: case.get(&GROWTH).unwrap_or(2.0),
        max_load: case.get(&MAX_LOAD).unwrap_or(standard::MAX_LOAD),
        value_size: case.required(&VALUE_SIZE),
        most_entries: common.n,
    };
    if kind == TableKind::Linear && policy.max_load >= 1.0 {
        let message =
            format!("`max_load` is {}, but open addressing needs an empty slot", policy.max_load);
        return Err(case.reject(&[&MAX_LOAD], message).help("keep it below 1"));
    } else if kind == TableKind::Std {
        fit_to_std(&mut policy, case, &mut common)?;
    }
    let schedule_of = |inserts| {
        let schedule =
            Schedule::of(inserts, policy.capacity, policy.growth, policy.max_load, MAX_RESIZES);
        let message = format!("the table would resize more than {MAX_RESIZES} times");
        let schedule =
            schedule.ok_or_else(|| case.reject(&[&GROWTH, &N], message).help("raise `growth`"))?;
        Ok(if kind == TableKind::Presized { schedule.presized() } else { schedule })
    };
    let (schedule, full): (Schedule, _) = (schedule_of(common.n)?, schedule_of(common.full_n)?);
    if kind == TableKind::Presized {
        policy.capacity = schedule.final_capacity;
    }
    let sample: Vec<u64> = (0..common.n).step_by(common.n.div_ceil(100) as usize).collect();
    let sizes = sample.iter().map(|&key| standard::key_memory(&common.keys.key(key)));
    let key_memory = sizes.sum::<u64>() / sample.len() as u64;
    let (workload, repeats) = (case.required(&WORKLOAD), case.required(&REPEATS));
    Ok(Resize { common, kind, workload, policy, repeats, schedule, full, key_memory })
}

/// Rounds the sizes up to those that Rust's map can have here.
fn fit_to_std(policy: &mut Policy, case: &mut Case, common: &mut CommonParams) -> Result<()> {
    common.require_callable_hash(case, "Rust's map is timed as it hashes its keys")?;
    let asked = policy.value_size;
    policy.value_size =
        standard::VALUE_SIZES.into_iter().find(|&size| size >= asked).ok_or_else(|| {
            case.reject(&[&VALUE_SIZE], "the std table takes values of at most 1024 bytes")
        })?;
    if policy.value_size != asked {
        common
            .warnings
            .push(format!("the std table's values are {} bytes, not {asked}", policy.value_size));
    }
    policy.capacity = policy.capacity.next_power_of_two().max(standard::MIN_BUCKETS);
    case.resolve(&VALUE_SIZE, policy.value_size);
    case.resolve(&CAPACITY, policy.capacity);
    Ok(())
}

impl Resize {
    /// The keys held as each resize starts. A table that grows twice in one insert pauses once.
    fn pause_points(schedule: &Schedule) -> Vec<u64> {
        let mut points = schedule.moved.clone();
        points.dedup();
        points
    }

    /// The keys held at each point of the curve of probes.
    fn load_stops(&self) -> Vec<u64> {
        let mut stops: Vec<u64> =
            (1..=LOAD_STOPS).map(|stop| (stop * self.common.n).div_ceil(LOAD_STOPS)).collect();
        stops.dedup();
        stops
    }

    /// Whether each operation does the same work in every repeat.
    fn repeats_alike(&self) -> bool {
        self.kind != TableKind::Background
    }
}

impl Study for Resize {
    type Sample = measure::Sample;

    fn common(&self) -> &CommonParams {
        &self.common
    }

    fn cost(&self, _threads: u64) -> Cost {
        measure::cost(self)
    }

    fn is_serial(&self) -> bool {
        true
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        measure::run(self, trial, &|| self.build())
    }

    fn report(&self, samples: &[Self::Sample], alpha: Alpha) -> Report {
        report::build(self, samples, alpha)
    }
}
