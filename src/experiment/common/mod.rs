//! What the experiments share: their common parameters, the loop over trials, and the report.

mod assessment;
pub(crate) mod bitmap;
mod context;
mod control;
mod definition;
pub(crate) mod hash_params;
pub(crate) mod key_params;
pub(crate) mod key_source;
pub(crate) mod latency;
mod listing;
pub(crate) mod loads;
pub(crate) mod observed;
pub(crate) mod params;
pub(crate) mod relief;
mod report;
mod setup;
pub(crate) mod spread;
pub(crate) mod stream;
mod study;
mod throttle;
pub(crate) mod traffic;
pub(crate) mod traffic_figures;
pub(crate) mod traffic_rows;
mod trials;
pub(crate) mod what_was_read;

pub(crate) use assessment::{Assessment, Candidate, Requirement};
pub(crate) use context::{Context, KeyFiles, PROGRAM_MEMORY, ServerFiles, memory_to_decompress};
pub(crate) use control::Control;
pub(crate) use definition::{Experiment, Presentation};
pub(crate) use listing::Listing;
pub(crate) use report::{Report, max_of, mean_of};
pub(crate) use setup::CommonParams;
pub(crate) use study::{Cost, Study, Trial};
pub(crate) use throttle::Throttle;
pub(crate) use trials::{Outcome, Prepared, Runner};
