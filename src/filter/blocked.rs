//! Filters that keep all of a key's bits in one cache line.

use rayon::prelude::*;

use super::{Filter, FilterStats, Marks, positions, profiles};
use crate::error::Result;
use crate::hash::Hash;
use crate::keys::{BATCH, Batch};
use crate::memory::{Zeroed, prefetch};
use crate::mix::scale;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blocks {
    /// k bits anywhere in a block of 512.
    Line { k: u32 },
    /// Parquet's: one bit in each of eight 32-bit words.
    Split,
}

impl Blocks {
    pub const fn bits(self) -> u64 {
        if let Self::Split = self { 256 } else { 512 }
    }
}

pub(crate) struct Blocked {
    kind: Blocks,
    hash: Hash,
    words: Zeroed<u32>,
}

impl Blocked {
    pub fn new(kind: Blocks, hash: Hash, bits: u64) -> Result<Self> {
        Ok(Self { kind, hash, words: Zeroed::on_huge_pages(bits / 32)? })
    }

    fn words_a_block(&self) -> usize {
        self.kind.bits() as usize / 32
    }

    /// Each key's digest and its block's first word, which is then on its way into the cache.
    fn locate(&self, keys: Batch<'_>) -> impl Iterator<Item = (u64, usize)> + use<> {
        let (mut digests, mut starts) = ([0; BATCH], [0; BATCH]);
        let (words, size) = (&*self.words, self.words_a_block());
        let blocks = (words.len() / size) as u64;
        for (start, &mut digest) in starts.iter_mut().zip(self.hash.batch(keys, &mut digests)) {
            let block = match self.kind {
                Blocks::Line { .. } => scale(positions::word(digest, 0), blocks),
                Blocks::Split => scale(digest & !0xffff_ffff, blocks),
            };
            *start = block as usize * size;
            prefetch(words, *start);
        }
        digests.into_iter().zip(starts).take(keys.len())
    }
}

/// Calls `visit` with the word and the bit of each of a digest's positions in its block.
#[inline(always)]
fn each_bit(kind: Blocks, digest: u64, mut visit: impl FnMut(usize, u32)) {
    const POSITIONS_A_WORD: u32 = 7;
    match kind {
        Blocks::Split => {
            let bit = |salt: &u32| 1 << ((digest as u32).wrapping_mul(*salt) >> 27);
            profiles::PARQUET_SALTS
                .iter()
                .enumerate()
                .for_each(|(word, salt)| visit(word, bit(salt)));
        }
        Blocks::Line { k } => {
            for group in 0..k.div_ceil(POSITIONS_A_WORD) {
                let mut random = positions::word(digest, 1 + group);
                for _ in 0..POSITIONS_A_WORD.min(k - group * POSITIONS_A_WORD) {
                    visit((random >> 5) as usize % 16, 1 << (random % 32));
                    random >>= 9;
                }
            }
        }
    }
}

impl Filter for Blocked {
    fn insert(&mut self, keys: Batch<'_>) -> Marks {
        let (located, kind, words) = (self.locate(keys), self.kind, &mut *self.words);
        Marks::of(located.map(|(digest, start)| {
            let mut fresh = 0;
            each_bit(kind, digest, |word, bit| {
                fresh |= bit & !words[start + word];
                words[start + word] |= bit;
            });
            fresh != 0
        }))
    }

    fn query(&self, keys: Batch<'_>, absent: &mut Marks) {
        let words = &*self.words;
        *absent = Marks::of(self.locate(keys).map(|(digest, start)| {
            let mut missing = 0;
            each_bit(self.kind, digest, |word, bit| missing |= bit & !words[start + word]);
            missing != 0
        }));
    }

    fn census(&self) -> FilterStats {
        let size = self.words_a_block();
        let count = |block: &[u32]| block.iter().map(|word| word.count_ones()).sum::<u32>();
        let rate = |block: &[u32]| match self.kind {
            Blocks::Line { k } => (f64::from(count(block)) / 512.0).powi(k as i32),
            Blocks::Split => block.iter().map(|word| f64::from(word.count_ones()) / 32.0).product(),
        };
        let add = |a: (u64, f64), b: (u64, f64)| (a.0 + b.0, a.1 + b.1);
        let of_part = |words: &[u32]| {
            crate::cpu::with_avx2(
                #[inline(always)]
                || {
                    words
                        .chunks(size)
                        .map(|block| (count(block).into(), rate(block)))
                        .fold((0, 0.0), add)
                },
            )
        };
        // Parts of a fixed size, added in order, give the same sum on any number of threads.
        let parts: Vec<_> = self.words.par_chunks(1 << 16).map(of_part).collect();
        let (bits_set, rates) = parts.into_iter().fold((0, 0.0), add);
        let block_rate = Some(rates / (self.words.len() / size) as f64);
        FilterStats { bits: 32 * self.words.len() as u64, bits_set, block_rate, full_after: None }
    }
}
