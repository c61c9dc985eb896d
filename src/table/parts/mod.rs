//! The building blocks that several tables share.

pub(super) mod chained_table;
pub(super) mod chains;
pub(super) mod params;
