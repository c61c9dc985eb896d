//! Filters whose k positions fall anywhere in one array.
//!
//! The n keys throw kn balls into m bins, and a probe passes if its k bins are all hit.

use super::fpr_model::{BitsSet, PowerOfFill};
use super::{Digests, DoubleHashing, FprModel};
use crate::theory::occupancy::{empty_moments, hit_share};

#[derive(Clone, Copy, Debug)]
pub(crate) struct BloomModel {
    pub bits: f64,
    pub k: u32,
    /// The number of values that a narrow index can take, before they are taken mod `bits`.
    pub range: Option<f64>,
    pub double_hashing: DoubleHashing,
}

/// Bits that the index names equally often.
struct BitClass {
    bits: f64,
    /// The share of all positions that fall among these bits.
    share: f64,
}

impl BloomModel {
    pub fn ideal(bits: f64, k: u32) -> Self {
        Self { bits, k, range: None, double_hashing: DoubleHashing::None }
    }

    /// Modulo m, the first `range mod m` bits are named once more than the rest.
    fn classes(self) -> Vec<BitClass> {
        let Some(range) = self.range.filter(|&range| range < 1000.0 * self.bits) else {
            return vec![BitClass { bits: self.bits, share: 1.0 }];
        };
        let rounds = (range / self.bits).floor();
        let favoured = range % self.bits;
        let class = |bits: f64, times: f64| BitClass { bits, share: bits * times / range };
        let both = [class(favoured, rounds + 1.0), class(self.bits - favoured, rounds)];
        both.into_iter().filter(|class| class.share > 0.0).collect()
    }

    pub fn fpr_model(self, digests: Digests) -> FprModel {
        let k = f64::from(self.k);
        let classes = self.classes();
        let throws = k * digests.distinct();
        let fill = |class: &BitClass| hit_share(throws * class.share, class.bits);
        let mut set = BitsSet { total: self.bits, ..BitsSet::default() };
        // This is the probability that one position of a probe is set.
        let mut hit = 0.0;
        for class in &classes {
            hit += class.share * fill(class);
            set.mean += class.bits * fill(class);
            set.variance += empty_moments(throws * class.share, class.bits).1;
        }
        // A throw sets a new bit more often in an emptier class, and its class is a matter of chance.
        // So is the number of distinct digests, each of which sets about k × (1 − hit) new bits.
        let between_classes = classes.iter().map(|class| class.share * (fill(class) - hit).powi(2));
        set.variance += throws * between_classes.sum::<f64>()
            + (k * (1.0 - hit)).powi(2) * digests.distinct_variance();

        // The rate is the fill to the power k, so its relative error is k times the fill's.
        let mut cv = if set.mean > 0.0 { k * set.variance.sqrt() / set.mean } else { 0.0 };
        if let [favoured, plain] = &classes[..] {
            // Here the rate also follows how the set bits divide between the classes.
            let gap = favoured.share / favoured.bits - plain.share / plain.bits;
            let variance = throws * favoured.share * plain.share * (gap * (1.0 - hit)).powi(2);
            cv = cv.hypot(k * variance.sqrt() / hit.max(f64::MIN_POSITIVE));
        }
        // E[X^k] ≈ E[X]^k × (1 + C(k, 2) × Var X / E[X]²). Small filters need the second term.
        let base_rate =
            (hit.powi(self.k as i32) * (1.0 + cv * cv * (k - 1.0) / (2.0 * k))).min(1.0);

        let modulus = self.range.unwrap_or(self.bits);
        let keys = digests.distinct();
        set.variance += self.double_hashing.fill_variance(modulus, self.k, keys, hit);
        FprModel {
            digests,
            base_rate,
            cv,
            excess: self.double_hashing.excess(modulus, self.k, keys, hit),
            bits_set: Some(set),
            rate_by_fill: (classes.len() == 1)
                .then(|| PowerOfFill { k: self.k, reachable_bits: classes[0].bits }),
            omission: None,
        }
    }
}
