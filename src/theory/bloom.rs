//! The standard Bloom filter: its size, its fill and its false positives.

use std::f64::consts::LN_2;

use super::law::{Binomial, Law, NegativeBinomial};
use super::occupancy::{empty_moments, hit_share};
use super::{Band, Risk};

/// Above this filter-to-filter variation of the rate, the negative binomial's tail is too thin.
const LARGEST_CV_FOR_NEGATIVE_BINOMIAL: f64 = 0.12;

/// The classic size for `keys` at `rate`. Rounding k makes it miss the rate by a hair.
pub(crate) fn bits_for(keys: f64, rate: f64) -> f64 {
    (-keys * rate.ln() / (LN_2 * LN_2)).ceil()
}

/// The size that really meets `rate` with `k` positions a key.
pub(crate) fn bits_for_k(keys: f64, rate: f64, k: u32) -> f64 {
    let k = f64::from(k);
    (-k * keys / (-rate.powf(1.0 / k)).ln_1p()).ceil()
}

pub(crate) fn textbook_rate(bits: f64, keys: f64, k: u32) -> f64 {
    (-(-f64::from(k) * keys / bits).exp_m1()).powi(k as i32)
}

/// The better whole number beside `(m/n)·ln 2`, up to `most`.
pub(crate) fn best_k(bits: f64, keys: f64, most: u32) -> u32 {
    let below = ((bits / keys * LN_2) as u32).clamp(1, most);
    let above = (below + 1).min(most);
    if textbook_rate(bits, keys, above) < textbook_rate(bits, keys, below) { above } else { below }
}

/// The probes that measure `rate` to within a relative `error`.
pub(crate) fn probes_for(rate: f64, error: f64, risk: Risk) -> f64 {
    (risk.z().powi(2) * (1.0 - rate) / (rate * error * error)).ceil()
}

/// The probes it takes to catch, nine times in ten, a rate that is twice `rate`.
pub(crate) fn probes_to_catch_double(rate: f64, risk: Risk) -> f64 {
    ((risk.z() + 1.28 * std::f64::consts::SQRT_2 + 0.5).powi(2) / rate).ceil()
}

/// The share of absent keys whose whole hash equals a member's. No filter gets below it.
pub(crate) fn width_floor(keys: f64, width: u32) -> f64 {
    hit_share(keys, 2f64.powi(width as i32))
}

/// The narrowest hash whose floor stays under a tenth of `rate`.
pub(crate) fn width_needed(keys: f64, rate: f64) -> u32 {
    (10.0 * keys / rate).log2().ceil() as u32
}

/// A filter in which one ideal hash of `width` bits feeds all k positions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Model {
    pub bits: f64,
    pub k: u32,
    pub keys: f64,
    pub width: u32,
}

impl Model {
    pub fn floor(self) -> f64 {
        width_floor(self.keys, self.width)
    }

    fn hash_range(self) -> f64 {
        2f64.powi(self.width as i32)
    }

    /// Keys with one hash set the same bits, so only distinct hashes fill the filter.
    fn distinct_hashes(self) -> f64 {
        self.floor() * self.hash_range()
    }

    fn distinct_hashes_variance(self) -> f64 {
        let range = self.hash_range();
        if self.keys < 1e-4 * range {
            // Collisions are Poisson here, and the general form cancels to noise.
            self.keys * (self.keys - 1.0).max(0.0) / (2.0 * range)
        } else {
            empty_moments(self.keys, range).1
        }
    }

    fn throws(self) -> f64 {
        f64::from(self.k) * self.distinct_hashes()
    }

    pub fn fill(self) -> f64 {
        hit_share(self.throws(), self.bits)
    }

    fn bits_set_variance(self) -> f64 {
        let bits_per_hash = f64::from(self.k) * (1.0 - self.fill());
        empty_moments(self.throws(), self.bits).1
            + bits_per_hash.powi(2) * self.distinct_hashes_variance()
    }

    /// The band of the mean number of set bits over `trials` filters.
    pub fn bits_set_band(self, trials: u64, risk: Risk) -> Band {
        let trials = trials as f64;
        Band::padded(self.fill() * self.bits * trials, self.bits_set_variance() * trials, risk)
            .per(trials)
            .map(|edge| edge.min(self.bits))
    }

    /// How much the rate varies from one filter to the next, through its fill.
    pub fn filter_cv(self) -> f64 {
        f64::from(self.k) * self.bits_set_variance().sqrt() / (self.fill() * self.bits)
    }

    /// The rate of a filter that has this share of its bits set.
    pub fn rate_at(self, fill: f64) -> f64 {
        self.with_floor(fill.powi(self.k as i32))
    }

    fn with_floor(self, rate: f64) -> f64 {
        (self.floor() + (1.0 - self.floor()) * rate).min(1.0)
    }

    /// The mean rate, with the second-order term that small filters need.
    pub fn rate(self) -> f64 {
        let k = f64::from(self.k);
        let second_order = 1.0 + self.filter_cv().powi(2) * (k - 1.0) / (2.0 * k);
        self.with_floor(self.fill().powi(self.k as i32) * second_order)
    }

    /// The band of the false positives among `probes` queries of each of `trials` filters.
    pub fn positives_band(self, probes: u64, trials: u64, risk: Risk) -> Band {
        let (rate, cv) = (self.rate(), self.filter_cv());
        if cv <= LARGEST_CV_FOR_NEGATIVE_BINOMIAL && rate < 0.5 {
            let variance = ((rate - self.floor()) * cv).powi(2) + self.narrow_hash_variance(rate);
            return count_band(probes * trials, rate, variance / trials as f64, risk);
        }
        // The luckiest and the unluckiest fill, each with its own sampling error.
        let fills = self.bits_set_band(1, risk.split(trials)).per(self.bits);
        let at = |fill| self.positives_band_at(self.rate_at(fill), probes, trials, risk);
        Band { low: at(fills.low).low, high: at(fills.high).high }
    }

    /// The same, for filters whose fill is known and gives them this mean `rate`.
    pub fn positives_band_at(self, rate: f64, probes: u64, trials: u64, risk: Risk) -> Band {
        count_band(probes * trials, rate, self.narrow_hash_variance(rate) / trials as f64, risk)
    }

    /// A narrow hash has so few values that the share of them that pass is itself a sample.
    fn narrow_hash_variance(self, rate: f64) -> f64 {
        let range = self.hash_range();
        (rate - self.floor()).max(0.0) * (1.0 - rate) / range
            + self.distinct_hashes_variance() / (range * range)
    }
}

/// The band of a count among `draws`, whose chance has this mean and variance.
pub(crate) fn count_band(draws: u64, chance: f64, variance: f64, risk: Risk) -> Band {
    let total = draws as f64;
    if variance * total <= 0.01 * chance * (1.0 - chance) || chance >= 1.0 {
        return Binomial { draws, chance }.band(risk);
    }
    // The negative binomial fits rare events, so count whichever outcome is the rarer.
    let rare = chance.min(1.0 - chance);
    let law = NegativeBinomial { mean: total * rare, cv2: variance / (rare * rare) };
    let band = law.band(risk).map(|edge| edge.min(total));
    if chance <= 0.5 { band } else { Band { low: total - band.high, high: total - band.low } }
}
