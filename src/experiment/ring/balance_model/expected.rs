//! What is known of a value before it is measured.

use crate::record::RowBuilder;
use crate::theory::ring::ShareDistribution;
use crate::theory::{Alpha, Band};

#[derive(Clone, Copy, Default)]
pub(crate) struct Expected {
    pub theory: Option<f64>,
    pub band: Option<Band>,
    /// True if the scheme itself keeps the value in the band, whatever the hash.
    pub is_guaranteed: bool,
}

impl Expected {
    pub fn new(theory: impl Into<Option<f64>>, band: impl Into<Option<Band>>) -> Self {
        Self { theory: theory.into(), band: band.into(), is_guaranteed: false }
    }

    pub fn guaranteed(theory: f64, band: Band) -> Self {
        Self { is_guaranteed: true, ..Self::new(theory, band) }
    }

    pub fn apply_to(self, row: RowBuilder) -> RowBuilder {
        let row = row.theory(self.theory);
        match self.band {
            Some(band) if self.is_guaranteed => row.within(band, "the scheme must not allow this"),
            band => row.band(band),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ExpectedBalance {
    pub peak: Expected,
    pub min: Expected,
    pub cv: Expected,
}

/// Shares that follow a Dirichlet distribution, exactly or nearly.
pub(super) struct DirichletModel {
    pub distribution: ShareDistribution,
    /// Bands are widened by this much, which is what one key adds to a share over its fair share.
    /// It is `None` if the distribution is too rough to give bands.
    pub margin: Option<f64>,
}

impl DirichletModel {
    /// Models shares that are measured exactly, and so need no margin.
    pub fn exact(distribution: ShareDistribution, has_bands: bool) -> Self {
        Self { distribution, margin: has_bands.then_some(0.0) }
    }

    pub fn has_bands(&self) -> bool {
        self.margin.is_some()
    }

    fn widened(&self, band: impl FnOnce() -> Band) -> Option<Band> {
        let margin = self.margin?;
        let Band { low, high } = band();
        Some(Band { low: (low - margin).max(0.0), high: high + margin })
    }

    pub fn peak(&self, alpha: Alpha) -> Expected {
        let band = self.widened(|| self.distribution.peak_band(alpha));
        Expected::new(self.distribution.peak_mean(), band)
    }

    pub fn balance(&self, cv_band: Option<Band>, alpha: Alpha) -> ExpectedBalance {
        let min_band = self.widened(|| self.distribution.min_band(alpha));
        ExpectedBalance {
            peak: self.peak(alpha),
            min: Expected::new(self.distribution.min_mean(), min_band),
            cv: Expected::new(self.distribution.cv(), cv_band.filter(|_| self.has_bands())),
        }
    }
}
