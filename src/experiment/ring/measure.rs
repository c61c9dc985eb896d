//! Routes every key and every request, before and after each change of servers.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::RingStudy;
use super::changes::Change;
use super::cluster::fair_shares;
use super::laws::Evenness;
use super::picture::View;
use super::routes::{After, Routes};
use crate::error::Result;
use crate::experiment::Cost;
use crate::experiment::common::stream::{Counter, Stream};
use crate::experiment::common::study::Trial;
use crate::experiment::common::traffic::TrafficSample;
use crate::filter::Source;
use crate::keys::{BATCH, Indices};
use crate::scheme::{Arrivals, Audit, BuildParams, Placement, Server};
use crate::theory::occupancy::Collisions;

/// A server's name, counts and rows.
const BYTES_PER_SERVER: u64 = 2048;
/// Changes share a pass over the keys, and so their hashing, while their placements are small.
const MAX_CHANGES_A_PASS: u64 = 32;
const BYTES_A_PASS: u64 = 8 << 20;
/// Rough nanoseconds to make and hash a key.
const HASH_WORK: u64 = 4;

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    /// By server; kept for the first trial only.
    pub shares: Vec<f64>,
    pub loads: Vec<u64>,
    pub of_shares: Evenness,
    pub of_loads: Evenness,
    pub imbalance: Option<f64>,
    pub audit: Audit,
    pub lookup_ns: Option<f64>,
    pub traffic: Option<TrafficSample>,
    pub join: Option<Moved>,
    pub view: Option<View>,
    pub view_after_join: Option<View>,
    /// The one removal, or the worst of them.
    pub loss: Option<Loss>,
    /// For each removal, the busiest survivor over its fair share.
    pub peaks_without: Vec<f64>,
}

/// Copies of keys that come to a server which did not hold them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Moved {
    pub all: u64,
    /// Those that a newcomer takes, or that a leaver held.
    pub forced: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Loss {
    /// Its place among the removals.
    pub number: usize,
    pub moved: Moved,
    pub peak: f64,
    /// By server, leavers included: requests, or without skew its keys.
    pub requests: Vec<f64>,
    pub view: Option<View>,
}

struct AllKeys<'a>(Stream<'a>, u64);

impl Arrivals for AllKeys<'_> {
    fn count(&self) -> u64 {
        self.1
    }

    fn in_order(&self, visit: &mut dyn FnMut(&[u64])) -> Result<()> {
        let mut digests = [0; BATCH];
        self.0.each_batch(0..self.1, &mut |keys| visit(self.0.hash.batch(keys, &mut digests)))
    }
}

impl RingStudy {
    /// The servers of the largest placement.
    fn most_servers(&self) -> Vec<Server> {
        let servers = &self.cluster.servers;
        self.changes.join.as_ref().map_or_else(|| servers.clone(), |join| join.applied(servers))
    }

    fn changes_a_pass(&self) -> u64 {
        let servers = self.most_servers();
        let each =
            self.cluster.scheme.memory(&servers, self.cluster.copies) + 64 * servers.len() as u64;
        (BYTES_A_PASS / each).clamp(1, MAX_CHANGES_A_PASS)
    }

    /// Rough nanoseconds to route a digest through one placement.
    fn lookup_work(&self) -> u64 {
        self.cluster.scheme.lookup_work(self.cluster.size()) * self.cluster.copies as u64
    }
}

pub(super) fn cost(study: &RingStudy, threads: u64) -> Cost {
    let RingStudy { cluster, common, .. } = study;
    let (scheme, servers) = (&cluster.scheme, study.most_servers());
    let changes = study.changes.all().count() as u64;
    let passes = changes.div_ceil(study.changes_a_pass()).max(1);
    let alive = 1 + changes.min(study.changes_a_pass());
    let lost = scheme.circle().map_or(0.0, |circle| {
        Collisions { draws: scheme.total_points(&servers), values: circle.size(cluster.hash) }
            .mean()
    });
    let arrivals = u64::from(scheme.sees_all_keys()) * (HASH_WORK + study.lookup_work());
    let per_key =
        passes * HASH_WORK + (passes + changes) * study.lookup_work() + (1 + changes) * arrivals;
    Cost {
        memory: alive * scheme.memory(&servers, cluster.copies)
            + lost as u64 * Audit::BYTES_A_LOSS
            + servers.len() as u64 * (BYTES_PER_SERVER + 16 * alive * (1 + threads)),
        work: ((1 + changes) * scheme.build_work(&cluster.servers))
            .saturating_add(common.n.saturating_mul(per_key))
            .saturating_add(passes * study.traffic.as_ref().map_or(0, |skew| skew.work(common))),
        is_timed: false,
    }
}

pub(super) fn run(study: &RingStudy, trial: &Trial<'_, Sample>) -> Result<Sample> {
    let RingStudy { common, cluster, changes, .. } = study;
    let (keys, servers) = (
        common.keys.for_trial(trial.trial_seed),
        cluster.for_trial(&cluster.servers, trial.trial_seed),
    );
    let (hash, control, copies, trial_seed) =
        (common.hash, trial.control, cluster.copies, trial.trial_seed);
    let stream = |placements: usize| {
        let work_per_key = HASH_WORK + placements as u64 * study.lookup_work();
        Stream { keys: &keys, hash, control, work_per_key }
    };
    let build = |servers: &[Server], earlier| {
        let keys = &AllKeys(stream(1), common.n);
        let placement =
            cluster.scheme.build(&BuildParams { servers, earlier, hash, copies, keys })?;
        control.advance(cluster.scheme.build_work(&cluster.servers)).map(|()| placement)
    };
    let (before, fair) = (build(&servers, None)?, fair_shares(&servers));
    let router = |afters| Routes { before: &*before, afters, servers: servers.len(), copies };

    let all: Vec<&Change> = changes.all().collect();
    let mut groups: Vec<&[&Change]> = all.chunks(study.changes_a_pass() as usize).collect();
    groups.resize(groups.len().max(1), &[]);
    let (mut loads, mut traffic, mut join) = (Vec::new(), None, None);
    let (mut loss, mut peaks_without) = (None::<Loss>, Vec::new());
    let mut view_after_join = None;
    let view = |placement: &dyn Placement, places: &[u32]| {
        trial.is_first.then(|| View::of(cluster, placement, places))?
    };
    for group in groups {
        let after = |&change: &&'_ Change| {
            let changed = cluster.for_trial(&change.applied(&cluster.servers), trial_seed);
            let placement = build(&changed, Some(&servers[..]))?;
            Ok((placement, change.places(servers.len())))
        };
        let built = group.par_iter().map(after).collect::<Result<Vec<_>>>()?;
        let afters = group.iter().zip(built);
        let afters =
            afters.map(|(change, (placement, places))| After { change, placement, places });
        let routes = router(afters.collect());
        let mut tallies = routes.of_keys(stream(1 + group.len()), common.n)?;
        loads = tallies.remove(0).loads;
        traffic = study
            .traffic
            .as_ref()
            .map(|skew| {
                let bins = servers.len() * (1 + routes.leaves().count());
                let place = |digests: &mut [u64], keys: Indices<'_>, count: Counter<'_>| {
                    routes.of_requests(digests, keys, count);
                };
                skew.measure(
                    common,
                    stream(0),
                    trial.trial_seed,
                    (bins, fair.iter().copied()),
                    place,
                )
            })
            .transpose()?;
        let requests = traffic.as_mut().map(|traffic| traffic.by_bin.split_off(servers.len()));
        let mut requests = requests.iter().flat_map(|all| all.chunks(servers.len()));

        for (after, tally) in routes.afters.iter().zip(tallies) {
            let Change::Leave(leavers) = after.change else {
                let forced = tally.loads[servers.len()..].iter().sum();
                join = Some(Moved { all: tally.moved, forced });
                view_after_join = view(&*after.placement, &after.places);
                continue;
            };
            let forced = leavers.iter().map(|&place| loads[place]).sum();
            let keys = || tally.loads.iter().map(|&load| load as f64).collect();
            let requests: Vec<f64> = requests.next().map_or_else(keys, <[f64]>::to_vec);
            let peak = peak_among(&after.places, &requests, &fair);
            if loss.as_ref().is_none_or(|worst| peak > worst.peak) {
                let moved = Moved { all: tally.moved, forced };
                let view = view(&*after.placement, &after.places);
                loss = Some(Loss { number: peaks_without.len(), moved, peak, requests, view });
            }
            peaks_without.push(peak);
        }
    }

    let held = (common.n * copies as u64) as f64;
    let routed: Vec<f64> = loads.iter().map(|&load| load as f64 / held).collect();
    let shares = before.exact_shares().unwrap_or_else(|| routed.clone());
    let ring = before.ring().zip(cluster.scheme.circle());
    let mut sample = Sample {
        of_shares: Evenness::of(&shares, &fair),
        of_loads: Evenness::of(&routed, &fair),
        imbalance: study.laws.imbalance(ring.map(|(ring, _)| ring.arcs()), &loads),
        audit: ring
            .map(|(ring, circle)| Audit::of(ring, circle, &servers, hash))
            .unwrap_or_default(),
        lookup_ns: trial.is_first.then(|| router(Vec::new()).lookup_ns(stream(0), common.n)),
        shares,
        loads,
        traffic,
        view: view(&*before, &Vec::from_iter(0..servers.len() as u32)),
        view_after_join,
        join,
        loss,
        peaks_without,
    };
    if !trial.is_first {
        (sample.shares, sample.loads, sample.peaks_without) = Default::default();
        sample.traffic.iter_mut().for_each(|traffic| traffic.by_bin = Vec::new());
        sample.loss.iter_mut().for_each(|loss| loss.requests = Vec::new());
    }
    Ok(sample)
}

/// The busiest of the servers at `places`, over its fair share among them.
fn peak_among(places: &[u32], requests: &[f64], fair_shares: &[f64]) -> f64 {
    let each =
        || places.iter().map(|&place| (requests[place as usize], fair_shares[place as usize]));
    let (total, weight) = each().fold((0.0, 0.0), |sums, one| (sums.0 + one.0, sums.1 + one.1));
    each().map(|(requests, fair)| requests / fair).fold(0.0, f64::max) * weight / total
}
