//! The hashes under test, and the ways to turn a digest into a bucket.

mod built_in;
mod definition;
mod reduce;
mod registry;
mod simple;
mod stand_in;
mod xxh3;

pub(crate) use built_in::HASHES;
pub(crate) use definition::Hash;
pub(crate) use reduce::{Reduce, Reducer};
pub use registry::register_hash;
pub(crate) use stand_in::StandIn;
