//! A bit for each key of a batch.

use crate::keys::BATCH;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Marks(pub [u64; BATCH / 64]);

impl Marks {
    /// Marks the keys for which `is_marked` gives true, in order.
    #[inline(always)]
    pub(super) fn of(is_marked: impl Iterator<Item = bool>) -> Self {
        let mut marks = Self::default();
        for (key, is_marked) in is_marked.enumerate() {
            marks.mark_if(key as u8, is_marked);
        }
        marks
    }

    /// Marks the first `keys`, less those in `spared`.
    pub(super) fn all_but(keys: usize, spared: &[u8]) -> Self {
        let word = |word: usize| !u64::MAX.unbounded_shl(keys.saturating_sub(64 * word) as u32);
        let mut marks = Self(std::array::from_fn(word));
        spared.iter().for_each(|&key| marks.0[usize::from(key / 64)] &= !(1 << (key % 64)));
        marks
    }

    pub fn has(self, key: usize) -> bool {
        self.0[key / 64] >> (key % 64) & 1 == 1
    }

    pub fn count(self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    /// Those of the first `keys` that are not marked.
    pub(super) fn inverse(self, keys: usize) -> Self {
        let all = Self::all_but(keys, &[]).0;
        Self(std::array::from_fn(|word| all[word] & !self.0[word]))
    }

    pub(super) fn mark_if(&mut self, key: u8, is_marked: bool) {
        self.0[usize::from(key / 64)] |= u64::from(is_marked) << (key % 64);
    }

    pub fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }
}
