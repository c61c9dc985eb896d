//! The pause at each resize, and the pauses to expect at full size.

use crate::experiment::common::Report;
use crate::experiment::resize::metrics::{FULL_SCALE_PAUSE, PAUSE};
use crate::experiment::resize::results::Results;
use crate::table::Resizing;

/// A pause that is predicted from those measured before it.
#[derive(Clone, Copy)]
struct Fit {
    pause_ns: f64,
    method: &'static str,
}

impl Fit {
    /// Predicts the pause with `keys` in the table, from the `earlier` pauses at `points`.
    fn new(resizing: Resizing, points: &[u64], earlier: &[f64], keys: u64) -> Option<Self> {
        let last = earlier.len().checked_sub(1)?;
        if resizing == Resizing::AllAtOnce {
            let fixed_cost = earlier.iter().copied().fold(f64::INFINITY, f64::min);
            let per_entry = (earlier[last] - fixed_cost) / points[last].max(1) as f64;
            return Some(Self {
                pause_ns: (fixed_cost + per_entry * keys as f64).round(),
                method: "theory is the cost for each entry at the last resize measured before it",
            });
        }
        let mut recent = earlier[earlier.len().saturating_sub(5)..].to_vec();
        recent.sort_by(f64::total_cmp);
        Some(Self {
            pause_ns: recent[recent.len() / 2],
            method: "theory is the median of the five pauses measured before it: it should not grow",
        })
    }
}

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let &Results { setup, pauses, .. } = results;
    let points = setup.full_schedule.pause_points();
    let pauses_in_run = setup.schedule.pause_points().len();
    let is_complete = pauses.len() == pauses_in_run;
    let mut fit = None;
    for (index, &keys) in points.iter().enumerate() {
        let earlier = pauses.get(..index).or(is_complete.then_some(pauses));
        fit = earlier.and_then(|earlier| Fit::new(setup.table.resizing, &points, earlier, keys));
        let row = PAUSE.row(pauses.get(index).copied()).at(keys as f64);
        report.add(row.theory(fit.map(|fit| fit.pause_ns)).note(fit.map_or("", |fit| fit.method)));
    }
    if points.len() > pauses_in_run {
        let note = fit.map_or("it takes a measured run with a resize", |fit| fit.method);
        let row = FULL_SCALE_PAUSE.row(None).theory_at_most(None);
        report.add(row.theory(fit.map(|fit| fit.pause_ns)).note(note));
    }
}
