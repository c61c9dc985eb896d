//! What chance does with a filter of any kind that holds some keys.

use super::Hashes;
use crate::theory::distribution::{Binomial, Distribution, NegativeBinomial};
use crate::theory::occupancy::hit_share;
use crate::theory::{Alpha, Band};

/// Above this filter-to-filter variation of the rate, the negative binomial's tail is too thin.
const LARGEST_CV_FOR_NEGATIVE_BINOMIAL: f64 = 0.12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct FprModel {
    pub hashes: Hashes,
    /// The mean rate among absent keys whose digest is no member's, if the index has no flaw.
    pub(super) own_rate: f64,
    /// How much that varies from one filter to the next, over its mean.
    pub cv: f64,
    pub(super) excess: Excess,
    pub(super) bits_set: Option<BitsSet>,
    /// Where the rate is a power of the bits set: that power, and the bits that make it 1.
    pub(super) by_fill: Option<(u32, f64)>,
    /// Whether the model leaves out a flaw, so that its rate is a low estimate with no band.
    pub is_rough: bool,
}

/// What an index's flaw adds to the rate: an estimate, and the range in which it surely lies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Excess {
    pub least: f64,
    pub likely: f64,
    pub most: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BitsSet {
    pub mean: f64,
    pub variance: f64,
    pub of: f64,
}

impl FprModel {
    /// A filter whose rate is the same whatever its keys are.
    pub fn steady(own_rate: f64, hashes: Hashes) -> Self {
        let excess = Excess::default();
        Self { hashes, own_rate, cv: 0.0, excess, bits_set: None, by_fill: None, is_rough: false }
    }

    /// A bit for each possible key.
    pub fn of_bitmap(bits: f64, keys: f64) -> Self {
        let bits_set = Some(BitsSet { mean: keys, variance: 0.0, of: bits });
        Self { bits_set, ..Self::steady(0.0, Hashes { keys, width: None }) }
    }

    /// A probe passes if a member has its fingerprint and its pair of buckets.
    pub fn of_cuckoo(buckets: f64, fingerprint_bits: u32, hashes: Hashes) -> Self {
        let classes = buckets * (2f64.powi(fingerprint_bits as i32) - 1.0) / 2.0;
        let (empty, variance) = crate::theory::occupancy::empty_moments(hashes.distinct(), classes);
        let own_rate = hit_share(hashes.distinct(), classes);
        // The general variance cancels to noise when hardly any two keys share a class.
        let cv = if own_rate > 1e-4 { variance.sqrt() / (classes - empty) } else { 0.0 };
        Self { cv, ..Self::steady(own_rate, hashes) }
    }

    /// The rate of a filter that passes this share of the digests that are no member's.
    pub fn with_floor(&self, own_rate: f64) -> f64 {
        let floor = self.hashes.floor();
        (floor + (1.0 - floor) * own_rate).min(1.0)
    }

    pub fn rate(&self) -> f64 {
        self.with_floor(self.own_rate + self.excess.likely)
    }

    pub fn bits_set_mean(&self) -> Option<f64> {
        self.bits_set.map(|set| set.mean)
    }

    /// The band of the mean number of set bits over `trials` filters.
    pub fn bits_set_band(&self, trials: u64, alpha: Alpha) -> Option<Band> {
        let BitsSet { mean, variance, of } = self.bits_set.filter(|_| !self.is_rough)?;
        let trials = trials as f64;
        Some(
            Band::padded(mean * trials, variance * trials, alpha)
                .per(trials)
                .map(|edge| edge.min(of)),
        )
    }

    /// The rate of a filter that has this many bits set, where that is enough to know it.
    pub fn rate_given(&self, bits_set: f64) -> Option<f64> {
        let (k, all) = self.by_fill?;
        Some(self.with_floor((bits_set / all).min(1.0).powi(k as i32) + self.excess.likely))
    }

    /// The band of the false positives among `probes` queries of each of `trials` filters.
    pub fn positives_band(&self, probes: u64, trials: u64, alpha: Alpha) -> Option<Band> {
        let rate = self.rate();
        if self.is_rough {
            return None;
        } else if self.cv <= LARGEST_CV_FOR_NEGATIVE_BINOMIAL
            && (rate < 0.5 || self.by_fill.is_none())
        {
            let variance = ((1.0 - self.hashes.floor()) * self.own_rate * self.cv).powi(2);
            return Some(self.band_around(rate, variance, probes, trials, alpha));
        }
        // The luckiest and the unluckiest fill, each with its own sampling error.
        let fills = self.bits_set_band(1, alpha.bonferroni(trials))?;
        let at = |fill| Some(self.positives_band_at(self.rate_given(fill)?, probes, trials, alpha));
        Some(Band { low: at(fills.low)?.low, high: at(fills.high)?.high })
    }

    /// The same, for filters whose state is known and gives them this mean `rate`.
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
        let (range, floor) = (self.hashes.range(), self.hashes.floor());
        let of_width = (rate - floor).max(0.0) * (1.0 - rate) / range
            + self.hashes.distinct_variance() / (range * range);
        let variance =
            (variance + if self.hashes.width.is_some() { of_width } else { 0.0 }) / trials as f64;
        let at = |excess: f64| {
            let rate = rate + (1.0 - floor) * (excess - self.excess.likely);
            count_band(probes * trials, rate.clamp(0.0, 1.0), variance, alpha)
        };
        let Excess { least, most, .. } = self.excess;
        if least == most { at(most) } else { Band { low: at(least).low, high: at(most).high } }
    }

    /// The band of the keys wrongly dropped in `trials` fillings, each of which drops `mean`.
    pub fn dropped_band(&self, mean: f64, trials: u64, alpha: Alpha) -> Option<Band> {
        let keys = self.hashes.keys.round().max(1.0);
        // The flaw of an index adds less while the filter is emptier than it does at the end.
        let spread = |excess: f64| (excess - self.excess.likely) * keys;
        let at = |mean: f64| {
            let chance = (mean / keys).clamp(0.0, 1.0);
            let variance = (chance * self.cv).powi(2) / trials as f64;
            count_band(keys as u64 * trials, chance, variance, alpha)
        };
        (self.cv <= LARGEST_CV_FOR_NEGATIVE_BINOMIAL && !self.is_rough).then(|| Band {
            low: at(mean + spread(self.excess.least)).low,
            high: at(mean + spread(self.excess.most)).high,
        })
    }
}

/// The band of a count among `draws`, whose chance has this mean and variance.
pub(crate) fn count_band(draws: u64, chance: f64, variance: f64, alpha: Alpha) -> Band {
    let total = draws as f64;
    if variance * total <= 0.01 * chance * (1.0 - chance) || !(chance > 0.0 && chance < 1.0) {
        return Binomial { draws, chance }.band(alpha);
    }
    // The negative binomial fits rare events, so count whichever outcome is the rarer.
    let rare = chance.min(1.0 - chance);
    let distribution = NegativeBinomial { mean: total * rare, cv2: variance / (rare * rare) };
    let band = distribution.band(alpha).map(|edge| edge.min(total));
    if chance <= 0.5 { band } else { Band { low: total - band.high, high: total - band.low } }
}
