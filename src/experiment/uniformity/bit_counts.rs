//! How often each of a word's bits is set.

use crate::cpu::with_avx2;

#[derive(Clone)]
pub(super) struct BitCounts([u64; 64]);

impl Default for BitCounts {
    fn default() -> Self {
        Self([0; 64])
    }
}

impl BitCounts {
    pub fn add(&mut self, words: &[u64]) {
        const EACH_BYTES_LOWEST: u64 = 0x0101_0101_0101_0101;
        with_avx2(
            #[inline(always)]
            || {
                // Eight counts share a word, a byte each, so no more are added than a byte holds.
                for words in words.chunks(128) {
                    for shift in 0..8 {
                        let sums: u64 =
                            words.iter().map(|word| word >> shift & EACH_BYTES_LOWEST).sum();
                        for (byte, sum) in sums.to_le_bytes().into_iter().enumerate() {
                            self.0[8 * byte + shift] += u64::from(sum);
                        }
                    }
                }
            },
        );
    }

    pub fn total<'a>(all: impl Iterator<Item = &'a Self>) -> Vec<u64> {
        all.fold([0; 64], |total, one| std::array::from_fn(|bit| total[bit] + one.0[bit])).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_has_its_own_count() {
        let words: Vec<u64> = (0..1000).map(|word| crate::mix::mix(word) | 1 << 63).collect();
        let mut counts = BitCounts::default();
        counts.add(&words);
        assert_eq!(
            counts.0,
            std::array::from_fn(|bit| words.iter().map(|word| word >> bit & 1).sum::<u64>())
        );
    }
}
