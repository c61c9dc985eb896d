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

use self::avalanche::Subjects;
use self::collisions::Search;
use self::measure::Sample;
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::experiment::common::params::CommonParams;
use crate::experiment::common::study::{Study, Trial};
use crate::experiment::common::traffic::Traffic;
use crate::hash::{Reduce, Reducer};
use crate::keys::TrialSeed;
use crate::scenario::{Case, Domain, Param, impl_choice};
use crate::theory::Alpha;
use crate::theory::occupancy::Occupancy;

/// Up to this many buckets each get a row. Of more, only the fullest do.
const MAX_LOAD_ROWS: u64 = 1024;

impl_choice!(Reduce);

static BUCKETS: Param<u64> =
    Param::new("buckets", Domain::count(2, 1 << 32), "1024", "Buckets, shards or partitions");
static REDUCE: Param<Reduce> =
    Param::new("reduce", Domain::choice(), "modulo", "How a digest becomes a bucket");
static COLLISIONS: Param<bool> = Param::new(
    "collisions",
    Domain::FLAG,
    "true",
    "Counts collisions, which holds 8 bytes a key, or takes several passes",
);
static AVALANCHE: Param<bool> = Param::new(
    "avalanche",
    Domain::FLAG,
    "true",
    "Measures avalanche and the bias of each output bit",
);

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "uniformity",
    title: "Hash uniformity",
    about: "Hashes keys into buckets and compares the loads with chance. \
            Look for the histogram of loads to follow its bell.",
    params: || vec![&BUCKETS.spec, &REDUCE.spec, &COLLISIONS.spec, &AVALANCHE.spec],
    has_traffic: true,
    metrics: metrics::ALL,
    prepare,
};

struct Uniformity {
    common: CommonParams,
    traffic: Option<Traffic>,
    buckets: u64,
    reducer: Reducer,
    occupancy: Occupancy,
    collisions: Option<Search>,
    counts_bits: bool,
    avalanche: Option<avalanche::Plan>,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let (buckets, reduce) = (case.required(&BUCKETS), case.required(&REDUCE));
    if reduce == Reduce::Mask && !buckets.is_power_of_two() {
        return Err(case
            .reject(&[&BUCKETS], format!("a mask needs a power of two of buckets, not {buckets}"))
            .help(format!(
                "use {} buckets, or `reduce = \"modulo\"`",
                buckets.next_power_of_two()
            )));
    }
    let mut common = CommonParams::of_n_keys(case, context)?;
    common.require_varying_keys(case)?;
    let (n, width, room) =
        (common.n, common.hash.width, context.budget.saturating_sub(common.memory()));
    let counts_bits = case.required(&AVALANCHE);
    let can_flip = counts_bits && !common.hash.is_given();
    let subjects =
        can_flip.then(|| Subjects::of(&common.keys.for_trial(TrialSeed::new(common.seed, 0)), n));
    if matches!(subjects, Some(None)) {
        common.warnings.push("avalanche is skipped, because the keys are longer than 1 KiB".into());
    }
    let search = case.required(&COLLISIONS).then(|| Search::new(n, width, room, context.threads));
    // Nobody asked for them, so they are no reason to refuse the run.
    let collisions = search
        .filter(|search| case.is_given(&COLLISIONS) || search.memory(context.threads) <= room);
    if search.is_some() && collisions.is_none() {
        common
            .warnings
            .push("collisions are not counted: the memory budget would take over 64 passes".into());
    }
    Ok(Box::new(Uniformity {
        traffic: Traffic::of(case, &common),
        reducer: Reducer::new(reduce, buckets, width),
        occupancy: Occupancy::new(n, buckets).of_width(width),
        collisions,
        avalanche: subjects.flatten().map(|subjects| subjects.plan),
        common,
        buckets,
        counts_bits,
    }))
}

impl Study for Uniformity {
    type Sample = Sample;

    fn common(&self) -> &CommonParams {
        &self.common
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn measure(&self, trial: Trial<'_, Sample>) -> Result<Sample> {
        measure::run(self, trial)
    }

    fn report(&self, samples: &[Sample], alpha: Alpha) -> Report {
        let mut report = Report::default();
        buckets::add(&mut report, self, samples, alpha);
        let answer = answer::conclude(self, &report, samples, alpha);
        report.findings.push(answer);
        buckets::add_traffic(&mut report, self, samples);
        digests::add(&mut report, self, samples, alpha);
        if !self.common.hash.is_given() {
            report.add(metrics::HASH_TIME.reading(samples.first().and_then(|first| first.hash_ns)));
        }
        report
    }
}
