//! Probability distributions, with quantiles that hold at any size.
//!
//! statrs cuts its continued fraction off at 140 terms and subtracts huge log-gammas, so it drifts
//! once shapes are large. There, the approximations below are far closer than a band needs.

use statrs::function::{beta::beta_reg, erf::erfc, gamma};

use super::{Alpha, Band};

/// From this shape on, the normal approximation of Peizer and Pratt (1968) is good to about 1e-7.
const LARGE_SHAPE: f64 = 1e4;
/// From this shape on, a beta distribution whose other shape is not large is a gamma distribution.
const HUGE_SHAPE: f64 = 1e7;

/// `P(X ≤ x)` and `P(X > x)`, kept apart so that neither is lost in `1 − tiny`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tails {
    pub below: f64,
    pub above: f64,
}

impl Tails {
    const ALL_BELOW: Self = Self { below: 1.0, above: 0.0 };
    const ALL_ABOVE: Self = Self { below: 0.0, above: 1.0 };

    fn normal(z: f64) -> Self {
        let scaled = z / std::f64::consts::SQRT_2;
        Self { below: erfc(-scaled) / 2.0, above: erfc(scaled) / 2.0 }
    }

    fn flipped(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    /// `ln P(X ≤ x)`, exact also where that probability is nearly 1.
    pub fn ln_below(self) -> f64 {
        if self.above < 0.5 { (-self.above).ln_1p() } else { self.below.ln() }
    }

    pub fn ln_above(self) -> f64 {
        self.flipped().ln_below()
    }
}

pub(crate) trait Distribution {
    fn tails(&self, x: f64) -> Tails;

    /// The smallest value that satisfies `reached`, which must stay true from there on.
    fn quantile(&self, reached: impl Fn(Tails) -> bool) -> f64;

    fn band(&self, alpha: Alpha) -> Band {
        Band {
            low: self.quantile(|tails| tails.below >= alpha.tail()),
            high: self.quantile(|tails| tails.above <= alpha.tail()),
        }
    }
}

/// The smallest whole number up to `limit` for which `reached` holds, or else `limit`.
pub(crate) fn bisect_integer(limit: u64, reached: impl Fn(u64) -> bool) -> u64 {
    let mut low = 0;
    let mut high = limit;
    while low < high {
        let middle = low + (high - low) / 2;
        if reached(middle) { high = middle } else { low = middle + 1 }
    }
    high
}

/// The smallest real number up to `limit` for which `reached` holds, to about 11 digits.
pub(crate) fn bisect_real(limit: f64, reached: impl Fn(f64) -> bool) -> f64 {
    // Positive floats sort as their bits do, so this is as precise at 1e-9 as at 1e9.
    const DROPPED_BITS: u32 = 16;
    let real = |bits: u64| f64::from_bits(bits << DROPPED_BITS);
    real(bisect_integer(limit.to_bits() >> DROPPED_BITS, |bits| reached(real(bits))))
}

/// `(1 − x² + 2x·ln x) / (1 − x)²`, the skew correction of Peizer and Pratt.
fn skew(x: f64) -> f64 {
    let u = x - 1.0;
    if u.abs() < 1e-3 {
        return u * (u / 6.0 - 1.0 / 3.0);
    }
    let x = x.min(1e12);
    (1.0 - x * x + 2.0 * x * x.ln()) / (1.0 - x).powi(2)
}

/// The gamma distribution of this shape and unit scale.
pub(crate) struct Gamma(pub f64);

impl Distribution for Gamma {
    fn tails(&self, x: f64) -> Tails {
        let shape = self.0;
        if x <= 1e-200 {
            Tails::ALL_ABOVE
        } else if x.is_infinite() {
            Tails::ALL_BELOW
        } else if shape >= LARGE_SHAPE {
            Tails::normal((x - shape + 1.0 / 3.0) * ((1.0 + skew((shape - 0.5) / x)) / x).sqrt())
        } else if x <= shape {
            let below = gamma::gamma_lr(shape, x);
            Tails { below, above: 1.0 - below }
        } else {
            let above = gamma::gamma_ur(shape, x);
            Tails { below: 1.0 - above, above }
        }
    }

    fn quantile(&self, reached: impl Fn(Tails) -> bool) -> f64 {
        bisect_real(2.0 * self.0 + 200.0, |x| reached(self.tails(x)))
    }
}

pub(crate) struct Beta(pub f64, pub f64);

impl Distribution for Beta {
    fn tails(&self, x: f64) -> Tails {
        let Self(a, b) = *self;
        if x >= 1.0 || a <= 0.0 {
            Tails::ALL_BELOW
        } else if x <= 1e-200 || b <= 0.0 {
            Tails::ALL_ABOVE
        } else if a.min(b) >= LARGE_SHAPE {
            let n = a + b - 1.0;
            let rest = 1.0 - x;
            let spread = 1.0 + x * skew((b - 0.5) / (n * rest)) + rest * skew((a - 0.5) / (n * x));
            let distance = (n + 1.0 / 3.0) * x - (a - 1.0 / 3.0);
            Tails::normal(distance * (spread.max(1e-12) / ((n + 1.0 / 6.0) * x * rest)).sqrt())
        } else if b >= HUGE_SHAPE {
            Gamma(a).tails(-(b + (a - 1.0) / 2.0) * (-x).ln_1p())
        } else if a >= HUGE_SHAPE {
            Gamma(b).tails(-(a + (b - 1.0) / 2.0) * x.ln()).flipped()
        } else if x < (a + 1.0) / (a + b + 2.0) {
            let below = beta_reg(a, b, x);
            Tails { below, above: 1.0 - below }
        } else {
            let above = beta_reg(b, a, 1.0 - x);
            Tails { below: 1.0 - above, above }
        }
    }

    fn quantile(&self, reached: impl Fn(Tails) -> bool) -> f64 {
        bisect_real(1.0, |x| reached(self.tails(x)))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Binomial {
    pub draws: u64,
    pub chance: f64,
}

impl Binomial {
    pub fn mean(self) -> f64 {
        self.draws as f64 * self.chance
    }
}

impl Distribution for Binomial {
    fn tails(&self, x: f64) -> Tails {
        if x < 0.0 {
            Tails::ALL_ABOVE
        } else if x >= self.draws as f64 {
            Tails::ALL_BELOW
        } else {
            Beta(x + 1.0, self.draws as f64 - x).tails(self.chance).flipped()
        }
    }

    fn quantile(&self, reached: impl Fn(Tails) -> bool) -> f64 {
        let limit = self.draws.min((2.0 * self.mean() + 200.0) as u64);
        bisect_integer(limit, |x| reached(self.tails(x as f64))) as f64
    }
}

/// A count of rare events whose rate itself varies. `cv_squared` is the rate's variance over its squared mean.
pub(crate) struct NegativeBinomial {
    pub mean: f64,
    pub cv_squared: f64,
}

impl Distribution for NegativeBinomial {
    fn tails(&self, x: f64) -> Tails {
        let cv_squared = self.cv_squared.max(1e-18);
        let odds = self.mean * cv_squared;
        Beta(x + 1.0, 1.0 / cv_squared).tails(odds / (1.0 + odds)).flipped()
    }

    fn quantile(&self, reached: impl Fn(Tails) -> bool) -> f64 {
        let limit = self.mean * (2.0 + 200.0 * self.cv_squared) + 200.0;
        bisect_integer(limit as u64, |x| reached(self.tails(x as f64))) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beta_tails_match_scipy_in_every_regime() {
        // (a, b, x, scipy.stats.beta(a, b).sf(x))
        let cases: &[(f64, f64, f64, f64)] = &[
            (3.0e00, 7.0e00, 0.5763397119, 3.5117535e-02),
            (9.0e03, 9.0e03, 0.5003726676, 4.6017382e-01),
            (9.0e03, 5.0e06, 0.001794873567, 5.3845039e-01),
            (9.0e03, 5.0e06, 0.001872456022, 3.9277851e-05),
            (1.0e04, 1.0e04, 0.5159095048, 3.3821894e-06),
            (5.0e07, 5.0e07, 0.50000005, 4.9960106e-01),
            (2.0e04, 1.0e13, 2.070710674e-09, 3.8148072e-07),
            (3.0e00, 1.0e12, 1.685640646e-11, 7.6431740e-06),
            (9.0e03, 2.0e07, 0.0004687584565, 3.9294771e-05),
            (2.0e07, 5.0e01, 0.9999982071, 1.4663046e-02),
        ];
        for &(a, b, x, above) in cases {
            let got = Beta(a, b).tails(x).above;
            assert!((got / above - 1.0).abs() < 1e-4, "Beta({a}, {b}) at {x}: {got} for {above}");
        }
    }

    #[test]
    fn bands_match_scipy() {
        let alpha = Alpha(1e-4);
        let edges = |band: Band| (band.low, band.high);
        assert_eq!(edges(Binomial { draws: 1_000, chance: 0.001 }.band(alpha)), (0.0, 7.0));
        assert_eq!(
            edges(Binomial { draws: 100_000_000, chance: 0.5 }.band(alpha)),
            (49_980_547.0, 50_019_453.0)
        );
        assert_eq!(
            edges(Binomial { draws: 10_000_000_000, chance: 1e-09 }.band(alpha)),
            (1.0, 24.0)
        );
        assert_eq!(
            edges(NegativeBinomial { mean: 1e4, cv_squared: 0.0016 }.band(alpha)),
            (8_473.0, 11_682.0)
        );
    }

    #[test]
    fn a_sure_outcome_has_a_band_of_one_value() {
        let band = |chance| Binomial { draws: 1000, chance }.band(Alpha(1e-3));
        assert_eq!(band(0.0), Band::exactly(0.0));
        assert_eq!(band(1.0), Band::exactly(1000.0));
    }
}
