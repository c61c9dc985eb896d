//! Does this hash spread these keys evenly over buckets?

mod report;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use strum::VariantNames;

use super::spread::Spread;
use super::stream::{Counter, Stream, new_tally, pieces, tally_memory};
use super::study::{Study, Trial};
use super::subject::Subject;
use super::traffic::{Traffic, TrafficSample};
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::hash::{Reduce, Reducer};
use crate::keys::Indices;
use crate::scenario::{Case, Kind, Param};
use crate::theory::Risk;

/// Up to this many buckets each get a row. Of more, only the fullest do.
const MOST_LOAD_ROWS: u64 = 1024;
const FULLEST: usize = 32;
const WORK_PER_KEY: u64 = 4;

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
static COLLISIONS: Param =
    Param::new("collisions", Kind::Flag, "true", "Reserved: accepted, with no effect");
static AVALANCHE: Param =
    Param::new("avalanche", Kind::Flag, "true", "Reserved: accepted, with no effect");

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "uniformity",
    title: "Hash uniformity",
    about: "Hashes keys into buckets and compares the loads with chance. \
            Look for the histogram of loads to follow its bell.",
    params: &[&BUCKETS, &REDUCE, &COLLISIONS, &AVALANCHE],
    has_traffic: true,
    metrics: report::METRICS,
    prepare,
};

struct Uniformity {
    subject: Subject,
    traffic: Option<Traffic>,
    buckets: u64,
    reducer: Reducer,
}

struct Sample {
    spread: Spread,
    /// Buckets and their loads, in bucket order.
    loads: Vec<(u64, u64)>,
    traffic: Option<TrafficSample>,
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
    let subject = Subject::of_n_keys(case, context)?;
    subject.require_varying_keys(case)?;
    let reducer = Reducer::new(reduce, buckets, subject.hash.width);
    Ok(Box::new(Uniformity { traffic: Traffic::of(case, &subject), subject, buckets, reducer }))
}

impl Uniformity {
    fn sample(&self, totals: &[AtomicU64], keep_loads: bool) -> Sample {
        let loads = || totals.iter().map(|total| total.load(Relaxed));
        let listed = match (keep_loads, self.buckets <= MOST_LOAD_ROWS) {
            (false, _) => Vec::new(),
            (true, true) => (0..).zip(loads()).collect(),
            (true, false) => fullest(loads()),
        };
        Sample { spread: Spread::of(loads()), loads: listed, traffic: None }
    }
}

fn fullest(loads: impl Iterator<Item = u64>) -> Vec<(u64, u64)> {
    let mut kept = BinaryHeap::new();
    for (bucket, load) in (0u64..).zip(loads) {
        if kept.len() < FULLEST {
            kept.push((Reverse(load), bucket));
        } else if let Some(mut emptiest) = kept.peek_mut().filter(|emptiest| load > emptiest.0.0) {
            *emptiest = (Reverse(load), bucket);
        }
    }
    let mut fullest: Vec<_> =
        kept.into_iter().map(|(Reverse(load), bucket)| (bucket, load)).collect();
    fullest.sort_unstable();
    fullest
}

impl Study for Uniformity {
    type Sample = Sample;

    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn cost(&self, threads: u64) -> Cost {
        let traffic = self.traffic.as_ref().map_or(0, |traffic| traffic.work(&self.subject));
        Cost {
            memory: tally_memory(self.buckets, threads),
            work: self.subject.n * WORK_PER_KEY + traffic,
            is_timed: false,
        }
    }

    fn measure(&self, mut trial: Trial<'_, Sample>) -> Result<Sample> {
        let keys = self.subject.keys.drawn(trial.draw);
        let stream = Stream {
            keys: &keys,
            hash: self.subject.hash,
            control: trial.control,
            work_per_key: WORK_PER_KEY,
        };
        let totals = new_tally(self.buckets);
        // Each step ends by joining the threads' counts, which must stay cheap beside the step.
        for step in pieces(0..self.subject.n, (self.buckets * 100).max(1 << 22)) {
            stream.tally(step, &totals, |digester, batch, count| {
                let digests = digester.digests(Indices::Run(batch));
                self.reducer.apply(digests);
                count(digests);
            })?;
            trial.show(|| self.sample(&totals, true));
        }
        let mut sample = self.sample(&totals, trial.is_first);
        drop(totals);
        if let Some(traffic) = &self.traffic {
            let fair_shares = std::iter::repeat_n(1.0 / self.buckets as f64, self.buckets as usize);
            let place = |digests: &mut [u64], _: Indices<'_>, count: Counter<'_>| {
                self.reducer.apply(digests);
                count(digests);
            };
            let measured = sample.traffic.insert(traffic.measure(
                &self.subject,
                stream,
                trial.draw,
                (self.buckets as usize, fair_shares),
                place,
            )?);
            if !trial.is_first || self.buckets > MOST_LOAD_ROWS {
                measured.by_bin = Vec::new();
            }
        }
        Ok(sample)
    }

    fn report(&self, samples: &[Sample], risk: Risk) -> Report {
        report::build(self, samples, risk)
    }
}
