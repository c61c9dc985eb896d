//! Counting more keys than memory holds: split them on disk, and count one partition at a time.

mod ledger;
mod records;
mod spill;
mod tally;
mod top;

pub(crate) use ledger::Ledger;
pub(crate) use spill::{Size, Spill, Splitter};
pub(crate) use tally::{Counted, Tally};
pub(crate) use top::Top;
