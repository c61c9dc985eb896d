//! The membership filters under test. They take keys, and know no statistics.

mod bits;
mod blocked;
mod cuckoo;
mod fuse;
mod index;
mod marks;
mod positions;
pub(crate) mod profiles;
mod redis;
mod scattered;
mod sorter;

use std::ops::Range;

pub(crate) use blocked::{Blocked, Blocks};
pub(crate) use cuckoo::Cuckoo;
pub(crate) use fuse::Fuse;
pub(crate) use index::{Index, Scheme, integer};
pub(crate) use marks::Marks;
pub(crate) use redis::RedisBloom;
pub(crate) use scattered::BloomFilter;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::keys::Batch;

pub(crate) const MAX_POSITIONS: u32 = 64;

/// Numbered keys, which a filter reads on as many threads as it can use.
pub(crate) trait Source: Sync {
    fn each_batch(&self, keys: Range<u64>, visit: &mut dyn FnMut(Batch<'_>)) -> Result<()>;

    /// Fails once the run is cancelled.
    fn check(&self) -> Result<()>;
}

pub(crate) trait Filter: Sync {
    /// Adds the keys in order, and returns those that did not test as present before.
    fn insert(&mut self, keys: Batch<'_>) -> Marks;

    /// Adds these keys in any order, and returns how many threads that took.
    fn insert_all(&mut self, source: &dyn Source, keys: Range<u64>) -> Result<usize> {
        source.each_batch(keys, &mut |batch| _ = self.insert(batch)).map(|()| 1)
    }

    /// Marks each key that tests as absent. One that is marked already need not be tested.
    fn query(&self, keys: Batch<'_>, absent: &mut Marks);

    fn census(&self) -> FilterStats;
}

/// A filter's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FilterStats {
    pub bits: u64,
    pub bits_set: u64,
    /// For a filter in blocks: the chance that random positions in a random block are all set.
    pub block_rate: Option<f64>,
    /// Once it is full: the keys before the first that it refused. It takes none after that.
    pub full_after: Option<u64>,
}
