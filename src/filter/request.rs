//! What a filter is asked to be sized for.

use crate::hash::Hash;
use crate::keys::Encoding;
use crate::theory::filter::{self as theory, Digests};

/// No program would be given a lower rate than this.
const MIN_RATE: f64 = 1e-30;

#[derive(Clone, Copy)]
pub(crate) enum SizeGoal {
    Rate(f64),
    BitsPerKey(f64),
}

#[derive(Clone, Copy)]
pub(crate) struct SizeRequest {
    pub goal: SizeGoal,
    /// The number of keys to size the filter for.
    pub capacity: f64,
    /// The capacity of the real filter, of which this one may be a scale model.
    pub full_capacity: f64,
    /// The number of keys that the filter will be given.
    pub keys: f64,
    /// The bits to set for each key. A filter that has no choice ignores it.
    pub k: Option<u32>,
    pub hash: Hash,
    /// The width that theory gives the hash. Diagnosis widens it, to see what a narrow hash costs.
    pub digest_bits: u32,
    pub encoding: Encoding,
    /// For an exact filter, the number of possible keys.
    pub universe: f64,
}

impl SizeRequest {
    /// The goal as a rate, for a program that takes nothing else.
    pub(super) fn rate(&self) -> f64 {
        match self.goal {
            SizeGoal::Rate(rate) => rate,
            SizeGoal::BitsPerKey(bits) => theory::rate_for(bits).clamp(MIN_RATE, 0.999),
        }
    }

    /// The goal as a number of bits. `bits_for_rate` is the filter's own rule for a rate.
    pub(super) fn bits(&self, bits_for_rate: impl FnOnce(f64) -> f64) -> f64 {
        match self.goal {
            SizeGoal::Rate(rate) => bits_for_rate(rate),
            SizeGoal::BitsPerKey(bits) => round_up(self.capacity * bits),
        }
    }

    /// The goal as a number of bits, by the textbook's rule for a Bloom filter.
    pub(super) fn textbook_bits(&self) -> f64 {
        self.bits(|rate| theory::bits_for(self.capacity, rate))
    }

    /// The number of distinct digests that the hash can give.
    pub(super) fn digest_range(&self) -> f64 {
        2f64.powi(self.digest_bits as i32)
    }

    /// Chooses among ascending fingerprint `sizes`: the smallest that meets the rate, or the
    /// largest that fits the bits.
    pub(super) fn fingerprint_bits(
        &self,
        sizes: &[u32],
        slots_per_key: f64,
        rate_with: impl Fn(u32) -> f64,
    ) -> u32 {
        let mut candidates = sizes.iter().copied();
        match self.goal {
            SizeGoal::Rate(rate) => {
                candidates.find(|&bits| rate_with(bits) <= rate).unwrap_or(sizes[sizes.len() - 1])
            }
            SizeGoal::BitsPerKey(limit) => candidates
                .rfind(|&bits| f64::from(bits) * slots_per_key <= limit)
                .unwrap_or(sizes[0]),
        }
    }

    /// The digests of this many members, under the request's hash.
    pub(super) fn digests(&self, keys: f64) -> Digests {
        Digests { keys, width: Some(self.digest_bits) }
    }
}

/// Rounds up to a whole number, unless only a rounding error has put the value above one.
pub(super) fn round_up(value: f64) -> f64 {
    (value * (1.0 - 4.0 * f64::EPSILON)).ceil().max(1.0)
}

/// Rounds a size up to a whole number of words, and to at least one.
pub(super) fn round_up_to_words(bits: f64, word_bits: f64) -> f64 {
    (bits.max(1.0) / word_bits).ceil() * word_bits
}
