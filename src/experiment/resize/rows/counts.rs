//! Resizes, moves and memory, against their exact values.

use crate::experiment::common::{Report, max_of, mean_of};
use crate::experiment::resize::measure::{COLLAPSE_ALLOWANCE, COLLAPSE_MULTIPLE};
use crate::experiment::resize::metrics::{
    ENTRIES_MOVED, FULL_SCALE_MEMORY, LOST_KEYS, MOVES_PER_KEY, PEAK_MEMORY, RESIZES,
};
use crate::experiment::resize::params::Workload;
use crate::experiment::resize::results::Results;
use crate::experiment::resize::sample::Outcome;
use crate::experiment::resize::setup::Setup;
use crate::record::{Cause, Metric, RowBuilder};
use crate::table::Work;
use crate::text;

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let setup = results.setup;
    let Setup { schedule, common, .. } = setup;
    let complete = if results.collapsed.is_some() { &[] } else { &results.outcomes[..] };

    let resizes = |work: Work| (work.resizes, schedule.moved.len() as u64);
    report.add(exact_count(
        setup,
        complete,
        &RESIZES,
        resizes,
        "the table broke its growth policy",
    ));
    let moves = |work: Work| (work.entries_moved, schedule.entries_moved() - work.entries_spared);
    report.add(exact_count(
        setup,
        complete,
        &ENTRIES_MOVED,
        moves,
        "each resize must move each entry once",
    ));
    let per_key = |moves: u64| moves as f64 / common.n as f64;
    let moves_per_key =
        MOVES_PER_KEY.row(mean_of(complete, |outcome| per_key(outcome.work.entries_moved)));
    report.add(moves_per_key.theory(per_key(schedule.entries_moved())));
    report.add(lost_keys(results));

    let peak = PEAK_MEMORY.row(max_of(complete, |outcome| outcome.work.peak_bytes as f64));
    report.add(peak.theory(setup.footprint(schedule).peak as f64));
    if common.n < common.full_n {
        let full_peak = setup.footprint(&setup.full_schedule).peak as f64;
        report.add(FULL_SCALE_MEMORY.row(None).theory_at_most(None).theory(full_peak));
    }
}

/// Reports the trial that is furthest from its exact count. `counted_and_exact` gives both numbers.
fn exact_count(
    setup: &Setup,
    outcomes: &[&Outcome],
    metric: &Metric,
    counted_and_exact: impl Fn(Work) -> (u64, u64),
    violation: &str,
) -> RowBuilder {
    let trials = outcomes.iter().map(|outcome| counted_and_exact(outcome.work));
    let worst = trials.max_by_key(|&(counted, exact)| counted.abs_diff(exact));
    let exact = worst.unwrap_or_else(|| counted_and_exact(Work::default())).1 as f64;
    let row = metric.row(worst.map(|(counted, _)| counted as f64));
    if setup.table.rehashes_after_removals && setup.workload == Workload::Mixed {
        row.theory(exact).note("removes can make this map rehash early")
    } else {
        row.exactly(exact, violation)
    }
}

fn lost_keys(results: &Results<'_>) -> RowBuilder {
    let Some(collapsed) = results.collapsed else {
        let lost = max_of(&results.outcomes, |outcome| outcome.lost_keys.unwrap_or(0) as f64);
        return LOST_KEYS.row(lost).exactly(0.0, "the table has lost keys");
    };
    let why = format!(
        "{} piles these keys into so few places that the run was stopped after {} of them, \
         at the limit of {COLLAPSE_ALLOWANCE:e} comparisons and {COLLAPSE_MULTIPLE} times an ideal hash's",
        results.setup.common.hash.name,
        text::count(collapsed.keys_inserted)
    );
    LOST_KEYS.row(None).theory(0.0).failed(Cause::CollapsedTable, why)
}
