//! Keys turned into digests, a batch at a time, on every core.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use rayon::prelude::*;

use super::Control;
use crate::error::Result;
use crate::filter::Source;
use crate::hash::Hash;
use crate::keys::{BATCH, Batch, BatchBuffer, Indices, Keys};

/// Keys that a thread takes at once. It looks for a cancellation between them.
const CHUNK: u64 = 32 * BATCH as u64;

#[derive(Clone, Copy)]
pub(crate) struct Stream<'a> {
    pub keys: &'a Keys,
    pub hash: Hash,
    pub control: &'a Control,
    pub work_per_key: u64,
}

/// Takes a bin for each key of a batch.
pub(crate) type Counter<'a> = &'a mut dyn FnMut(&[u64]);

/// One thread's buffers.
pub(crate) struct Digester<'a> {
    stream: Stream<'a>,
    buffer: BatchBuffer,
    digests: [u64; BATCH],
}

impl Digester<'_> {
    /// The digests of at most a batch of keys.
    pub fn digests(&mut self, indices: Indices<'_>) -> &mut [u64] {
        let Stream { keys, hash, .. } = self.stream;
        hash.batch(keys.read(indices, &mut self.buffer), &mut self.digests)
    }

    pub fn keys(&mut self, indices: Indices<'_>) -> Batch<'_> {
        self.stream.keys.read(indices, &mut self.buffer)
    }
}

pub(crate) fn pieces(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    range.clone().step_by(size as usize).map(move |start| start..range.end.min(start + size))
}

impl<'a> Stream<'a> {
    pub fn digester(self) -> Digester<'a> {
        Digester { stream: self, buffer: BatchBuffer::default(), digests: [0; BATCH] }
    }

    /// Shares the batches of `range` among the threads, and returns each thread's result.
    ///
    /// Batches start at the same numbers however many threads there are, but go to any of them.
    pub fn fold<A: Send>(
        self,
        range: Range<u64>,
        start: impl Fn() -> A + Sync,
        step: impl Fn(&mut A, &mut Digester<'_>, Range<u64>) + Sync,
    ) -> Result<Vec<A>> {
        let next = AtomicU64::new(range.start);
        let work = |_| {
            let (mut result, mut digester) = (start(), self.digester());
            loop {
                let first = next.fetch_add(CHUNK, Relaxed);
                if first >= range.end {
                    return Ok(result);
                }
                let end = range.end.min(first + CHUNK);
                pieces(first..end, BATCH as u64)
                    .for_each(|batch| step(&mut result, &mut digester, batch));
                self.control.advance((end - first) * self.work_per_key)?;
            }
        };
        let chunks = (range.end - range.start).div_ceil(CHUNK).max(1);
        (0..chunks.min(rayon::current_num_threads() as u64)).into_par_iter().map(work).collect()
    }

    /// The time that `work` takes for each key, in the median of the first batches.
    pub fn median_ns(self, keys: u64, mut work: impl FnMut(Batch<'_>, Indices<'_>)) -> f64 {
        const TIMED_KEYS: u64 = 64 * BATCH as u64;
        let mut buffer = BatchBuffer::default();
        let time = |run| {
            let numbers = Indices::Run(run);
            let (batch, start) = (self.keys.read(numbers.clone(), &mut buffer), Instant::now());
            work(batch, numbers);
            start.elapsed().as_nanos() as f64 / batch.len() as f64
        };
        let mut times: Vec<f64> = pieces(0..keys.min(TIMED_KEYS), BATCH as u64).map(time).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }

    /// Counts how often `bins` names each bin, over the batches of `range`.
    pub fn tally(
        self,
        range: Range<u64>,
        totals: &[AtomicU64],
        bins: impl Fn(&mut Digester<'_>, Range<u64>, Counter<'_>) + Sync,
    ) -> Result<()> {
        if totals.len() as u64 > MAX_BINS_PER_THREAD {
            let count = |(): &mut (), digester: &mut Digester<'_>, batch| {
                bins(digester, batch, &mut |bins| {
                    bins.iter().for_each(|&bin| crate::memory::prefetch(totals, bin as usize));
                    bins.iter().for_each(|&bin| _ = totals[bin as usize].fetch_add(1, Relaxed));
                });
            };
            return self.fold(range, || (), count).map(drop);
        }
        let count = |counts: &mut Vec<u64>, digester: &mut Digester<'_>, batch| {
            bins(digester, batch, &mut |bins| {
                let counts = counts.as_mut_slice();
                bins.iter().for_each(|&bin| counts[bin as usize] += 1);
            });
        };
        for counts in self.fold(range, || vec![0; totals.len()], count)? {
            totals
                .iter()
                .zip(counts)
                .for_each(|(total, count)| total.store(total.load(Relaxed) + count, Relaxed));
        }
        Ok(())
    }
}

impl Source for Stream<'_> {
    fn each_batch(&self, keys: Range<u64>, visit: &mut dyn FnMut(Batch<'_>)) -> Result<()> {
        let mut buffer = BatchBuffer::default();
        pieces(keys, CHUNK).try_for_each(|chunk| {
            pieces(chunk.clone(), BATCH as u64)
                .for_each(|batch| visit(self.keys.read(Indices::Run(batch), &mut buffer)));
            self.control.advance((chunk.end - chunk.start) * self.work_per_key)
        })
    }

    fn check(&self) -> Result<()> {
        self.control.check()
    }
}

/// Up to here each thread counts on its own. Beyond, copies cost more than shared atomics do.
const MAX_BINS_PER_THREAD: u64 = 1 << 20;

pub(crate) fn new_tally(bins: u64) -> Vec<AtomicU64> {
    (0..bins).map(|_| AtomicU64::new(0)).collect()
}

pub(crate) fn tally_memory(bins: u64, threads: u64) -> u64 {
    8 * bins * if bins > MAX_BINS_PER_THREAD { 1 } else { 1 + threads }
}
