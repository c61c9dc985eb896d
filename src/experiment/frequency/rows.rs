//! The most frequent keys, and the partitions against chance.

use std::collections::HashMap;

use super::metrics::{
    COUNTED, DISTINCT_KEYS, LARGEST_PARTITION, PARTITION_SIZE, PARTITIONS, PEAK_MEMORY, SPILLED,
    SPLITS, TOP_COUNT,
};
use super::results::Results;
use super::sample::Sample;
use crate::experiment::common::{Report, max_of, mean_of};
use crate::keys::TrialSeed;
use crate::record::{Cause, Note, RowBuilder, Statistic};
use crate::theory::Band;
use crate::theory::distribution::{Binomial, Distribution};
use crate::theory::occupancy::Occupancy;

/// Beyond this many of Zipf's ranks, a winner's expected count is not looked up.
const RANKS_LOOKED_UP: u64 = 1000;

pub(super) fn report(results: &Results<'_>) -> Report {
    let warnings = results
        .first
        .and_then(|sample| Some(sample.file.as_ref()?.warnings.clone()))
        .unwrap_or_default();
    let mut report = Report { warnings, ..Report::default() };
    add_top_keys(&mut report, results);
    report.add(counted(results));
    report.add(distinct_keys(results));
    let first_partition_row = report.rows.len();
    add_partitions(&mut report, results);
    let first_memory_row = report.rows.len();
    add_memory(&mut report, results);

    // Memory depends on the machine's threads. So do the partitions, if the machine set the budget.
    let first_local_row =
        if results.setup.is_budget_lowered { first_partition_row } else { first_memory_row };
    for row in &mut report.rows[first_local_row..] {
        row.reproducible = false;
    }
    report
}

fn add_top_keys(report: &mut Report, &Results { setup, first, alpha, .. }: &Results<'_>) {
    let common = &setup.common;
    let keys = common.keys.for_trial(TrialSeed::new(common.seed, 0));
    let ranked = setup.zipf().map_or(0, |zipf| zipf.keys.min(RANKS_LOOKED_UP));
    let ranks: HashMap<Vec<u8>, u64> = (0..ranked).map(|rank| (keys.key(rank), rank)).collect();
    let top: Vec<(Vec<u8>, Option<f64>)> = match first {
        Some(sample) => {
            sample.top.iter().map(|(key, count)| (key.clone(), Some(*count as f64))).collect()
        }
        None => (0..ranked).take(setup.top).map(|rank| (keys.key(rank), None)).collect(),
    };
    if top.is_empty() {
        report.add(TOP_COUNT.row(None));
    }
    for (key, count) in top {
        let expected = setup.zipf().zip(ranks.get(&key));
        let expected = expected.map(|(zipf, &rank)| Binomial {
            draws: zipf.requests,
            chance: zipf.share(rank).min(1.0),
        });
        report.add(
            TOP_COUNT
                .row(count)
                .labelled(common.format_key(&key))
                .theory(expected.map(Binomial::mean))
                .band(expected.map(|expected| expected.band(alpha.bonferroni(ranked))))
                .on_failure(Cause::BrokenInvariant, "the draws do not give this key this count"),
        );
    }
}

fn counted(&Results { setup, samples, alpha, .. }: &Results<'_>) -> RowBuilder {
    let worst = samples
        .iter()
        .max_by_key(|sample| sample.occurrences_counted().abs_diff(sample.occurrences_read));
    let generated = setup.expected_distinct(alpha).map(|_| setup.records());
    let row = COUNTED.row(worst.map(|sample| sample.occurrences_counted() as f64));
    match worst.map(|sample| sample.occurrences_read).or(generated) {
        Some(read) => row.exactly(read as f64, "some keys were lost or counted twice"),
        None => row,
    }
}

fn distinct_keys(&Results { setup, samples, trials, alpha, .. }: &Results<'_>) -> RowBuilder {
    let row = DISTINCT_KEYS.row(mean_of(samples, |sample| sample.distinct_keys() as f64));
    match setup.expected_distinct(alpha) {
        None => row,
        Some((keys, None)) => row.exactly(keys, "each generated key must be counted once"),
        Some((mean, band)) => row
            .theory(mean)
            .band(band)
            .on_failure(Cause::BrokenInvariant, "the draws do not give this many keys")
            .note(Note::Trials(Statistic::Mean, trials)),
    }
}

fn add_partitions(
    report: &mut Report,
    &Results { setup, samples, first, trials, alpha }: &Results<'_>,
) {
    let partitions = setup.partitions;
    report.add(PARTITIONS.size(partitions as f64, first.is_some()));
    let failure = format!(
        "{} splits these keys more unevenly than chance allows; the counts are exact all the same",
        setup.common.hash.name
    );
    // While the count goes on, the partitions that have been counted stand for the rest.
    let extrapolate = |sample: &Sample| {
        sample.distinct_keys() as f64 * partitions as f64 / sample.partitions.len() as f64
    };
    let mean_keys =
        mean_of(samples, extrapolate).or(setup.expected_distinct(alpha).map(|(keys, _)| keys));

    let finished = first.filter(|sample| sample.partitions.len() as u64 == partitions);
    let first_keys = finished.map(|sample| sample.distinct_keys() as f64).or(mean_keys);
    let expected = first_keys
        .map(|keys| Binomial { draws: keys.round() as u64, chance: 1.0 / partitions as f64 });
    let band = expected.map(|expected| expected.band(alpha.bonferroni(partitions)));
    for partition in 0..partitions as usize {
        let size = first
            .and_then(|sample| sample.partitions.get(partition))
            .map(|counts| counts.distinct as f64);
        let row =
            PARTITION_SIZE.row(size).at(partition as f64).theory(expected.map(Binomial::mean));
        report.add(row.band_once_measured(band).on_failure(Cause::PoorHash, failure.as_str()));
    }

    let occupancy = |keys: f64| {
        Occupancy::new(keys.round() as u64, partitions).with_hash_width(setup.common.hash.width)
    };
    let largest = |sample: &Sample| {
        sample.partitions.iter().map(|counts| counts.distinct).max().unwrap_or(0) as f64
    };
    let max_keys = max_of(samples, |sample| sample.distinct_keys() as f64).or(mean_keys);
    report.add(
        LARGEST_PARTITION
            .row(max_of(samples, largest))
            .theory(mean_keys.map(|keys| occupancy(keys).max_load_mean(trials)))
            .band_once_measured(max_keys.map(|keys| occupancy(keys).max_load_band(trials, alpha)))
            .on_failure(Cause::PoorHash, failure)
            .note(Note::Trials(Statistic::Largest, trials)),
    );
}

fn add_memory(report: &mut Report, &Results { setup, samples, .. }: &Results<'_>) {
    let splits =
        |sample: &Sample| sample.partitions.iter().map(|counts| counts.splits).sum::<u64>() as f64;
    report.add(SPLITS.row(max_of(samples, splits)));
    let peak = PEAK_MEMORY.row(max_of(samples, |sample| sample.peak_memory as f64));
    report.add(
        peak.within(Band { low: 0.0, high: setup.budget as f64 }, "the count went over its budget"),
    );
    report.add(SPILLED.row(max_of(samples, |sample| sample.bytes_spilled as f64)));
}
