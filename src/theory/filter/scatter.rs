//! Filters whose k positions fall anywhere in one array.

use super::outlook::BitsSet;
use super::{FprModel, Hashes, Stepping};
use crate::theory::occupancy::{empty_moments, hit_share};

#[derive(Clone, Copy, Debug)]
pub(crate) struct BloomModel {
    pub bits: f64,
    pub k: u32,
    /// If the index is narrow: the values that it can take, before they are taken mod `bits`.
    pub range: Option<f64>,
    pub stepping: Stepping,
}

/// Bits that the index names equally often.
struct Class {
    bits: f64,
    /// The share of all positions that fall among them.
    share: f64,
}

impl BloomModel {
    pub fn ideal(bits: f64, k: u32) -> Self {
        Self { bits, k, range: None, stepping: Stepping::None }
    }

    /// Mod m, the first `range mod m` bits are named once more than the rest.
    fn classes(self) -> Vec<Class> {
        let Some(range) = self.range.filter(|&range| range < 1000.0 * self.bits) else {
            return vec![Class { bits: self.bits, share: 1.0 }];
        };
        let (rounds, extra) = ((range / self.bits).floor(), range % self.bits);
        let class = |bits: f64, times: f64| Class { bits, share: bits * times / range };
        let both = [class(extra, rounds + 1.0), class(self.bits - extra, rounds)];
        both.into_iter().filter(|class| class.share > 0.0).collect()
    }

    pub fn outlook(self, hashes: Hashes) -> FprModel {
        match self.stepping {
            Stepping::Rotated if self.k > 1 => self.rotated_outlook(hashes),
            _ => self.even_outlook(hashes),
        }
    }

    /// With h = 2¹⁷a + b the step is 2¹⁵b + a, so the third position is 65,537 × (2a + b), which
    /// has few values. The others rise and fall together in ways that depend on the factors of m.
    fn rotated_outlook(self, hashes: Hashes) -> FprModel {
        /// As many equally likely values as collide as often as those of 2a + b.
        const THIRD_POSITIONS: f64 = 157_286.0;
        let rough = FprModel { by_fill: None, is_rough: true, ..self.even_outlook(hashes) };
        if self.k < 3 || self.bits <= THIRD_POSITIONS {
            return rough;
        }
        let of_others = hit_share(f64::from(self.k - 1) * hashes.distinct(), self.bits);
        let of_third = (1.0 - of_others) * hit_share(hashes.distinct(), THIRD_POSITIONS);
        let fill = of_others + of_third * THIRD_POSITIONS / self.bits;
        FprModel {
            own_rate: fill.powi(self.k as i32 - 1) * (of_others + of_third),
            bits_set: rough.bits_set.map(|set| BitsSet { mean: fill * self.bits, ..set }),
            ..rough
        }
    }

    fn even_outlook(self, hashes: Hashes) -> FprModel {
        let (k, classes) = (f64::from(self.k), self.classes());
        let throws = k * hashes.distinct();
        let (mut set, mut hit) = (BitsSet { of: self.bits, ..BitsSet::default() }, 0.0);
        let fill = |class: &Class| hit_share(throws * class.share, class.bits);
        for class in &classes {
            hit += class.share * fill(class);
            set.mean += class.bits * fill(class);
            set.variance += empty_moments(throws * class.share, class.bits).1;
        }
        // A throw is worth more in an emptier class, and which class it falls in is chance too.
        let between = classes.iter().map(|class| class.share * (fill(class) - hit).powi(2));
        set.variance +=
            throws * between.sum::<f64>() + (k * (1.0 - hit)).powi(2) * hashes.distinct_variance();

        let mut cv = if set.mean > 0.0 { k * set.variance.sqrt() / set.mean } else { 0.0 };
        if let [often, rarely] = &classes[..] {
            // Here the rate also follows how the set bits divide between the classes.
            let gap = often.share / often.bits - rarely.share / rarely.bits;
            let variance = throws * often.share * rarely.share * (gap * (1.0 - hit)).powi(2);
            cv = cv.hypot(k * variance.sqrt() / hit.max(f64::MIN_POSITIVE));
        }
        // The second-order term, which small filters need.
        let own_rate = (hit.powi(self.k as i32) * (1.0 + cv * cv * (k - 1.0) / (2.0 * k))).min(1.0);
        let modulus = self.range.unwrap_or(self.bits);
        FprModel {
            hashes,
            own_rate,
            cv,
            excess: self.stepping.excess(modulus, self.k, hashes.distinct(), hit),
            bits_set: Some(self.stepping.bits_set(set, modulus, self.k, hashes.distinct(), hit)),
            by_fill: (classes.len() == 1).then(|| (self.k, classes[0].bits)),
            is_rough: false,
        }
    }
}
