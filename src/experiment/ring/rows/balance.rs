//! The rows on shares and loads.

use std::collections::HashMap;

use crate::experiment::common::{Report, max_of, mean_of};
use crate::experiment::ring::balance_model::{Expected, ImbalanceBand};
use crate::experiment::ring::diagnose::Diagnosis;
use crate::experiment::ring::metrics::{
    CHI_SQUARE, CV, IMBALANCE, LOAD, LOAD_PEAK_TO_MEAN, MIN_TO_MEAN, PEAK_TO_MEAN, SHARE,
    WORST_PEAK_TO_MEAN,
};
use crate::experiment::ring::results::Results;
use crate::record::{Cause, Note, RowBuilder, Statistic, Verdict};

fn add_judged(report: &mut Report, row: RowBuilder, expected: Expected, diagnosis: &Diagnosis) {
    report.add(expected.apply_to(diagnosis.apply_to(row)));
}

pub(super) fn add_summary(
    report: &mut Report,
    results: &Results<'_>,
    uneven_points: &Diagnosis,
    uneven_keys: &Diagnosis,
) {
    let Results { setup, samples, alpha, trials, .. } = *results;
    let rings = setup.independent_shares_in(trials);
    let expected = setup.model.balance(rings, alpha);
    let mut add = |row: RowBuilder, statistic, expected| {
        add_judged(report, row.note(Note::Trials(statistic, rings)), expected, uneven_points);
    };

    let peak = mean_of(samples, |sample| sample.share_balance.peak);
    add(PEAK_TO_MEAN.row(peak), Statistic::Mean, expected.peak);
    if setup.independent_shares_in(setup.common.trials) > 1 {
        let worst = max_of(samples, |sample| sample.share_balance.peak);
        add(
            WORST_PEAK_TO_MEAN.row(worst),
            Statistic::Worst,
            Expected { theory: None, ..expected.peak },
        );
    }
    let min = mean_of(samples, |sample| sample.share_balance.min);
    add(MIN_TO_MEAN.row(min), Statistic::Mean, expected.min);

    let cv = mean_of(samples, |sample| sample.share_balance.cv_squared).map(f64::sqrt);
    // A sample's standard deviation has the relative error 1 / √(2(N − 1)). This is the error of
    // one ring, however many trials there are, because a real cluster has only one.
    let std_dev =
        expected.cv.theory.map(|cv| cv / (2.0 * (setup.cluster.size() - 1) as f64).sqrt());
    add(CV.row(cv).std_dev(std_dev), Statistic::RootMeanSquare, expected.cv);

    let (draws, diagnosis) = if setup.model.has_arcs() {
        (results.independent_rings(), uneven_points)
    } else {
        (trials, uneven_keys)
    };
    if let ImbalanceBand::Measured(band) = setup.model.imbalance_band(draws, alpha) {
        let imbalance = mean_of(samples, |sample| sample.imbalance.unwrap_or_default());
        let row = IMBALANCE.row(imbalance).note(Note::Trials(Statistic::Mean, draws));
        add_judged(report, row, Expected::new(1.0, band), diagnosis);
    }
}

pub(super) fn add_servers(
    report: &mut Report,
    results: &Results<'_>,
    uneven_points: &Diagnosis,
    uneven_keys: &Diagnosis,
) {
    let Results { setup, samples, alpha, trials, ref fair_shares, .. } = *results;
    let model = &setup.model;
    let first = samples.first();
    // A band is slow to find, and servers that are alike have the same one.
    let likeness = |server: usize| (model.means[server].to_bits(), fair_shares[server].to_bits());

    let mut known_shares = HashMap::new();
    for (server, name) in results.names.iter().enumerate() {
        let row = SHARE.row(first.map(|sample| sample.shares[server])).labelled(name);
        if model.means[server] == 0.0 {
            let row = row.exactly(fair_shares[server], "");
            report.add(row.on_failure(Cause::NoPoints, "its weight rounds to no points"));
        } else {
            let expected =
                *known_shares.entry(likeness(server)).or_insert_with(|| model.share(server, alpha));
            add_judged(report, row, expected, uneven_points);
        }
    }

    if let Some(comparison) = results.observed() {
        comparison.add_rows(report, &CHI_SQUARE, &LOAD, alpha);
        let total = comparison.observed.total();
        let over_fair = comparison
            .observed
            .counts
            .iter()
            .zip(fair_shares)
            .map(|(count, fair)| count / total / fair);
        report.add(
            LOAD_PEAK_TO_MEAN
                .row(first.map(|_| over_fair.fold(0.0, f64::max)))
                .note("of the observed counts"),
        );
        return;
    }
    let mut known_loads = HashMap::new();
    for (server, name) in results.names.iter().enumerate() {
        let exact_share =
            first.filter(|_| !model.has_routed_shares()).map(|sample| sample.shares[server]);
        let expected = *known_loads
            .entry((likeness(server), exact_share.map(f64::to_bits)))
            .or_insert_with(|| model.load(server, exact_share, alpha));
        let row = LOAD.row(first.map(|sample| sample.loads[server] as f64)).labelled(name);
        add_judged(report, row, expected, uneven_keys);
    }

    let peak = mean_of(samples, |sample| sample.load_balance.peak);
    let row = LOAD_PEAK_TO_MEAN.row(peak).note(Note::Trials(Statistic::Mean, trials));
    let are_keys_uneven = report.rows_of(&LOAD).any(|row| row.verdict == Verdict::Fail);
    let diagnosis = if are_keys_uneven { uneven_keys } else { uneven_points };
    add_judged(report, row, model.load_peak(alpha.bonferroni(trials)), diagnosis);
}
