//! The textbook's sizes: of a Bloom filter, of its hash, and of the sample that measures it.
//!
//! A filter of m bits with n keys has the rate p = (1 − e^(−kn/m))^k. That is lowest at
//! k = (m/n) ln 2, where m = −n ln p / (ln 2)² (Broder and Mitzenmacher, 2004).

use std::f64::consts::LN_2;

use crate::theory::{Alpha, Z_FOR_90_PERCENT_POWER};

/// The classic size for `keys` at `rate`. Rounding k makes it miss the rate slightly.
pub(crate) fn bits_for(keys: f64, rate: f64) -> f64 {
    (-keys * rate.ln() / (LN_2 * LN_2)).ceil()
}

/// The most keys for which the classic size at `rate` is within `bits`.
pub(crate) fn keys_for(bits: f64, rate: f64) -> f64 {
    (bits * LN_2 * LN_2 / -rate.ln()).floor()
}

/// The rate that the classic formula promises for this many bits a key.
pub(crate) fn rate_for(bits_per_key: f64) -> f64 {
    (-bits_per_key * LN_2 * LN_2).exp()
}

/// The size that really meets `rate` with `k` positions a key.
pub(crate) fn bits_for_k(keys: f64, rate: f64, k: u32) -> f64 {
    let k = f64::from(k);
    (-k * keys / (-rate.powf(1.0 / k)).ln_1p()).ceil()
}

pub(crate) fn textbook_rate(bits: f64, keys: f64, k: u32) -> f64 {
    (-(-f64::from(k) * keys / bits).exp_m1()).powi(k as i32)
}

/// The better of the two whole numbers beside `(m/n) ln 2`, up to `max_k`.
pub(crate) fn best_k(bits: f64, keys: f64, max_k: u32) -> u32 {
    let below = ((bits / keys * LN_2) as u32).clamp(1, max_k);
    let above = (below + 1).min(max_k);
    if textbook_rate(bits, keys, above) < textbook_rate(bits, keys, below) { above } else { below }
}

/// The probes that measure `rate` to within a relative `error`: z·√(p(1 − p)/n) = error × p.
pub(crate) fn probes_for(rate: f64, error: f64, alpha: Alpha) -> f64 {
    (alpha.z().powi(2) * (1.0 - rate) / (rate * error * error)).ceil()
}

/// The probes that catch a rate of twice `rate` with 90% power.
///
/// With λ expected positives, the band ends at λ + z√λ. The doubled count is above 2λ − 1.28√(2λ)
/// nine times in ten. Half a standard deviation more allows for the skew of small counts.
pub(crate) fn probes_to_catch_double(rate: f64, alpha: Alpha) -> f64 {
    ((alpha.z() + Z_FOR_90_PERCENT_POWER * std::f64::consts::SQRT_2 + 0.5).powi(2) / rate).ceil()
}

/// The narrowest hash whose collision rate, n / 2^width, stays under a tenth of `rate`.
pub(crate) fn width_needed(keys: f64, rate: f64) -> u32 {
    (10.0 * keys / rate).log2().ceil() as u32
}
