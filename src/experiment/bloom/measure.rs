//! Fills the filter, stopping on the way to count its bits and its false positives.

use std::time::{Duration, Instant};

use super::Bloom;
use crate::error::Result;
use crate::experiment::Cost;
use crate::experiment::stream::{Stream, pieces};
use crate::experiment::study::Trial;
use crate::filter::Standard;
use crate::keys::Indices;

/// Of more members than this, an evenly spaced sample is checked for false negatives.
pub(super) const MOST_MEMBERS_CHECKED: u64 = 1_000_000;
const WORK_PER_QUERY: u64 = 10;

#[derive(Clone, Default)]
pub(super) struct Sample {
    /// One for each stop reached so far.
    pub counts: Vec<Count>,
    pub false_negatives: u64,
    pub inserting: Duration,
    /// The time of the last stop's probes.
    pub querying: Duration,
}

#[derive(Clone, Copy)]
pub(super) struct Count {
    pub bits_set: u64,
    pub positives: u64,
}

fn digests_at_once(study: &Bloom, threads: u64) -> u64 {
    study.last_stop().keys.min(threads << 15)
}

fn work_per_insert(study: &Bloom) -> u64 {
    4 + 2 * u64::from(study.model.k)
}

pub(super) fn cost(study: &Bloom, threads: u64) -> Cost {
    let (members, at_once) = (study.last_stop().keys, digests_at_once(study, threads));
    let queries =
        study.stops.iter().map(|stop| stop.probes).sum::<u64>() + members.min(MOST_MEMBERS_CHECKED);
    Cost {
        memory: Standard::memory(study.model.bits as u64, study.model.k, at_once) + 8 * at_once,
        work: members * work_per_insert(study) + queries * WORK_PER_QUERY,
        is_timed: true,
    }
}

pub(super) fn run(study: &Bloom, mut trial: Trial<'_, Sample>) -> Result<Sample> {
    let inserted = study.last_stop().keys;
    let keys = study.subject.keys.drawn(trial.draw);
    let (absent_keys, first_absent) = keys.absent(inserted);
    let members = Stream {
        keys: &keys,
        hash: study.subject.hash,
        control: trial.control,
        work_per_key: work_per_insert(study),
    };
    let absent = Stream { keys: &absent_keys, work_per_key: WORK_PER_QUERY, ..members };

    let mut filter = Standard::new(study.model.bits as u64, study.model.k)?;
    let mut digests = vec![0; digests_at_once(study, rayon::current_num_threads() as u64) as usize];
    let (mut sample, mut held) = (Sample::default(), 0);
    for stop in &study.stops {
        let start = Instant::now();
        for round in pieces(held..stop.keys, digests.len() as u64) {
            let digests = &mut digests[..(round.end - round.start) as usize];
            members.collect(round.start, digests)?;
            filter.insert(digests);
        }
        held = stop.keys;
        sample.inserting += start.elapsed();

        let start = Instant::now();
        let positives = absent
            .sum(first_absent..first_absent + stop.probes, |digester, batch| {
                filter.count_present(digester.digests(Indices::Run(batch)))
            })?;
        sample.querying = start.elapsed();
        sample.counts.push(Count { bits_set: filter.bits_set(), positives });
        trial.show(|| sample.clone());
    }

    let checked = inserted.min(MOST_MEMBERS_CHECKED);
    let spaced = |first, keys: &mut [u64]| {
        keys.iter_mut().zip(first..).for_each(|(key, i): (_, u64)| *key = i * inserted / checked)
    };
    let members = Stream { work_per_key: WORK_PER_QUERY, ..members };
    let found = members
        .sum(0..checked, |digester, batch| filter.count_present(digester.picked(batch, spaced)))?;
    sample.false_negatives = checked - found;
    Ok(sample)
}
