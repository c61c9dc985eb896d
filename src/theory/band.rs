//! Acceptance bands, and the false-alarm budget that sets their width.

use statrs::function::erf::erfc_inv;

/// The probability that an ideal hash lands outside a band.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Risk(pub f64);

impl Risk {
    /// The share of each of `ways` checks that spend this budget together.
    pub fn split(self, ways: u64) -> Self {
        Self(self.0 / ways.max(1) as f64)
    }

    /// The probability allowed beyond each edge.
    pub fn tail(self) -> f64 {
        self.0 / 2.0
    }

    /// The band's half-width in standard deviations, for a normal law.
    pub fn z(self) -> f64 {
        std::f64::consts::SQRT_2 * erfc_inv(self.0)
    }
}

/// The range, edges included, in which chance leaves a measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Band {
    pub low: f64,
    pub high: f64,
}

impl Band {
    pub fn exactly(value: f64) -> Self {
        Self { low: value, high: value }
    }

    /// A normal band for a count, padded because small counts are skewed.
    pub fn padded(mean: f64, variance: f64, risk: Risk) -> Self {
        let z = risk.z();
        let reach = z * variance.max(0.0).sqrt() + z * z / 6.0;
        Self { low: (mean - reach).max(0.0), high: mean + reach }
    }

    /// The band of `f(x)`, for an increasing `f`.
    pub fn map(self, f: impl Fn(f64) -> f64) -> Self {
        Self { low: f(self.low), high: f(self.high) }
    }

    /// Divides, rather than multiplying by an inverse, so that a count on an edge stays on it.
    pub fn per(self, total: f64) -> Self {
        self.map(|edge| edge / total)
    }
}
