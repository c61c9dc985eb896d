//! The membership filters under test. They take digests, and know no statistics.

mod bits;
mod positions;
mod standard;

pub(crate) use standard::{MOST_POSITIONS, Standard};
