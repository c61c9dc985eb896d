//! A bit for each key of a batch.

use crate::keys::BATCH;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct KeyMask(pub [u64; BATCH / 64]);

impl KeyMask {
    /// Marks the keys whose flags are true.
    #[inline(always)]
    pub(super) fn from_flags(flags: impl Iterator<Item = bool>) -> Self {
        let mut mask = Self::default();
        for (key, is_marked) in flags.enumerate() {
            mask.mark_if(key as u8, is_marked);
        }
        mask
    }

    /// Marks the first `keys` keys, apart from those in `unmarked`.
    pub(super) fn all_but(keys: usize, unmarked: &[u8]) -> Self {
        let word = |word: usize| !u64::MAX.unbounded_shl(keys.saturating_sub(64 * word) as u32);
        let mut mask = Self(std::array::from_fn(word));
        for &key in unmarked {
            mask.0[usize::from(key / 64)] &= !(1 << (key % 64));
        }
        mask
    }

    pub fn has(self, key: usize) -> bool {
        self.0[key / 64] >> (key % 64) & 1 == 1
    }

    pub fn count(self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    /// Marks those of the first `keys` keys that this mask does not.
    pub(super) fn inverse(self, keys: usize) -> Self {
        let all = Self::all_but(keys, &[]).0;
        Self(std::array::from_fn(|word| all[word] & !self.0[word]))
    }

    pub(super) fn mark_if(&mut self, key: u8, is_marked: bool) {
        self.0[usize::from(key / 64)] |= u64::from(is_marked) << (key % 64);
    }

    pub fn add(&mut self, other: Self) {
        for (word, other) in self.0.iter_mut().zip(other.0) {
            *word |= other;
        }
    }
}
