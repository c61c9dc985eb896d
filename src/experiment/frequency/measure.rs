//! Splits the input into partitions, and then counts them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{COUNTERS, Frequency, Input};
use crate::counter::{Counted, Ledger, Size, Spill, Splitter, Tally, Top};
use crate::error::{Error, Result};
use crate::experiment::Control;
use crate::experiment::common::stream::pieces;
use crate::experiment::common::study::Trial;
use crate::hash::Reducer;
use crate::keys::{
    BATCH, Batch, BatchBuffer, Blocks, Encoding, FileSpec, Indices, TrialSeed, Zipf,
};
use crate::text;

/// Rough nanoseconds for each record.
const SPLIT_WORK: u64 = 20;
const DRAW_WORK: u64 = 25;
const COUNT_WORK: u64 = 20;
const KEYS_A_TURN: u64 = 64 * BATCH as u64;
/// More than this in blocks falls out of the caches, and pays only on a disk that seeks.
const BLOCK_BYTES_A_RECORD: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    /// As far as they have been counted.
    pub partitions: Vec<Counted>,
    /// The bytes held after the split, and then after each partition.
    pub memory: Vec<u64>,
    pub peak_memory: u64,
    pub spilled: u64,
    pub read: u64,
    pub top: Vec<(Vec<u8>, u64)>,
}

pub(super) fn work(study: &Frequency) -> u64 {
    let trial_seed = if matches!(study.input, Input::Generated(Some(_))) { DRAW_WORK } else { 0 };
    study.records() * (trial_seed + SPLIT_WORK + COUNT_WORK)
}

/// One thread's share of the split.
struct Worker<'a> {
    study: &'a Frequency,
    reducer: Reducer,
    splitter: Splitter<'a>,
}

impl Worker<'_> {
    fn add(&mut self, keys: Batch<'_>, count: u64) -> Result<()> {
        let mut digests = [0; BATCH];
        let partitions = self.study.common.hash.batch(keys, &mut digests);
        self.reducer.apply(partitions);
        partitions.iter().enumerate().try_for_each(|(place, &partition)| {
            let (from, len) = keys.key_onward(place);
            self.splitter.add(partition as usize, from, len, count)
        })
    }

    fn add_generated(
        &mut self,
        zipf: Option<Zipf>,
        next: &AtomicU64,
        trial: &Shared<'_>,
    ) -> Result<()> {
        let (keys, records) =
            (self.study.common.keys.for_trial(trial.trial_seed), self.study.records());
        let (mut buffer, mut picks) = (BatchBuffer::default(), [0; BATCH]);
        while let first = next.fetch_add(KEYS_A_TURN, Relaxed)
            && first < records
        {
            let end = records.min(first + KEYS_A_TURN);
            for batch in pieces(first..end, BATCH as u64) {
                let picks = &mut picks[..(batch.end - batch.start) as usize];
                let indices = zipf.map_or(Indices::Run(batch.clone()), |zipf| {
                    zipf.draw(trial.trial_seed, batch.start, picks);
                    Indices::Listed(picks)
                });
                self.add(keys.read(indices, &mut buffer), 1)?;
            }
            trial.control.advance((end - first) * (work(self.study) / records - COUNT_WORK))?;
        }
        Ok(())
    }

    fn add_lines(&mut self, blocks: &Mutex<Blocks>, trial: &Shared<'_>) -> Result<()> {
        let (mut block, mut spans) = (Vec::new(), Vec::new());
        let mut lease = trial.ledger.lease(0);
        while let len @ 1.. =
            { blocks.lock().unwrap_or_else(PoisonError::into_inner).next(&mut block)? }
        {
            lease.raise_to(block.len());
            let mut lines = Blocks::lines(&block[..len]);
            loop {
                spans.clear();
                spans.extend(lines.by_ref().take(BATCH));
                if spans.is_empty() {
                    break;
                }
                self.add(Batch::of_scattered(&block, &spans), 1)?;
            }
            trial.control.advance(len as u64 * SPLIT_WORK / 16)?;
        }
        Ok(())
    }

    fn add_rows(&mut self, spec: &FileSpec, trial: &Shared<'_>) -> Result<()> {
        let add = |key: &[u8], load: f64| {
            if load.fract() != 0.0 {
                let key = text::excerpt(&self.study.common.shown(key));
                return Err(Error::input(format!(
                    "`{key}` has the load {load} in {}, and a count must be whole",
                    spec.input
                )));
            } else if load > 0.0 {
                self.add(Batch::of_one(key), load as u64)?;
            }
            trial.control.advance(key.len() as u64 * SPLIT_WORK / 16)
        };
        spec.for_each_key(add).map(drop)
    }
}

/// What the threads of a trial share.
struct Shared<'a> {
    trial_seed: TrialSeed,
    control: &'a Control,
    ledger: &'a Ledger,
}

fn split(study: &Frequency, trial: &Shared<'_>) -> Result<Vec<Spill>> {
    let least = 4 * study.partitions * Splitter::SMALLEST_BLOCK + Blocks::SIZE as u64;
    let threads = (rayon::current_num_threads() as u64).min(study.room / least).max(1);
    let ample = (study.records() as f64 * BLOCK_BYTES_A_RECORD) as u64;
    let bytes = ample.max(2 << 20).min(study.room / threads / 2);
    let on_threads = |threads: u64, work: &(dyn Fn(&mut Worker<'_>) -> Result<()> + Sync)| {
        let one = |_| {
            let splitter = Splitter::new(study.partitions as usize, bytes, trial.ledger)?;
            let mut worker = Worker { study, reducer: Reducer::modulo(study.partitions), splitter };
            work(&mut worker).and_then(|()| worker.splitter.finish())
        };
        (0..threads).into_par_iter().map(one).collect()
    };
    match &study.input {
        &Input::Generated(zipf) => {
            let next = AtomicU64::new(0);
            on_threads(threads, &|worker| worker.add_generated(zipf, &next, trial))
        }
        Input::File(FileSpec { input, column: None, encoding: Encoding::Text, .. }, _) => {
            let blocks = Mutex::new(Blocks::of(input)?);
            on_threads(threads, &|worker| worker.add_lines(&blocks, trial))
        }
        Input::File(spec, _) => on_threads(1, &|worker| worker.add_rows(spec, trial)),
    }
}

pub(super) fn run(study: &Frequency, mut trial: Trial<'_, Sample>) -> Result<Sample> {
    let (ledger, control) = (Ledger::default(), trial.control);
    let spills = split(study, &Shared { trial_seed: trial.trial_seed, control, ledger: &ledger })?;
    let size = |partition: usize| spills.iter().map(|spill| spill.sizes[partition]).sum::<Size>();
    let all: Size = (0..study.partitions as usize).map(size).sum();
    if let (Input::File(spec, _), 0) = (&study.input, all.records) {
        return Err(
            Error::input(format!("{} holds no keys", spec.input)).help("give one key a line")
        );
    }

    let ample = (0..study.partitions as usize).map(size).map(Tally::ample).max().unwrap_or(0);
    let counters = (study.room / ample).max(COUNTERS).min(rayon::current_num_threads() as u64);
    let bytes = (study.room / counters).min(ample.max(1 << 16));
    let mut tallies =
        (0..counters).map(|_| Tally::new(bytes, study.top, &ledger)).collect::<Result<Vec<_>>>()?;
    let work_a_record = (study.records() * COUNT_WORK) as f64 / all.records as f64;
    let progress = |records: u64| control.advance((records as f64 * work_a_record) as u64);

    let (mut partitions, mut memory) = (Vec::new(), vec![ledger.peak()]);
    let so_far = |partitions: &Vec<Counted>, memory: &Vec<u64>, tallies: &[Tally<'_>]| {
        let mut top = Top::new(study.top);
        tallies
            .iter()
            .flat_map(|tally| tally.top.ranked())
            .for_each(|(key, count)| top.offer(&key, count));
        Sample {
            partitions: partitions.clone(),
            memory: memory.clone(),
            peak_memory: ledger.peak(),
            spilled: spills.iter().map(|spill| spill.bytes).sum(),
            read: all.occurrences,
            top: top.ranked(),
        }
    };
    for round in pieces(0..study.partitions, counters) {
        let each = tallies.par_iter_mut().zip(round.start as usize..round.end as usize);
        let counted = each.map(|(tally, partition)| tally.count(&spills, partition, 0, &progress));
        partitions.extend(counted.collect::<Result<Vec<_>>>()?);
        memory.resize(partitions.len() + 1, ledger.held());
        trial.show(|| so_far(&partitions, &memory, &tallies));
    }
    Ok(so_far(&partitions, &memory, &tallies))
}
