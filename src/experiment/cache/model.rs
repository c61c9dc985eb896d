//! The cache's misses, by Che's approximation.

use super::requests::Demand;
use crate::keys::BATCH;
use crate::theory::popularity::Popularity;

/// The cache is warm after this many characteristic times.
const TIMES_TO_WARM: f64 = 5.0;
/// A cache that hardly ever evicts would take for ever to warm, so it is measured while it fills.
const MAX_WARM_UP_PER_REQUEST: f64 = 4.0;

pub(super) struct CacheModel {
    rows: Popularity,
    /// The absent ids that are cached, and that come again.
    repeated_absent: Popularity,
    /// The share of all requests that are for absent ids which are cached, and never come again.
    one_off_share: f64,
    /// The number of requests for which the cache keeps a key that nobody asks for.
    pub characteristic_time: f64,
    /// The number of requests before the first that is measured. It is a whole number of batches.
    pub warm_up: u64,
}

impl CacheModel {
    pub fn new(demand: &Demand, caches_absence: bool, capacity: u64) -> Self {
        let rows = demand.row_popularity.with_total(1.0 - demand.absent_share);
        let (repeated_absent, one_off_share) = match demand.absent_zipf() {
            _ if !caches_absence => (Popularity::default(), 0.0),
            Some(zipf) => {
                (Popularity::zipf(zipf.keys, zipf.exponent).with_total(demand.absent_share), 0.0)
            }
            None => (Popularity::default(), demand.absent_share),
        };
        let characteristic_time =
            rows.joined(&repeated_absent).characteristic_time(capacity, one_off_share);
        let warm_up = (TIMES_TO_WARM * characteristic_time)
            .min(MAX_WARM_UP_PER_REQUEST * demand.requests as f64);
        let warm_up = (warm_up as u64).next_multiple_of(BATCH as u64);
        Self { rows, repeated_absent, one_off_share, characteristic_time, warm_up }
    }

    /// The share of the first measured `requests` that miss on a row.
    pub fn row_misses(&self, requests: u64) -> f64 {
        self.misses(&self.rows, requests)
    }

    /// The share of the first measured `requests` that miss on an absent id, if those are cached.
    pub fn absent_misses(&self, requests: u64) -> f64 {
        self.misses(&self.repeated_absent, requests) + self.one_off_share
    }

    fn misses(&self, keys: &Popularity, requests: u64) -> f64 {
        keys.misses(self.characteristic_time, self.warm_up, self.warm_up + requests)
    }
}
