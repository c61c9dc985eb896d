//! Membership filters: their sizes, their fill and their false positives.

mod blocks;
mod bloom;
mod digests;
mod double_hashing;
mod fpr_model;
mod layers;
mod sizing;

pub(crate) use blocks::BlockModel;
pub(crate) use bloom::BloomModel;
pub(crate) use digests::Digests;
pub(crate) use double_hashing::DoubleHashing;
pub(crate) use fpr_model::{BitsSet, FprModel, count_band};
pub(crate) use layers::{dropped, layered, offered_until};
#[cfg(test)]
pub(crate) use sizing::textbook_rate;
pub(crate) use sizing::{
    best_k, bits_for, bits_for_k, keys_for, probes_for, probes_to_catch_double, rate_for,
    width_needed,
};
