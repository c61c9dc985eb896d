//! Counting more keys than memory holds: split them on disk, and count one partition at a time.

mod count;
mod meter;
mod records;
mod spill;
mod top;

pub(crate) use count::{Counter, PartitionCounts};
pub(crate) use meter::MemoryMeter;
pub(crate) use spill::{PartitionSize, Spill, Splitter};
pub(crate) use top::TopKeys;
