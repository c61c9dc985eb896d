//! What the experiments share: their common parameters, the loop over trials, and the report.

pub(crate) mod bitmap;
pub(crate) mod control;
pub(crate) mod hash_params;
pub(crate) mod key_params;
pub(crate) mod latency;
pub(crate) mod listing;
pub(crate) mod params;
pub(crate) mod report;
pub(crate) mod spread;
pub(crate) mod stream;
pub(crate) mod study;
pub(crate) mod traffic;

pub(crate) use control::{Control, Throttle};
pub(crate) use key_params::Context;
pub(crate) use report::Report;
