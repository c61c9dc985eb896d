//! Does this hash spread these keys evenly over buckets?

mod answer;
mod avalanche;
mod bit_counts;
mod buckets;
mod collisions;
mod digests;
mod measure;
mod metrics;
mod prefixes;

use strum::VariantNames;

use self::avalanche::Subjects;
use self::collisions::Search;
use self::measure::Sample;
use super::study::{Study, Trial};
use super::subject::Subject;
use super::traffic::Traffic;
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::hash::{Reduce, Reducer};
use crate::keys::Draw;
use crate::scenario::{Case, Kind, Param};
use crate::theory::Risk;
use crate::theory::occupancy::Occupancy;

/// Up to this many buckets each get a row. Of more, only the fullest do.
const MOST_LOAD_ROWS: u64 = 1024;

static BUCKETS: Param = Param::new(
    "buckets",
    Kind::Count { min: 2, max: 1 << 32 },
    "1024",
    "Buckets, shards or partitions",
);
static REDUCE: Param = Param::new(
    "reduce",
    Kind::Choice(|| Reduce::VARIANTS.to_vec()),
    "modulo",
    "How a digest becomes a bucket",
);
static COLLISIONS: Param = Param::new(
    "collisions",
    Kind::Flag,
    "true",
    "Counts collisions, which holds 8 bytes a key, or takes several passes",
);
static AVALANCHE: Param = Param::new(
    "avalanche",
    Kind::Flag,
    "true",
    "Measures avalanche and the bias of each output bit",
);

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "uniformity",
    title: "Hash uniformity",
    about: "Hashes keys into buckets and compares the loads with chance. \
            Look for the histogram of loads to follow its bell.",
    params: &[&BUCKETS, &REDUCE, &COLLISIONS, &AVALANCHE],
    has_traffic: true,
    metrics: metrics::ALL,
    prepare,
};

struct Uniformity {
    subject: Subject,
    traffic: Option<Traffic>,
    buckets: u64,
    reducer: Reducer,
    occupancy: Occupancy,
    collisions: Option<Search>,
    counts_bits: bool,
    avalanche: Option<avalanche::Plan>,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let (buckets, reduce) = (case.get(&BUCKETS, Case::count), case.get(&REDUCE, Case::choice));
    if reduce == Reduce::Mask && !buckets.is_power_of_two() {
        return Err(case
            .reject(&[&BUCKETS], format!("a mask needs a power of two of buckets, not {buckets}"))
            .help(format!(
                "use {} buckets, or `reduce = \"modulo\"`",
                buckets.next_power_of_two()
            )));
    }
    let mut subject = Subject::of_n_keys(case, context)?;
    subject.require_varying_keys(case)?;
    let (n, width, room) =
        (subject.n, subject.hash.width, context.budget.saturating_sub(subject.memory()));
    let counts_bits = case.get(&AVALANCHE, Case::flag);
    let can_flip = counts_bits && !subject.hash.is_given();
    let subjects =
        can_flip.then(|| Subjects::of(&subject.keys.drawn(Draw::new(subject.seed, 0)), n));
    if matches!(subjects, Some(None)) {
        subject
            .warnings
            .push("avalanche is skipped, because the keys are longer than 1 KiB".into());
    }
    let search =
        case.get(&COLLISIONS, Case::flag).then(|| Search::new(n, width, room, context.threads));
    // Nobody asked for them, so they are no reason to refuse the run.
    let collisions = search
        .filter(|search| case.is_given(&COLLISIONS) || search.memory(context.threads) <= room);
    if search.is_some() && collisions.is_none() {
        subject
            .warnings
            .push("collisions are not counted: the memory budget would take over 64 passes".into());
    }
    Ok(Box::new(Uniformity {
        traffic: Traffic::of(case, &subject),
        reducer: Reducer::new(reduce, buckets, width),
        occupancy: Occupancy::new(n, buckets).of_width(width),
        collisions,
        avalanche: subjects.flatten().map(|subjects| subjects.plan),
        subject,
        buckets,
        counts_bits,
    }))
}

impl Study for Uniformity {
    type Sample = Sample;

    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn measure(&self, trial: Trial<'_, Sample>) -> Result<Sample> {
        measure::run(self, trial)
    }

    fn report(&self, samples: &[Sample], risk: Risk) -> Report {
        let mut report = Report::default();
        buckets::add(&mut report, self, samples, risk);
        let answer = answer::conclude(self, &report, samples, risk);
        report.findings.push(answer);
        buckets::add_traffic(&mut report, self, samples);
        digests::add(&mut report, self, samples, risk);
        if !self.subject.hash.is_given() {
            report.add(metrics::HASH_TIME.reading(samples.first().and_then(|first| first.hash_ns)));
        }
        report
    }
}
