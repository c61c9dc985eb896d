//! Loops over an array of bits.

use rayon::prelude::*;

use crate::cpu::tuned;
use crate::memory::{prefetch, prefetch_for_later};

/// How many positions ahead of its write a word is prefetched.
const LOOKAHEAD: usize = 32;
const WORDS_A_LINE: usize = 8;

#[inline(always)]
pub(super) fn get(words: &[u64], position: u64) -> bool {
    words[(position / 64) as usize] >> (position % 64) & 1 == 1
}

#[inline(always)]
pub(super) fn set(words: &mut [u64], position: u64) {
    words[(position / 64) as usize] |= 1 << (position % 64);
}

pub(super) fn prefetch_all(words: &[u64], positions: &[u64]) {
    positions.iter().for_each(|&position| prefetch(words, (position / 64) as usize));
}

/// For positions that lie too far apart to share cache lines.
pub(super) fn set_sparse<P: Copy + Into<u64>>(words: &mut [u64], positions: &[P]) {
    let later = positions.get(LOOKAHEAD..).unwrap_or_default();
    tuned(
        #[inline(always)]
        || {
            for (&position, &coming) in positions.iter().zip(later) {
                prefetch(words, (coming.into() / 64) as usize);
                set(words, position.into());
            }
            positions[later.len()..].iter().for_each(|&position| set(words, position.into()));
        },
    );
}

/// Sets positions in one of many regions that are visited in order.
pub(super) fn set_region(words: &mut [u64], lists: &[&[u32]]) {
    const STRIDE: usize = 32;
    let lines = words.len().div_ceil(WORDS_A_LINE);
    let positions: usize = lists.iter().map(|list| list.len()).sum();
    if positions < lines {
        return lists.iter().for_each(|list| set_sparse(words, list));
    }
    // Nearly every line is written, so the next region streams into the cache meanwhile.
    let (lines_a_stride, mut line) = ((lines * STRIDE).div_ceil(positions), 0);
    tuned(
        #[inline(always)]
        || {
            for list in lists {
                for (stride, positions) in list.chunks(STRIDE).enumerate() {
                    for line in line..lines.min(line + lines_a_stride) {
                        prefetch_for_later(words, words.len() + line * WORDS_A_LINE);
                    }
                    line += lines_a_stride;
                    prefetch(list, (stride + 8) * STRIDE);
                    prefetch(list, (stride + 8) * STRIDE + STRIDE / 2);
                    positions.iter().for_each(|&position| set(words, position.into()));
                }
            }
        },
    );
}

pub(super) fn count_set(words: &[u64]) -> u64 {
    let count = |words: &[u64]| {
        tuned(
            #[inline(always)]
            || words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>(),
        )
    };
    words.par_chunks(1 << 16).map(count).sum()
}
