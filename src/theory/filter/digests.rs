//! What a hash's width does to a filter.

use crate::theory::occupancy::{empty_moments, hit_share};

/// The digests of a filter's members.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digests {
    pub keys: f64,
    /// The bits of the one digest that all of a key's positions come from, if there is one.
    pub width: Option<u32>,
}

impl Digests {
    /// Digests that are so wide that no two are the same.
    pub fn ideal(keys: f64) -> Self {
        Self { keys, width: None }
    }

    pub(super) fn range(self) -> f64 {
        const PRACTICALLY_INFINITE_WIDTH: u32 = 200;
        2f64.powi(self.width.unwrap_or(PRACTICALLY_INFINITE_WIDTH) as i32)
    }

    /// The share of absent keys whose whole digest equals a member's. No filter's rate is lower.
    pub fn collision_rate(self) -> f64 {
        self.width.map_or(0.0, |_| hit_share(self.keys, self.range()))
    }

    /// Keys with one digest set the same bits, so only distinct digests fill a filter.
    pub fn distinct(self) -> f64 {
        self.width.map_or(self.keys, |_| self.collision_rate() * self.range())
    }

    pub(super) fn distinct_variance(self) -> f64 {
        let range = self.range();
        if self.keys < 1e-4 * range {
            // Collisions are Poisson here, with mean C(n, 2) / range. The general form would cancel.
            self.keys * (self.keys - 1.0).max(0.0) / (2.0 * range)
        } else {
            empty_moments(self.keys, range).1
        }
    }
}
