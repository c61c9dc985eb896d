//! Hashes every key into its bucket, and then looks at the digests themselves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::avalanche::Subjects;
use super::bit_counts::BitCounts;
use super::collisions::Found;
use super::{MAX_LOAD_ROWS, Uniformity};
use crate::error::Result;
use crate::experiment::Cost;
use crate::experiment::common::spread::Spread;
use crate::experiment::common::stream::{
    Counter, Digester, Stream, new_tally, pieces, tally_memory,
};
use crate::experiment::common::study::Trial;
use crate::experiment::common::traffic::TrafficSample;
use crate::keys::{BATCH, Indices};

const FULLEST: usize = 32;
const WORK_PER_KEY: u64 = 4;
/// The keys that avalanche flips, at their longest.
const AVALANCHE_BYTES_A_PAIR: u64 = 512;

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    pub spread: Spread,
    /// Buckets and their loads, in bucket order.
    pub loads: Vec<(u64, u64)>,
    pub traffic: Option<TrafficSample>,
    pub collisions: Option<Found>,
    /// The rest is measured in the first trial only.
    pub ones: Option<Vec<u64>>,
    pub flips: Option<Vec<Vec<u64>>>,
    pub hash_ns: Option<f64>,
}

pub(super) fn cost(study: &Uniformity, threads: u64) -> Cost {
    let traffic = study.traffic.as_ref().map_or(0, |traffic| traffic.work(&study.common));
    let (pairs, bits) =
        study.avalanche.map_or((0, 0), |plan| (plan.pairs, 8 * plan.bytes_flipped as u64));
    let hashed = study.common.n * (1 + u64::from(study.counts_bits)) + pairs * bits;
    // Each is freed before the next is needed.
    let memory = [
        tally_memory(study.buckets, threads),
        study.collisions.map_or(0, |search| search.memory(threads)),
        pairs * AVALANCHE_BYTES_A_PAIR,
    ];
    Cost {
        memory: memory.into_iter().fold(0, u64::max),
        work: hashed * WORK_PER_KEY + traffic + study.collisions.map_or(0, |search| search.work()),
        is_timed: false,
    }
}

pub(super) fn run(study: &Uniformity, mut trial: Trial<'_, Sample>) -> Result<Sample> {
    let Uniformity { common, buckets, reducer, .. } = study;
    let keys = common.keys.for_trial(trial.trial_seed);
    let stream = Stream {
        keys: &keys,
        hash: common.hash,
        control: trial.control,
        work_per_key: WORK_PER_KEY,
    };
    let place = |digests: &mut [u64], _: Indices<'_>, count: Counter<'_>| {
        reducer.apply(digests);
        count(digests);
    };
    let totals = new_tally(*buckets);
    // Each step ends by joining the threads' counts, which must stay cheap beside the step.
    for step in pieces(0..common.n, (buckets * 100).max(1 << 22)) {
        stream.tally(step, &totals, |digester, batch, count| {
            place(digester.digests(Indices::Run(batch.clone())), Indices::Run(batch), count);
        })?;
        trial.show(|| of_buckets(study, &totals, true));
    }
    let mut sample = of_buckets(study, &totals, trial.is_first);
    drop(totals);
    if let Some(traffic) = &study.traffic {
        let bins = (*buckets as usize, std::iter::repeat(1.0 / *buckets as f64));
        let measured = sample.traffic.insert(traffic.measure(
            common,
            stream,
            trial.trial_seed,
            bins,
            place,
        )?);
        if !trial.is_first || *buckets > MAX_LOAD_ROWS {
            measured.by_bin = Vec::new();
        }
    }
    sample.collisions =
        study.collisions.map(|search| search.run(stream, trial.is_first)).transpose()?;
    if trial.is_first {
        sample.ones = study.counts_bits.then(|| count_ones(stream, common.n)).transpose()?;
        let subjects = study.avalanche.and_then(|_| Subjects::of(&keys, common.n));
        sample.flips = subjects.map(|subjects| subjects.flips(stream)).transpose()?;
        let mut digests = [0; BATCH];
        sample.hash_ns =
            Some(stream.median_ns(common.n, |batch, _| _ = common.hash.batch(batch, &mut digests)));
    }
    Ok(sample)
}

fn count_ones(stream: Stream<'_>, keys: u64) -> Result<Vec<u64>> {
    let add = |counts: &mut BitCounts, digester: &mut Digester<'_>, batch| {
        counts.add(digester.digests(Indices::Run(batch)));
    };
    Ok(BitCounts::total(stream.fold(0..keys, BitCounts::default, add)?.iter()))
}

fn of_buckets(study: &Uniformity, totals: &[AtomicU64], keeps_loads: bool) -> Sample {
    let loads = || totals.iter().map(|total| total.load(Relaxed));
    let listed = match (keeps_loads, study.buckets <= MAX_LOAD_ROWS) {
        (false, _) => Vec::new(),
        (true, true) => (0..).zip(loads()).collect(),
        (true, false) => fullest(loads()),
    };
    Sample {
        spread: Spread::against(study.occupancy, study.reducer, loads()),
        loads: listed,
        traffic: None,
        collisions: None,
        ones: None,
        flips: None,
        hash_ns: None,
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
