//! The cache by Che's approximation.

use super::guard::GuardKind;
use super::requests::Demand;
use crate::keys::BATCH;
use crate::theory::popularity::Popularity;

/// The cache is warm after this many of a key's lifetimes.
const LIFETIMES_TO_WARM: f64 = 5.0;
/// A cache that hardly ever evicts would take for ever, so it is measured while it still fills.
const MAX_WARM_UPS_A_REQUEST: f64 = 4.0;

pub(super) struct Model {
    rows: Popularity,
    /// The absent ids that are cached, and the share of all requests for those that never come again.
    cached_absent: Popularity,
    one_offs: f64,
    pub lifetime: f64,
    /// Requests before the first that is measured: a whole number of batches.
    pub warm_up: u64,
}

impl Model {
    pub fn new(demand: &Demand, guard: GuardKind, capacity: u64) -> Self {
        let rows = demand.of_rows.with_total(1.0 - demand.absent);
        let (cached_absent, one_offs) = match (guard, demand.absent_zipf()) {
            (GuardKind::Negative, Some(zipf)) => {
                (Popularity::of_zipf(zipf.keys, zipf.exponent).with_total(demand.absent), 0.0)
            }
            (GuardKind::Negative, None) => (Popularity::default(), demand.absent),
            _ => Default::default(),
        };
        let lifetime = rows.and(&cached_absent).lifetime(capacity, one_offs);
        let warm_up =
            (LIFETIMES_TO_WARM * lifetime).min(MAX_WARM_UPS_A_REQUEST * demand.requests as f64);
        Self {
            rows,
            cached_absent,
            one_offs,
            lifetime,
            warm_up: (warm_up as u64).next_multiple_of(BATCH as u64),
        }
    }

    /// Among these measured requests, the share that miss on a row, and on an absent id that is cached.
    pub fn misses(&self, from: u64, to: u64) -> [f64; 2] {
        let of =
            |keys: &Popularity| keys.misses(self.lifetime, self.warm_up + from, self.warm_up + to);
        [of(&self.rows), of(&self.cached_absent) + self.one_offs]
    }
}
