//! Acceptance bands, and the false-alarm budget that sets their width.

use statrs::function::erf::erfc_inv;

/// A defect that lies this many standard deviations beyond a band's edge is caught nine times in ten.
pub(crate) const Z_FOR_90_PERCENT_POWER: f64 = 1.28;

/// The probability that an ideal hash lands outside a band.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alpha(pub f64);

impl Alpha {
    /// The share of each of `ways` checks that spend this budget together.
    pub fn bonferroni(self, ways: u64) -> Self {
        Self(self.0 / ways.max(1) as f64)
    }

    /// The probability allowed beyond each edge.
    pub fn tail(self) -> f64 {
        self.0 / 2.0
    }

    /// The band's half-width in standard deviations, for a normal distribution.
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

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// A normal band for a count. Small counts are skewed, so it is padded by z²/6, which is the
    /// Cornish-Fisher correction for a Poisson count.
    pub fn padded(mean: f64, variance: f64, alpha: Alpha) -> Self {
        let z = alpha.z();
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

/// The runs of an ideal model, for a band that no formula gives.
#[derive(Default)]
pub(super) struct Simulation {
    runs: u64,
    sum: f64,
    /// The first holds the smallest values in order. The second holds the largest, negated.
    ends: [Vec<f64>; 2],
}

impl Simulation {
    /// An edge is the run with this rank from either end: the extremes are too noisy.
    const RANK: usize = 10;
    const MAX_STEPS: f64 = 6e7;

    /// Returns the number of runs that a band takes, or `None` if they would cost too much.
    pub fn runs(alpha: Alpha, steps_per_run: u64) -> Option<u64> {
        let runs = (Self::RANK as f64 / alpha.tail()).ceil();
        (runs * steps_per_run as f64 <= Self::MAX_STEPS).then_some(runs as u64)
    }

    pub fn add(&mut self, value: f64) {
        self.runs += 1;
        self.sum += value;
        for (end, value) in self.ends.iter_mut().zip([value, -value]) {
            if end.get(Self::RANK - 1).is_none_or(|&edge| value < edge) {
                end.insert(end.partition_point(|&kept| kept <= value), value);
                end.truncate(Self::RANK);
            }
        }
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.runs as f64
    }

    pub fn band(&self) -> Band {
        Band { low: self.ends[0][Self::RANK - 1], high: -self.ends[1][Self::RANK - 1] }
    }
}
