//! Counts the keys that share a digest, or the same high or low bits of it.

mod pass;
mod prefixes;
mod search;

pub(super) use search::{CollidingPair, CollisionCounts, CollisionSearch, End};
