//! The false-positive rate of a filter of any kind that holds some keys, and how far it varies.

use super::Digests;
use crate::theory::distribution::{Binomial, Distribution, NegativeBinomial};
use crate::theory::occupancy::{empty_moments, hit_share};
use crate::theory::{Alpha, Band};

/// If the rate varies more than this between filters, the negative binomial's tail is too thin.
const MAX_CV_FOR_NEGATIVE_BINOMIAL: f64 = 0.12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct FprModel {
    pub digests: Digests,
    /// The mean rate among absent keys whose digest is no member's, if the index has no flaw.
    pub base_rate: f64,
    /// The coefficient of variation of the base rate, from one filter to the next.
    pub cv: f64,
    pub excess: Excess,
    pub bits_set: Option<BitsSet>,
    /// Present if the number of bits that are set is enough to know the rate.
    pub rate_by_fill: Option<PowerOfFill>,
    /// Names a flaw that the model leaves out. The rate is then a low estimate, and has no band.
    pub omission: Option<&'static str>,
}

/// What an index's flaw adds to the rate: an estimate, and the range in which it surely lies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Excess {
    pub min: f64,
    pub likely: f64,
    pub max: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BitsSet {
    pub mean: f64,
    pub variance: f64,
    /// The number of bits, set or not.
    pub total: f64,
}

/// The rate is `(bits set / reachable_bits)^k`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PowerOfFill {
    pub k: u32,
    pub reachable_bits: f64,
}

impl FprModel {
    /// Models a filter whose rate is the same whatever its keys are.
    pub fn constant(base_rate: f64, digests: Digests) -> Self {
        let excess = Excess::default();
        Self {
            digests,
            base_rate,
            cv: 0.0,
            excess,
            bits_set: None,
            rate_by_fill: None,
            omission: None,
        }
    }

    /// A probe passes a cuckoo filter if some member has both its fingerprint and its pair of
    /// buckets. So the rate is the share of such classes that the members hit.
    pub fn for_cuckoo(buckets: f64, fingerprint_bits: u32, digests: Digests) -> Self {
        let classes = buckets * (2f64.powi(fingerprint_bits as i32) - 1.0) / 2.0;
        let (empty, variance) = empty_moments(digests.distinct(), classes);
        let base_rate = hit_share(digests.distinct(), classes);
        // The general variance cancels to noise when hardly any two keys share a class.
        let cv = if base_rate > 1e-4 { variance.sqrt() / (classes - empty) } else { 0.0 };
        Self { cv, ..Self::constant(base_rate, digests) }
    }

    /// Adds the absent keys that share a member's digest to a rate among those that do not.
    pub fn with_collisions(&self, rate: f64) -> f64 {
        let collisions = self.digests.collision_rate();
        (collisions + (1.0 - collisions) * rate).min(1.0)
    }

    pub fn rate(&self) -> f64 {
        self.with_collisions(self.base_rate + self.excess.likely)
    }

    pub fn bits_set_mean(&self) -> Option<f64> {
        self.bits_set.map(|set| set.mean)
    }

    /// The band of the mean number of set bits over `trials` filters.
    pub fn bits_set_band(&self, trials: u64, alpha: Alpha) -> Option<Band> {
        let BitsSet { mean, variance, total } =
            self.bits_set.filter(|_| self.omission.is_none())?;
        let trials = trials as f64;
        let band = Band::padded(mean * trials, variance * trials, alpha).per(trials);
        Some(band.map(|edge| edge.min(total)))
    }

    /// The rate of a filter that has this many bits set, where that is enough to know it.
    pub fn rate_given(&self, bits_set: f64) -> Option<f64> {
        let PowerOfFill { k, reachable_bits } = self.rate_by_fill?;
        let fill = (bits_set / reachable_bits).min(1.0);
        Some(self.with_collisions(fill.powi(k as i32) + self.excess.likely))
    }

    /// The band of the false positives among `probes` queries of each of `trials` filters.
    pub fn positives_band(&self, probes: u64, trials: u64, alpha: Alpha) -> Option<Band> {
        if self.omission.is_some() {
            return None;
        }
        let rate = self.rate();
        if self.cv <= MAX_CV_FOR_NEGATIVE_BINOMIAL && (rate < 0.5 || self.rate_by_fill.is_none()) {
            let variance =
                ((1.0 - self.digests.collision_rate()) * self.base_rate * self.cv).powi(2);
            return Some(self.band_around(rate, variance, probes, trials, alpha));
        }
        // The band runs from the emptiest likely filter to the fullest, each with its sampling error.
        let fills = self.bits_set_band(1, alpha.bonferroni(trials))?;
        let at_fill =
            |fill| Some(self.positives_band_at(self.rate_given(fill)?, probes, trials, alpha));
        Some(Band { low: at_fill(fills.low)?.low, high: at_fill(fills.high)?.high })
    }

    /// The most false positives that chance would give, also where the rate varies too much for a band.
    ///
    /// A small filter's rate is a product of random fills, so it is close to lognormal. That
    /// distribution has σ² = ln(1 + cv²), and its median is e^(−σ²/2) times its mean.
    pub fn max_positives(&self, probes: u64, trials: u64, alpha: Alpha) -> f64 {
        let complete = Self { omission: None, ..*self };
        let band = complete.positives_band(probes, trials, alpha).unwrap_or_else(|| {
            let variance = (self.cv * self.cv / trials as f64).ln_1p();
            let high_rate = self.rate() * (alpha.z() * variance.sqrt() - variance / 2.0).exp();
            self.positives_band_at(high_rate.min(1.0), probes, trials, alpha)
        });
        band.high
    }

    /// The band of the false positives of filters whose contents are known to give this mean `rate`.
    pub fn positives_band_at(&self, rate: f64, probes: u64, trials: u64, alpha: Alpha) -> Band {
        self.band_around(rate, 0.0, probes, trials, alpha)
    }

    fn band_around(
        &self,
        rate: f64,
        variance: f64,
        probes: u64,
        trials: u64,
        alpha: Alpha,
    ) -> Band {
        // A narrow hash has so few values that the share of them that pass is itself a sample.
        let range = self.digests.range();
        let collisions = self.digests.collision_rate();
        let width_variance = self.digests.width.map_or(0.0, |_| {
            (rate - collisions).max(0.0) * (1.0 - rate) / range
                + self.digests.distinct_variance() / (range * range)
        });
        // An index's excess depends on where each member's positions lie, and not only on how many
        // bits are set. As a sum over the members, its relative error is about 1 / √members.
        let excess_variance = self.excess.max.powi(2) / self.digests.keys.max(1.0);
        let variance = (variance + width_variance + excess_variance) / trials as f64;
        let with_excess = |excess: f64| {
            let rate = rate + (1.0 - collisions) * (excess - self.excess.likely);
            count_band(probes * trials, rate.clamp(0.0, 1.0), variance, alpha)
        };
        let Excess { min, max, .. } = self.excess;
        if min == max {
            with_excess(max)
        } else {
            Band { low: with_excess(min).low, high: with_excess(max).high }
        }
    }

    /// The band of the keys wrongly dropped in `trials` fillings, each of which drops `mean`.
    pub fn dropped_band(&self, mean: f64, trials: u64, alpha: Alpha) -> Option<Band> {
        if self.omission.is_some() || self.cv > MAX_CV_FOR_NEGATIVE_BINOMIAL {
            return None;
        }
        let keys = self.digests.keys.round().max(1.0);
        // An index's flaw adds most at the end, so the final excess bounds what it adds on the way.
        let with_excess = |excess: f64| {
            let dropped = mean + (excess - self.excess.likely) * keys;
            let chance = (dropped / keys).clamp(0.0, 1.0);
            let variance = (chance * self.cv).powi(2) / trials as f64;
            count_band(keys as u64 * trials, chance, variance, alpha)
        };
        Some(Band {
            low: with_excess(self.excess.min).low,
            high: with_excess(self.excess.max).high,
        })
    }
}

/// The band of a count among `draws`, whose probability itself has this mean and variance.
pub(crate) fn count_band(draws: u64, chance: f64, variance: f64, alpha: Alpha) -> Band {
    let total = draws as f64;
    let is_nearly_fixed = variance * total <= 0.01 * chance * (1.0 - chance);
    if is_nearly_fixed || !(chance > 0.0 && chance < 1.0) {
        return Binomial { draws, chance }.band(alpha);
    }
    // The negative binomial fits rare events, so it counts whichever outcome is the rarer.
    let rare = chance.min(1.0 - chance);
    let distribution =
        NegativeBinomial { mean: total * rare, cv_squared: variance / (rare * rare) };
    let band = distribution.band(alpha).map(|edge| edge.min(total));
    if chance <= 0.5 { band } else { Band { low: total - band.high, high: total - band.low } }
}
