//! The parameters of the resize experiment. Each table's file says which of the tables' own it has.

use std::sync::LazyLock;

use crate::scenario::{Domain, Param, ParamSpec, gather_member_params, impl_choice};
use crate::table::{CAPACITY, TABLES, TableSpec, VALUE_SIZE};

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Workload {
    Insert,
    Mixed,
}

impl_choice!(Workload);

impl Workload {
    /// The number of kinds of operation that are timed.
    pub fn operations(self) -> usize {
        if self == Self::Mixed { 4 } else { 1 }
    }
}

pub(super) static TABLE: Param<&TableSpec> = Param::new(
    "table",
    Domain::choice(),
    "chained",
    "The table under test. `std` is Rust's `HashMap`, which doubles at a load of 7/8, and whose hash defaults to siphash13",
);
pub(super) static WORKLOAD: Param<Workload> = Param::new(
    "workload",
    Domain::choice(),
    "insert",
    "With `mixed`, each insert is followed by a get, an update, and a remove that is put back",
);
pub(super) static REPEATS: Param<u64> = Param::new(
    "repeats",
    Domain::count(1, 100),
    "3",
    "Identical runs; each insert keeps its shortest time, which removes the machine's noise",
);

pub(super) const DEFAULT_MAX_PAUSE_NS: f64 = 1e8;

pub(super) static MAX_PAUSE: Param<f64> = Param::optional(
    "max_pause",
    Domain::MILLISECONDS,
    "100ms",
    "The longest that an operation may stall. If you write it, breaking it exits 1",
)
.by_default("100 ms, which only colours the answer");
pub(super) static MEMORY_LIMIT: Param<u64> = Param::optional(
    "memory_limit",
    Domain::size(1),
    "4GiB",
    "The most that the table may hold at once, at the unscaled `n`. Breaking it exits 1",
);

static TABLE_PARAMS: LazyLock<Vec<&ParamSpec>> = LazyLock::new(|| {
    gather_member_params(TABLE.name, None, TABLES.iter().map(|table| (table.name, table.params)))
});

pub(super) fn all() -> Vec<&'static ParamSpec> {
    [
        &[&TABLE.spec, &WORKLOAD.spec, &CAPACITY.spec],
        &TABLE_PARAMS[..],
        &[&VALUE_SIZE.spec, &REPEATS.spec],
    ]
    .concat()
}
