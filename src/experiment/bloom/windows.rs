//! A filter that is larger than memory, measured exactly.
//!
//! All keys stream through one window of the bit array at a time. A key is absent if any window
//! finds a clear bit of it, so all that passes from one window to the next is a bit for each query.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::design::{Design, Shape};
use crate::filter::{BloomFilter, Marks};
use crate::keys::BATCH;

/// Each window costs a pass over all keys, so more of them are refused.
const MAX_WINDOWS: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Windows {
    pub count: u64,
    bits: u64,
    pub scratch: u64,
    pub memory: u64,
}

impl Windows {
    /// The fewest that fit `room`, with a bit for each of `queries`; failing that, the most allowed.
    pub fn within(room: u64, design: &Design, queries: u64, threads: u64) -> Self {
        let (bits, whole) = (design.bits as u64, design.memory());
        if !matches!(design.shape, Shape::BloomFilter(..)) {
            return Self { count: 1, bits, scratch: 0, memory: whole };
        }
        let room = room.min(BloomFilter::LARGEST_WINDOW_BYTES);
        let with = |count: u64| {
            let held = whole.div_ceil(count) + 8;
            let fixed = held + if count > 1 { queries / 8 } else { 0 };
            let positions = (design.keys as u64).saturating_mul(4 * u64::from(design.k));
            let ample = BloomFilter::ample_scratch(held, threads).min(positions);
            // With less scratch than this, inserts slow down by more than another pass costs.
            let least = (held / 4).min(ample);
            let scratch = room.saturating_sub(fixed).clamp(least, ample);
            Self { count, bits, scratch, memory: fixed + scratch }
        };
        (1..MAX_WINDOWS)
            .map(with)
            .find(|windows| windows.memory <= room)
            .unwrap_or_else(|| with(MAX_WINDOWS))
    }

    pub fn each(self) -> impl Iterator<Item = Range<u64>> {
        crate::experiment::common::stream::pieces(0..self.bits, self.bits.div_ceil(self.count))
    }
}

/// For each of a run of queries, whether a window so far has found it absent.
pub(super) struct Sieve(Vec<[AtomicU64; BATCH / 64]>);

impl Sieve {
    /// With one window there is nothing to remember.
    pub fn new(windows: Windows, queries: u64) -> Self {
        let batches = if windows.count > 1 { queries.div_ceil(BATCH as u64) } else { 0 };
        Self((0..batches).map(|_| Default::default()).collect())
    }

    /// Lets `test` mark more of the batch that starts at query `first`. Returns how many are left.
    pub fn sift(&self, first: u64, len: usize, test: impl FnOnce(&mut Marks)) -> u64 {
        let held = self.0.get(first as usize / BATCH);
        let mut absent = held.map_or_else(Marks::default, |words| {
            Marks(words.each_ref().map(|word| word.load(Relaxed)))
        });
        test(&mut absent);
        held.into_iter()
            .flatten()
            .zip(absent.0)
            .for_each(|(word, marks)| word.store(marks, Relaxed));
        len as u64 - absent.count()
    }
}
