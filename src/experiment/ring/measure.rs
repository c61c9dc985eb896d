//! Routes every key before and after each change of servers.

use super::RingStudy;
use super::balance::Evenness;
use crate::error::Result;
use crate::experiment::Cost;
use crate::experiment::stream::{Digester, Stream};
use crate::experiment::study::Trial;
use crate::experiment::traffic::TrafficSample;
use crate::keys::{BATCH, Indices};
use crate::placement::Ring;

const WORK_PER_POINT: u64 = 60;
/// A server's name, counts and rows.
const BYTES_PER_SERVER: u64 = 2048;

pub(super) struct Sample {
    /// By server; kept for the first trial only.
    pub shares: Vec<f64>,
    pub loads: Vec<u64>,
    pub of_shares: Evenness,
    pub of_loads: Evenness,
    pub imbalance: f64,
    /// One for each change.
    pub moved: Vec<Moved>,
    pub traffic: Option<TrafficSample>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Moved {
    pub keys: u64,
    /// Those that went from one server that stays to another.
    pub needlessly: u64,
}

fn sizes(study: &RingStudy) -> impl Iterator<Item = usize> {
    [study.cluster.size].into_iter().chain(study.changes.iter().map(|change| change.after))
}

fn work_per_key(study: &RingStudy) -> u64 {
    4 + 2 * sizes(study).count() as u64
}

pub(super) fn cost(study: &RingStudy, threads: u64) -> Cost {
    let points = || sizes(study).map(|servers| study.cluster.points(servers));
    let traffic = study.traffic.as_ref().map_or(0, |traffic| traffic.work(&study.subject));
    Cost {
        memory: points().map(Ring::memory).sum::<u64>()
            + study.cluster.size as u64 * (BYTES_PER_SERVER + 8 * threads),
        work: points().sum::<u64>() * WORK_PER_POINT
            + study.subject.n * work_per_key(study)
            + traffic,
        is_timed: false,
    }
}

pub(super) fn run(study: &RingStudy, trial: &Trial<'_, Sample>) -> Result<Sample> {
    let RingStudy { subject, cluster, changes, .. } = study;
    let build = |servers| {
        let placement = cluster.build(servers, subject.hash, trial.draw)?;
        trial.control.advance(cluster.points(servers) * WORK_PER_POINT).map(|()| placement)
    };
    let placements = sizes(study).map(build).collect::<Result<Vec<_>>>()?;
    let keys = subject.keys.drawn(trial.draw);
    let stream = Stream {
        keys: &keys,
        hash: subject.hash,
        control: trial.control,
        work_per_key: work_per_key(study),
    };

    let empty = || (vec![0u64; cluster.size], vec![Moved::default(); changes.len()]);
    let route =
        |(loads, moved): &mut (Vec<u64>, Vec<Moved>), digester: &mut Digester<'_>, batch| {
            let digests = digester.digests(Indices::Run(batch));
            let (mut before, mut after) = ([0; BATCH], [0; BATCH]);
            let (before, loads) = (&mut before[..digests.len()], loads.as_mut_slice());
            placements[0].route(digests, before);
            before.iter().for_each(|&server| loads[server as usize] += 1);
            for ((change, placement), moved) in changes.iter().zip(&placements[1..]).zip(moved) {
                placement.route(digests, &mut after);
                let staying = change.before.min(change.after) as u32;
                let (mut keys, mut needlessly) = (0u32, 0u32);
                for (&from, &to) in before.iter().zip(&after) {
                    keys += u32::from(from != to);
                    needlessly += u32::from((from != to) & (from < staying) & (to < staying));
                }
                moved.keys += u64::from(keys);
                moved.needlessly += u64::from(needlessly);
            }
        };
    let (mut loads, mut moved) = empty();
    for (more_loads, more_moved) in stream.fold(0..subject.n, empty, route)? {
        loads.iter_mut().zip(more_loads).for_each(|(load, more)| *load += more);
        for (moved, more) in moved.iter_mut().zip(more_moved) {
            *moved = Moved {
                keys: moved.keys + more.keys,
                needlessly: moved.needlessly + more.needlessly,
            };
        }
    }

    let fair_shares = cluster.fair_shares();
    let place = |digests: &mut [u64]| {
        let mut owners = [0; BATCH];
        placements[0].route(digests, &mut owners);
        digests.iter_mut().zip(owners).for_each(|(digest, owner)| *digest = owner.into());
    };
    let traffic = study.traffic.as_ref();
    let traffic = traffic.map(|traffic| {
        traffic.measure(subject, stream, trial.draw, fair_shares.iter().copied(), place)
    });

    let routed: Vec<f64> = loads.iter().map(|&load| load as f64 / subject.n as f64).collect();
    let shares = placements[0].exact_shares().unwrap_or_else(|| routed.clone());
    let mut sample = Sample {
        of_shares: Evenness::of(&shares, &fair_shares),
        of_loads: Evenness::of(&routed, &fair_shares),
        imbalance: super::balance::imbalance(study, &shares, &loads),
        traffic: traffic.transpose()?,
        shares,
        loads,
        moved,
    };
    if !trial.is_first {
        (sample.shares, sample.loads) = Default::default();
        sample.traffic.iter_mut().for_each(|traffic| traffic.by_bin = Vec::new());
    }
    Ok(sample)
}
