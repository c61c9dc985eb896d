//! Membership filters: their sizes, their fill and their false positives.

mod blocks;
mod hashes;
mod layers;
mod outlook;
mod scatter;
mod sizing;
mod stepping;

pub(crate) use blocks::Block;
pub(crate) use hashes::Hashes;
pub(crate) use layers::{dropped, layered, offered_until};
pub(crate) use outlook::{FprModel, count_band};
pub(crate) use scatter::BloomModel;
pub(crate) use sizing::*;
pub(crate) use stepping::Stepping;
