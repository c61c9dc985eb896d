//! The parameters that several filters share.

use crate::scenario::{Domain, Param};

pub(crate) const MAX_K: u32 = 64;

pub(crate) static K: Param<u64> =
    Param::optional("k", Domain::count(1, MAX_K as u64), "7", "Bits set for each key")
        .by_default("the best for the size");
