//! Fills the filter, stopping on the way to count its bits and its false positives.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Bloom;
use super::params::Workload;
use super::windows::{Sieve, Windows};
use crate::error::Result;
use crate::experiment::Cost;
use crate::experiment::common::stream::Stream;
use crate::experiment::common::study::Trial;
use crate::filter::{Filter, FilterStats, Source};
use crate::keys::{BATCH, Indices};

/// Of more members than this, an evenly spaced sample is checked for false negatives.
pub(super) const MAX_MEMBERS_CHECKED: u64 = 1_000_000;
const WORK_PER_QUERY: u64 = 15;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sample {
    /// One for each stop reached so far.
    pub counts: Vec<Count>,
    /// `None` until the run ends.
    pub members: Option<Members>,
    /// The keys that tested as present before they were inserted.
    pub dropped: u64,
    /// Each is the time on all threads together. The queries are those of the last stop.
    pub inserting: Duration,
    pub querying: Duration,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Count {
    /// Of the windows so far.
    pub census: FilterStats,
    /// `None` before the last window.
    pub positives: Option<u64>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Members {
    pub checked: u64,
    pub found: u64,
    pub querying: Duration,
}

fn queries(study: &Bloom) -> u64 {
    study.stops.iter().map(|stop| stop.probes).sum::<u64>()
        + study.last_stop().keys.min(MAX_MEMBERS_CHECKED)
}

fn windows(study: &Bloom, threads: u64) -> Windows {
    let asked_first = if study.workload == Workload::Dedup { study.last_stop().keys } else { 0 };
    let room = study.room.saturating_sub(probe_memory(study));
    Windows::within(room, &study.design, queries(study) + asked_first, threads)
}

fn probe_memory(study: &Bloom) -> u64 {
    study.probes.file.as_ref().and_then(|keys| keys.file()).map_or(0, |file| file.memory())
}

fn work_per_insert(study: &Bloom, windows: Windows) -> u64 {
    6 + 3 * u64::from(study.design.k) / windows.count
}

pub(super) fn cost(study: &Bloom, threads: u64) -> Cost {
    let windows = windows(study, threads);
    let work =
        study.last_stop().keys * work_per_insert(study, windows) + queries(study) * WORK_PER_QUERY;
    Cost {
        memory: windows.memory + probe_memory(study),
        work: work * windows.count,
        is_timed: true,
    }
}

/// Adds the time that `work` takes, on as many threads as it says that it used, to `total`.
fn timed<T>(total: &mut Duration, work: impl FnOnce() -> Result<(T, usize)>) -> Result<T> {
    let start = Instant::now();
    let (result, threads) = work()?;
    *total += start.elapsed() * threads as u32;
    Ok(result)
}

/// How many of `queries` still test as present, and on how many threads. `pick` numbers their keys.
fn ask(
    filter: &dyn Filter,
    stream: Stream<'_>,
    (sieve, queries): (&Sieve, u64),
    pick: impl for<'a> Fn(Range<u64>, &'a mut [u64; BATCH]) -> Indices<'a> + Sync,
) -> Result<(u64, usize)> {
    let counts = Stream { work_per_key: WORK_PER_QUERY, ..stream }.fold(
        0..queries,
        || (0, [0; BATCH]),
        |(present, list), digester, batch| {
            let (first, keys) = (batch.start, digester.keys(pick(batch, list)));
            *present += sieve.sift(first, keys.len(), |absent| filter.query(keys, absent));
        },
    )?;
    Ok((counts.iter().map(|count| count.0).sum(), counts.len()))
}

/// Inserts in order, and returns how many keys still test as having been present before.
fn deduplicate(
    filter: &mut dyn Filter,
    members: Stream<'_>,
    sieve: &Sieve,
    keys: Range<u64>,
) -> Result<u64> {
    let (mut first, mut dropped) = (0, 0);
    members.each_batch(keys, &mut |batch| {
        dropped += sieve.sift(first, batch.len(), |absent| absent.add(filter.insert(batch)));
        first += batch.len() as u64;
    })?;
    Ok(dropped)
}

pub(super) fn run(study: &Bloom, mut trial: Trial<'_, Sample>) -> Result<Sample> {
    let (windows, inserted) =
        (windows(study, rayon::current_num_threads() as u64), study.last_stop().keys);
    let keys = study.common.keys.for_trial(trial.trial_seed);
    let (absent_keys, first_absent) =
        study.probes.file.clone().map_or_else(|| keys.absent(inserted), |file| (file, 0));
    let work_per_key = work_per_insert(study, windows);
    let members =
        Stream { keys: &keys, hash: study.common.hash, control: trial.control, work_per_key };
    let absent = Stream { keys: &absent_keys, ..members };

    let starts = [0].into_iter().chain(study.stops.iter().map(|stop| stop.keys));
    let steps = starts.zip(&study.stops).map(|(held, stop)| {
        let asked_first = if study.workload == Workload::Dedup { stop.keys - held } else { 0 };
        (
            held..stop.keys,
            Sieve::new(windows, asked_first),
            Sieve::new(windows, stop.probes),
            stop.probes,
        )
    });
    let (steps, member_sieve): (Vec<_>, _) =
        (steps.collect(), Sieve::new(windows, MAX_MEMBERS_CHECKED));
    let (mut sample, mut checks) = (Sample::default(), Members::default());
    for window in windows.each() {
        let is_last = window.end == study.design.bits as u64;
        let mut filter = study.design.build(window, windows.scratch)?;
        sample.dropped = 0;
        for (stop, (new, new_sieve, sieve, probes)) in steps.iter().enumerate() {
            sample.dropped += timed(&mut sample.inserting, || match study.workload {
                Workload::Lookup => Ok((0, filter.insert_all(&members, new.clone())?)),
                Workload::Dedup => {
                    Ok((deduplicate(&mut *filter, members, new_sieve, new.clone())?, 1))
                }
            })?;
            let querying = if stop + 1 == steps.len() {
                &mut sample.querying
            } else {
                &mut Duration::default()
            };
            let positives = timed(querying, || {
                ask(&*filter, absent, (sieve, *probes), |run, _| {
                    Indices::Run(first_absent + run.start..first_absent + run.end)
                })
            })?;

            sample.counts.resize(sample.counts.len().max(stop + 1), Count::default());
            let (count, own) = (&mut sample.counts[stop], filter.census());
            count.census = FilterStats {
                bits: count.census.bits + own.bits,
                bits_set: count.census.bits_set + own.bits_set,
                ..own
            };
            count.positives = is_last.then_some(positives);
            trial.show(|| sample.clone());
        }

        let held = sample.counts[steps.len() - 1].census.full_after.unwrap_or(inserted);
        let checked = held.min(MAX_MEMBERS_CHECKED);
        checks.found = timed(&mut checks.querying, || {
            ask(&*filter, members, (&member_sieve, checked), |run, list| {
                list.iter_mut().zip(run.clone()).for_each(|(key, nth)| *key = nth * held / checked);
                Indices::Listed(&list[..(run.end - run.start) as usize])
            })
        })?;
        checks.checked = checked;
    }
    Ok(Sample { members: Some(checks), ..sample })
}
