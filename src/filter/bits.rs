//! A bit array that many threads set scattered bits of, without atomics.

use rayon::prelude::*;

use crate::error::Result;
use crate::memory::{Zeroed, prefetch};

/// How many positions ahead of its write a word is prefetched.
const LOOKAHEAD: usize = 48;
const REGIONS: u64 = 64;

pub(super) struct Bits {
    words: Zeroed<u64>,
    /// A region holds `2^region_shift` bits.
    region_shift: u32,
}

/// One thread's positions, sorted by region, so that each region can then have one writer.
pub(super) struct Pending {
    regions: Vec<Vec<u32>>,
    region_shift: u32,
}

impl Pending {
    pub fn add(&mut self, positions: &[u64]) {
        let within = (1 << self.region_shift) - 1;
        for &position in positions {
            self.regions[(position >> self.region_shift) as usize].push((position & within) as u32);
        }
    }
}

impl Bits {
    pub fn new(bits: u64) -> Result<Self> {
        let region_shift = bits.div_ceil(REGIONS).next_power_of_two().ilog2().clamp(9, 32);
        Ok(Self { words: Zeroed::on_huge_pages(bits.div_ceil(64))?, region_shift })
    }

    pub fn pending(&self) -> Pending {
        let regions = self.words.len().div_ceil(1 << (self.region_shift - 6));
        Pending { regions: vec![Vec::new(); regions], region_shift: self.region_shift }
    }

    pub fn set(&mut self, positions: &[u64]) {
        set_in(&mut self.words, positions);
    }

    /// Sets every pending position, and leaves the lists empty.
    pub fn set_pending(&mut self, pending: &mut [Pending]) {
        let regions = self.words.par_chunks_mut(1 << (self.region_shift - 6));
        regions.enumerate().for_each(|(region, words)| {
            pending.iter().for_each(|pending| set_in(words, &pending.regions[region]));
        });
        pending.iter_mut().flat_map(|pending| &mut pending.regions).for_each(Vec::clear);
    }

    /// Drops each digest whose position is a clear bit, and returns how many are left.
    pub fn keep_set(&self, digests: &mut [u64], positions: &[u64]) -> usize {
        let words = &*self.words;
        positions.iter().for_each(|&position| prefetch(words, (position / 64) as usize));
        let mut kept = 0;
        for (index, &position) in positions.iter().enumerate() {
            // Half the bits are set, so a branch here would be mispredicted half the time.
            digests[kept] = digests[index];
            kept += (words[(position / 64) as usize] >> (position % 64) & 1) as usize;
        }
        kept
    }

    pub fn count_set(&self) -> u64 {
        self.words.par_chunks(1 << 16).map(count_ones).sum()
    }
}

#[inline]
fn set_in<P: Copy + Into<u64>>(words: &mut [u64], positions: &[P]) {
    let word = |position: P| (position.into() / 64) as usize;
    let (first, later) = positions.split_at(LOOKAHEAD.min(positions.len()));
    first.iter().for_each(|&position| prefetch(words, word(position)));
    for (&position, &coming) in positions.iter().zip(later) {
        prefetch(words, word(coming));
        words[word(position)] |= 1 << (position.into() % 64);
    }
    for &position in &positions[later.len()..] {
        words[word(position)] |= 1 << (position.into() % 64);
    }
}

fn count_ones(words: &[u64]) -> u64 {
    #[inline(always)]
    fn count(words: &[u64]) -> u64 {
        words.iter().map(|word| u64::from(word.count_ones())).sum()
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn count_with_avx2(words: &[u64]) -> u64 {
            count(words)
        }
        // SAFETY: the CPU has just said that it has these instructions.
        return unsafe { count_with_avx2(words) };
    }
    count(words)
}
