//! Sizing advice, from theory alone.

mod bloom;
mod ring;

pub(crate) use bloom::{FilterQuestion, filters};
pub(crate) use ring::ring;
