//! The rows on a change of placement. Nothing in them is left to chance, so none is judged.

use super::difference::Transition;
use super::measure::Shift;
use crate::experiment::common::{Report, mean_of};
use crate::experiment::ring::metrics::{
    FLOW, KEYS_MOVED, LEAST_KEYS_MOVED, MOVED_BETWEEN_STAYERS, PEAK_AFTER, PEAK_BY_OLD_WEIGHTS,
    REQUESTS_MOVED, SHARE_AFTER,
};

/// There are no `shifts` in a prediction.
pub(crate) fn add_rows(report: &mut Report, transition: &Transition, shifts: &[&Shift]) {
    let [fair_before, fair_after] = &transition.fair_shares;
    let least: f64 =
        fair_before.iter().zip(fair_after).map(|(before, after)| (before - after).max(0.0)).sum();
    report.add(KEYS_MOVED.row(mean_of(shifts, |shift| shift.keys_moved)));
    report.add(REQUESTS_MOVED.row(mean_of(shifts, |shift| shift.requests_moved)));
    report.add(LEAST_KEYS_MOVED.row(mean_of(shifts, |shift| shift.least_keys_moved)).theory(least));
    report.add(MOVED_BETWEEN_STAYERS.row(mean_of(shifts, |shift| shift.between_stayers)));
    report.add(PEAK_AFTER.row(mean_of(shifts, |shift| shift.busiest(1, fair_after).1)));
    if transition.only_reweights() {
        report
            .add(PEAK_BY_OLD_WEIGHTS.row(mean_of(shifts, |shift| shift.busiest(1, fair_before).1)));
    }
    for server in transition.after_indices.iter().map(|&server| server as usize) {
        let share = shifts.first().map(|shift| shift.loads[1][server]);
        report.add(
            SHARE_AFTER.row(share).labelled(&transition.names[server]).theory(fair_after[server]),
        );
    }
    for &(from, to, share) in shifts.iter().take(1).flat_map(|shift| &shift.flows) {
        report.add(FLOW.row(Some(share)).labelled(format!(
            "{} -> {}",
            transition.names[from as usize], transition.names[to as usize]
        )));
    }
}
