//! Building blocks that several filters share.

mod bit_array;
mod bits;
mod blocked_filter;
mod bloom_filter;
mod index;
mod params;
pub(super) mod positions;
mod sorted_insert;
mod sorter;

pub(super) use bit_array::{BitArrayDesign, REMIX_EACH_POSITION};
pub(super) use blocked_filter::{BlockLayout, BlockedDesign};
pub(crate) use bloom_filter::BloomFilter;
pub(crate) use index::parse_integer_key;
pub(super) use index::{Index, Indexing};
pub(crate) use params::{K, MAX_K};
