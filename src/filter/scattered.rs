//! A filter whose k positions lie anywhere in one bit array, or one window of such a filter.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::sorter::{self, Sorter};
use super::{Filter, FilterStats, Index, Marks, Source, bits, positions};
use crate::error::Result;
use crate::keys::{BATCH, Batch};
use crate::memory::{Zeroed, prefetch};

/// An array up to this size stays in the cache, and this few positions are not worth sorting.
const CACHED_BYTES: u64 = 1 << 20;
const MIN_TO_SORT: u64 = 1 << 19;
const LEAST_SCRATCH_A_THREAD: u64 = 256 << 10;

pub(crate) struct BloomFilter {
    index: Index,
    /// The bits that it holds. Every other bit counts as set.
    window: Range<u64>,
    words: Zeroed<u64>,
    /// The bytes that it may use for sorting.
    scratch: u64,
    /// Made on first use.
    workers: Vec<Worker>,
}

struct Worker {
    sorter: Sorter,
    /// Sorts one coarse region again.
    finer: Option<Sorter>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl BloomFilter {
    pub const LARGEST_WINDOW_BYTES: u64 = sorter::MAX_BITS / 8;

    pub fn new(index: Index, window: Range<u64>, scratch: u64) -> Result<Self> {
        let words = Zeroed::on_huge_pages((window.end - window.start).div_ceil(64))?;
        Ok(Self { index, window, words, scratch, workers: Vec::new() })
    }

    pub fn whole(index: Index) -> Result<Self> {
        Self::new(index, 0..index.bits, 0)
    }

    /// Scratch beyond this buys little speed for an array of `bytes`.
    pub fn ample_scratch(bytes: u64, threads: u64) -> u64 {
        (bytes / 2).max(4 * LEAST_SCRATCH_A_THREAD * threads)
    }

    fn held_bits(&self) -> u64 {
        self.window.end - self.window.start
    }

    /// Like [`Filter::insert`], leaving out the keys that are marked.
    pub(super) fn insert_except(&mut self, keys: Batch<'_>, skipped: Marks) -> Marks {
        const KEYS_AHEAD: usize = 3;
        let mut hashed = self.index.hashed(keys);
        hashed.drop_marked(skipped);
        let len = hashed.len.max(1);
        let mut all = vec![0; self.index.k as usize * len];
        for (n, positions) in (0..).zip(all.chunks_mut(len)) {
            self.index.nth(&hashed, n, positions);
        }
        let (held_bits, start, words) = (self.held_bits(), self.window.start, &mut *self.words);
        let of_key = |rank: usize| {
            let positions = all.iter().skip(rank).step_by(len);
            positions.map(move |at| at.wrapping_sub(start)).filter(move |&at| at < held_bits)
        };
        let mut new = Marks::default();
        for rank in 0..hashed.len {
            of_key(rank + KEYS_AHEAD).for_each(|at| prefetch(words, (at / 64) as usize));
            for at in of_key(rank) {
                new.mark_if(hashed.places[rank], !bits::get(words, at));
                bits::set(words, at);
            }
        }
        new
    }

    fn hire_workers(&mut self) -> Result<()> {
        let (bits, shift) = (self.held_bits(), sorter::region_shift(self.held_bits()));
        let threads =
            (self.scratch / LEAST_SCRATCH_A_THREAD).clamp(1, rayon::current_num_threads() as u64);
        // One region's positions from every worker, and some to spare.
        let region_scratch =
            (self.scratch / bits.div_ceil(1 << shift) / 8 * 9).min(self.scratch / threads / 2);
        let finer_bytes = if sorter::is_coarse(shift) { region_scratch } else { 0 };
        for _ in 0..threads {
            let finer = || Sorter::new(1 << shift, sorter::region_shift(1 << shift), finer_bytes);
            self.workers.push(Worker {
                sorter: Sorter::new(bits, shift, self.scratch / threads - finer_bytes)?,
                finer: sorter::is_coarse(shift).then(finer).transpose()?,
            });
        }
        Ok(())
    }

    fn insert_sorted(&mut self, source: &dyn Source, keys: Range<u64>) -> Result<()> {
        let (index, window, shift) =
            (&self.index, &self.window, sorter::region_shift(self.held_bits()));
        let held_bits = self.held_bits();
        let positions_a_key = f64::from(index.k) * held_bits as f64 / index.bits as f64;
        let (threads, total) = (self.workers.len() as u64, keys.end - keys.start);
        let share = (self.workers[0].sorter.room(held_bits) / positions_a_key) as u64;
        let share = total
            .div_ceil(total.div_ceil(share.max(1) * threads) * threads)
            .next_multiple_of(BATCH as u64);
        let regions: Vec<Mutex<&mut [u64]>> =
            self.words.chunks_mut(1 << (shift - 6)).map(Mutex::new).collect();
        let (mut sorters, finers): (Vec<_>, Vec<_>) = self
            .workers
            .iter_mut()
            .map(|worker| (&mut worker.sorter, Mutex::new(worker.finer.as_mut())))
            .unzip();

        for first in keys.clone().step_by((share * threads) as usize) {
            sorters.par_iter_mut().enumerate().try_for_each(|(worker, sorter)| {
                let start = keys.end.min(first + worker as u64 * share);
                let mut buffer = Vec::new();
                source.each_batch(start..keys.end.min(start + share), &mut |batch| {
                    let overflow = |region: usize, list: &[u32]| {
                        bits::set_sparse(&mut lock(&regions[region]), list)
                    };
                    sorter.add(held_positions(index, window, batch, &mut buffer), overflow);
                })
            })?;
            // Each worker takes a run of regions, since it has one sorter for coarse ones.
            let run = regions.len().div_ceil(finers.len());
            regions.par_chunks(run).zip(&finers).enumerate().try_for_each(
                |(worker, (regions, finer))| {
                    for (region, words) in (worker * run..).zip(regions) {
                        source.check()?;
                        let lists: Vec<&[u32]> =
                            sorters.iter().flat_map(|sorter| sorter.sorted(region)).collect();
                        match &mut *lock(finer) {
                            Some(finer) => sort_again(
                                finer,
                                sorter::region_shift(1 << shift),
                                &mut lock(words),
                                &lists,
                            ),
                            None => bits::set_region(&mut lock(words), &lists),
                        }
                    }
                    Ok(())
                },
            )?;
            sorters.iter_mut().for_each(|sorter| sorter.clear());
        }
        Ok(())
    }
}

/// All the batch's positions that lie in the window, counted from its start.
fn held_positions<'a>(
    index: &Index,
    window: &Range<u64>,
    keys: Batch<'_>,
    buffer: &'a mut Vec<u64>,
) -> &'a [u64] {
    buffer.resize(index.k as usize * BATCH, 0);
    let (hashed, mut count) = (index.hashed(keys), 0);
    for n in 0..index.k {
        let nth = index.nth(&hashed, n, &mut buffer[count..]);
        count += if *window == (0..index.bits) {
            nth.len()
        } else {
            positions::keep_within(window, nth)
        };
    }
    &buffer[..count]
}

fn sort_again(sorter: &mut Sorter, shift: u32, words: &mut [u64], lists: &[&[u32]]) {
    let size = 1 << (shift - 6);
    for list in lists {
        sorter.add(list, |region, list| bits::set_sparse(&mut words[region * size..], list));
    }
    for (region, words) in words.chunks_mut(size).enumerate() {
        bits::set_region(words, &sorter.sorted(region));
    }
    sorter.clear();
}

impl Filter for BloomFilter {
    fn insert(&mut self, keys: Batch<'_>) -> Marks {
        self.insert_except(keys, Marks::default())
    }

    fn insert_all(&mut self, source: &dyn Source, keys: Range<u64>) -> Result<usize> {
        let positions = (keys.end - keys.start) * u64::from(self.index.k);
        let is_cached = self.held_bits() / 8 <= CACHED_BYTES && rayon::current_num_threads() == 1;
        if is_cached || positions < MIN_TO_SORT {
            let mut buffer = Vec::new();
            source.each_batch(keys, &mut |batch| {
                let positions = held_positions(&self.index, &self.window, batch, &mut buffer);
                bits::set_sparse(&mut self.words, positions);
            })?;
            return Ok(1);
        }
        if self.workers.is_empty() {
            self.hire_workers()?;
        }
        self.insert_sorted(source, keys).map(|()| self.workers.len())
    }

    fn query(&self, keys: Batch<'_>, absent: &mut Marks) {
        let (words, held_bits) = (&*self.words, self.held_bits());
        let (mut hashed, mut positions) = (self.index.hashed(keys), [0; BATCH]);
        hashed.drop_marked(*absent);
        for n in 0..self.index.k {
            if hashed.len == 0 {
                break;
            }
            let nth = self.index.nth(&hashed, n, &mut positions);
            if held_bits == self.index.bits {
                bits::read_all(words, nth);
            } else {
                let mut is_elsewhere = [false; BATCH];
                for (at, is_elsewhere) in nth.iter_mut().zip(&mut is_elsewhere) {
                    *at = at.wrapping_sub(self.window.start);
                    *is_elsewhere = *at >= held_bits;
                    *at = (*at).min(held_bits - 1);
                }
                bits::read_all(words, nth);
                nth.iter_mut().zip(is_elsewhere).for_each(|(bit, or)| *bit |= u64::from(or));
            }
            hashed.retain(|rank| nth[rank] == 1);
        }
        *absent = Marks::all_but(keys.len(), &hashed.places[..hashed.len]);
    }

    fn census(&self) -> FilterStats {
        FilterStats {
            bits: self.held_bits(),
            bits_set: bits::count_set(&self.words),
            ..FilterStats::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filter::Scheme;
    use crate::hash::Hash;

    /// The integers from 0, or with `.0` repeats of only a few of them.
    struct Integers(u64);

    impl Source for Integers {
        fn each_batch(&self, keys: Range<u64>, visit: &mut dyn FnMut(Batch<'_>)) -> Result<()> {
            let bytes: Vec<u8> = keys.flat_map(|key| (key % self.0).to_le_bytes()).collect();
            bytes.chunks(8 * BATCH).for_each(|bytes| visit(Batch::of_packed(bytes, 8)));
            Ok(())
        }

        fn check(&self) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn sorted_inserts_set_the_bits_that_plain_ones_do() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        // One region and many; overflowing lanes; coarse regions that are sorted twice.
        for (bits, distinct) in [
            (70, 5),
            (9_000_001, u64::MAX),
            (9_000_001, 3),
            ((1 << 33) + 77, u64::MAX),
            ((1 << 33) + 77, 3),
        ] {
            let hash = Hash::named("xxh3").unwrap();
            let index = Index { scheme: Scheme::Mixed, hash, k: 5, bits, range: None };
            let (source, keys) = (Integers(distinct), 0..200_003);
            let mut expected = Vec::new();
            let mut keep = |batch: Batch<'_>| {
                expected.extend(held_positions(&index, &(0..bits), batch, &mut Vec::new()))
            };
            source.each_batch(keys.clone(), &mut keep).unwrap();
            expected.sort_unstable();
            expected.dedup();

            let mut filter = BloomFilter::new(index, 0..bits, 1 << 20).unwrap();
            assert_eq!(pool.install(|| filter.insert_all(&source, keys)).unwrap(), 3);
            assert_eq!(filter.census().bits_set, expected.len() as u64);
            assert!(expected.iter().all(|&position| bits::get(&filter.words, position)));
        }
    }
}
