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
        move || {
            for (&position, &coming) in positions.iter().zip(later) {
                prefetch(words, (coming.into() / 64) as usize);
                set(words, position.into());
            }
            positions[later.len()..].iter().for_each(|&position| set(words, position.into()));
        },
    );
}

/// Sets positions in a region that fits the cache.
pub(super) fn set_region(words: &mut [u64], lists: &[&[u32]]) {
    let lines = words.len().div_ceil(WORDS_A_LINE);
    if lists.iter().map(|list| list.len()).sum::<usize>() < lines {
        return lists.iter().for_each(|list| set_sparse(words, list));
    }
    // Nearly every line will be written, and they come from memory fastest in order.
    (0..lines).for_each(|line| prefetch_for_later(words, line * WORDS_A_LINE));
    tuned(
        #[inline(always)]
        move || {
            for list in lists {
                list.iter().for_each(|&position| set(words, position.into()));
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
