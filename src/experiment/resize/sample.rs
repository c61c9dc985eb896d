//! What one trial measures. Shards store this, under the names that are spelled out.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use crate::experiment::common::loads::BucketLoads;
use crate::table::{Probes, Work};

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    /// The slowest insert from each resize until the next, as far as the run has come.
    #[serde(rename = "pauses")]
    pub pauses: Vec<f64>,
    /// This is `None` until the trial ends.
    #[serde(rename = "outcome")]
    pub outcome: Option<Outcome>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    #[serde(rename = "work")]
    pub work: Work,
    #[serde(rename = "held")]
    pub keys_inserted: u64,
    /// This is `None` if the table collapsed, and the run was stopped.
    #[serde(rename = "lost_keys")]
    pub lost_keys: Option<u64>,
    #[serde(rename = "chains")]
    pub chains: Option<BucketLoads>,
    /// The probes at each checkpoint of the load, and last those of the timed table.
    #[serde(rename = "probes")]
    pub probes: Vec<Probes>,
    /// The times of inserts, and in a mixed workload those of gets, updates and removes.
    #[serde(rename = "operations")]
    pub operations: Vec<Timings>,
    /// The times of the same loop with no table in it.
    #[serde(rename = "empty")]
    pub empty_loop: Timings,
}

/// The times of one kind of operation, in nanoseconds.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Timings {
    #[serde(rename = "latency", with = "crate::experiment::common::latency")]
    pub latency: Histogram<u64>,
    #[serde(rename = "mean")]
    pub mean: f64,
    #[serde(rename = "slowest")]
    pub slowest: f64,
    /// This is the only figure that has the machine's noise left in.
    #[serde(rename = "slowest_raw")]
    pub slowest_raw: f64,
}
