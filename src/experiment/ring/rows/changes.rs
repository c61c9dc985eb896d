//! The rows on what happens when servers join or leave.

use crate::experiment::common::{Report, mean_of};
use crate::experiment::ring::balance_model::BalanceModel;
use crate::experiment::ring::changes::Change;
use crate::experiment::ring::diagnose::Diagnosis;
use crate::experiment::ring::forecast::{Forecast, MeasuredMoves};
use crate::experiment::ring::metrics::{
    LEAST_MOVED_ON_ADD, LEAST_MOVED_ON_REMOVE, MOVED_NEEDLESSLY, MOVED_ON_ADD, MOVED_ON_REMOVE,
    PEAK_TO_MEAN_AFTER_REMOVE, PEAK_WITHOUT, REQUESTS_AFTER_REMOVE,
};
use crate::experiment::ring::results::Results;
use crate::record::{Note, Statistic};

pub(super) fn add_moves(report: &mut Report, results: &Results<'_>, diagnosis: &Diagnosis) {
    if results.reported_changes().next().is_none() {
        return;
    }
    let mean_of_trials = Note::Trials(Statistic::Mean, results.trials);
    let mut most_needless = None;
    let mut most_needless_in_theory = Some(0.0f64);
    let mut are_all_minimal = true;
    for change in results.reported_changes() {
        let (moved_metric, least_metric, tried) = match change {
            Change::Join(_) => (&MOVED_ON_ADD, &LEAST_MOVED_ON_ADD, 1),
            Change::Leave(_) => (
                &MOVED_ON_REMOVE,
                &LEAST_MOVED_ON_REMOVE,
                results.setup.changes.removals.len() as u64,
            ),
        };
        let measured = MeasuredMoves::new(results, change);
        let forecast = Forecast::new(results, change);
        // The worst of several removals is held to a band that all of them should keep. Over
        // several trials the worst is a different one each time, and no band is known.
        let has_band = tried == 1 || results.trials == 1;
        let band = forecast.band(results, results.alpha.bonferroni(tried)).filter(|_| has_band);
        let moved = moved_metric.row(measured.moved).theory(forecast.moved()).band(band);
        report.add(diagnosis.apply_to(moved).note(mean_of_trials.clone()));
        let least = least_metric.row(measured.necessary).theory(forecast.necessary);
        report.add(least.note(mean_of_trials.clone()));

        most_needless = most_needless.into_iter().chain(measured.needless).reduce(f64::max);
        most_needless_in_theory =
            most_needless_in_theory.zip(forecast.needless()).map(|(a, b)| a.max(b));
        are_all_minimal &= forecast.is_minimal;
    }
    let needless = MOVED_NEEDLESSLY.row(most_needless);
    report.add(if are_all_minimal {
        needless.exactly(0.0, "under this scheme no key may move between servers that stay")
    } else {
        needless.theory(most_needless_in_theory)
    });
}

pub(super) fn add_loads_after_removal(report: &mut Report, results: &Results<'_>) {
    let Results { setup, samples, alpha, trials, .. } = *results;
    let Some(change) = results.reported_removal() else { return };
    let first = samples.first();

    // Theory knows neither skewed traffic nor the worst of several removals.
    let theory = if setup.traffic.is_none() && !setup.changes.removes_each() {
        let survivors = change.applied_to(&setup.cluster.servers);
        BalanceModel::new(&setup.cluster, &survivors, setup.common.n).load_peak(alpha).theory
    } else {
        None
    };
    let peak =
        mean_of(samples, |sample| sample.removal.as_ref().map_or(0.0, |removal| removal.peak));
    let row = PEAK_TO_MEAN_AFTER_REMOVE.row(peak).theory(theory);
    report.add(row.note(Note::Trials(Statistic::Mean, trials)));

    let fair_shares = results.fair_shares_after(change);
    for (server, name) in results.names.iter().enumerate() {
        let load = first.and_then(|sample| Some(sample.removal.as_ref()?.loads[server]));
        let fair = fair_shares[server];
        let row = REQUESTS_AFTER_REMOVE.row(load).labelled(name).theory(setup.total_load() * fair);
        report.add(if fair == 0.0 { row.note("removed") } else { row });
    }
    if setup.changes.removes_each() {
        for (server, name) in results.names.iter().enumerate() {
            report.add(
                PEAK_WITHOUT.row(first.map(|sample| sample.peaks_without[server])).labelled(name),
            );
        }
    }
}
