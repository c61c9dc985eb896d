//! The parameters of the frequency experiment.

use crate::scenario::{Domain, Param, ParamSpec};

pub(super) const MIN_BUDGET_BYTES: u64 = 1_000_000;

pub(super) static TOP: Param<u64> = Param::new(
    "top",
    Domain::count(1, 100_000),
    "10",
    "How many of the most frequent keys to find",
);
pub(super) static BUDGET: Param<u64> = Param::new(
    "budget",
    Domain::size(MIN_BUDGET_BYTES),
    "1GB",
    "The memory to count in, which `--memory` can only lower",
);

pub(super) fn all() -> Vec<&'static ParamSpec> {
    vec![&TOP.spec, &BUDGET.spec]
}
