//! Sets the queries and hits beside Che's approximation and the guard's rate.

use super::metrics::{
    FALSE_POSITIVE_RATE, GUARD_MEMORY, HIT_RATIO, LATENCY, QUERIES, REDIS_EVICTIONS, REQUEST_TIME,
    SERVER_QUERIES, WRONG_ANSWERS,
};
use super::results::Results;
use super::setup::Setup;
use crate::experiment::common::{Report, max_of, mean_of};
use crate::record::{Cause, RowBuilder};
use crate::theory::Band;
use crate::theory::popularity::che_band;

/// Che's approximation is not good for a smaller cache.
const MIN_CACHE_FOR_BAND: u64 = 10;
const TOO_MANY_MISSES: &str = "the cache misses more than an LRU cache should";
pub(super) const QUANTILES: [f64; 6] = [0.5, 0.9, 0.99, 0.999, 0.9999, 1.0];

pub(super) fn report(results: &Results<'_>) -> Report {
    let Results { setup, samples, .. } = *results;
    let mut report = Report::default();
    report.add(queries(results, results.last()));
    report.add(hit_ratio(results));
    let wrong = samples.iter().map(|sample| sample.wrong_answers as f64).reduce(|a, b| a + b);
    report.add(
        WRONG_ANSWERS
            .row(wrong)
            .exactly(0.0, "an id that exists was turned away, or given another's row"),
    );
    if let Some(row) = false_positive_rate(results) {
        report.add(row);
    }
    report.add(GUARD_MEMORY.size(setup.guard.bytes() as f64, !samples.is_empty()));
    report.add(REQUEST_TIME.row(mean_of(samples, |sample| sample.request_ns)));
    if setup.real_servers.is_some() {
        add_real_servers(&mut report, results);
        for row in &mut report.rows {
            row.reproducible = false;
        }
    }
    report
}

/// Judges a row by a band from Che's approximation, where that applies.
fn judge_by_che(results: &Results<'_>, row: RowBuilder, band: Band) -> RowBuilder {
    if results.setup.capacity < MIN_CACHE_FOR_BAND {
        row.note("not judged: the approximation needs a cache of 10 keys")
    } else if results.server_samples.iter().any(|sample| sample.evictions > 0) {
        row.note("not judged: Redis lost keys that hashlab had not removed")
    } else if results.setup.real_servers.is_some() {
        row.band(band).note(
            "hashlab evicts from Redis as an LRU cache would, and Redis evicted nothing itself",
        )
    } else {
        row.band(band)
    }
}

/// The database's queries for each request, up to a checkpoint.
pub(super) fn queries(results: &Results<'_>, checkpoint: usize) -> RowBuilder {
    let Setup { guard, demand, common, model, .. } = results.setup;
    let requests = results.checkpoints[checkpoint];
    let all_requests = requests * results.trials;
    let theory = (model.row_misses(requests) + results.expected_absent_queries(requests)).min(1.0);

    // One filter's rate differs from the mean, which widens the band unless its own ids were tried.
    let cv = guard.model().filter(|_| results.absent_ids.is_empty()).map_or(0.0, |model| model.cv);
    let relative_error = (results.alpha.z() * cv / (results.trials as f64).sqrt()).exp_m1();
    let margin = demand.absent_share * guard.pass_rate() * relative_error;
    let Band { low, high } = che_band(theory, all_requests, results.alpha);
    let band = Band { low: (low - margin).max(0.0), high: (high + margin).min(1.0) };

    let measured = results
        .total(checkpoint, |counts| counts.queries)
        .map(|queries| queries / all_requests as f64);
    let row = QUERIES.row(measured).theory(theory);
    let row = if guard.filter.is_some() {
        let hash = common.hash.name;
        row.on_failure(
            Cause::PoorHash,
            format!("under {hash} the filter lets through more than chance allows"),
        )
    } else {
        row.on_failure(Cause::BrokenInvariant, TOO_MANY_MISSES)
    };
    judge_by_che(results, row, band)
}

fn hit_ratio(results: &Results<'_>) -> RowBuilder {
    let Setup { demand, model, .. } = results.setup;
    let row_share = 1.0 - demand.absent_share;
    let row_requests = results.total(results.last(), |counts| counts.row_requests);
    let expected_row_requests = (demand.requests * results.trials) as f64 * row_share;
    if expected_row_requests < 1.0 || row_requests == Some(0.0) {
        return HIT_RATIO.row(None).note("no request is for a row");
    }
    let theory = (1.0 - model.row_misses(demand.requests) / row_share).max(0.0);
    let hits = results.total(results.last(), |counts| counts.row_hits);
    let row = HIT_RATIO
        .row(hits.zip(row_requests).map(|(hits, requests)| hits / requests))
        .theory(theory)
        .on_failure(Cause::BrokenInvariant, TOO_MANY_MISSES);
    let band =
        che_band(theory, row_requests.unwrap_or(expected_row_requests) as u64, results.alpha);
    judge_by_che(results, row, band)
}

/// Counts the distinct absent ids that the filter was asked for, and those that passed.
fn probes_and_positives(results: &Results<'_>) -> Option<(f64, f64)> {
    if results.absent_ids.is_empty() {
        // No absent id comes twice, so each request for one is a new probe.
        let probes = results.total(results.last(), |counts| counts.requests - counts.row_requests);
        return probes.zip(results.total(results.last(), |counts| counts.absent_passed));
    }
    let tried = results.absent_ids.iter().map(|ids| ids.tried as f64).sum();
    Some((tried, results.absent_ids.iter().map(|ids| ids.passed as f64).sum()))
}

fn false_positive_rate(results: &Results<'_>) -> Option<RowBuilder> {
    let Setup { guard, demand, common, .. } = results.setup;
    let filter = guard.filter.as_ref()?;
    let (probes, positives) = probes_and_positives(results).unzip();
    let expected_probes =
        demand.absent_keys.map_or(demand.absent_share * demand.requests as f64, |keys| keys as f64);
    let probes = probes.unwrap_or(expected_probes * results.trials as f64);
    let row = FALSE_POSITIVE_RATE
        .row(positives.filter(|_| probes > 0.0).map(|positives| positives / probes));
    if filter.spec.is_exact {
        return Some(row.exactly(0.0, "a bitmap has no false positives"));
    }
    let model = filter.final_model();
    let probes_per_trial = (probes / results.trials as f64).ceil() as u64;
    let band = model
        .positives_band(probes_per_trial, results.trials, results.alpha)
        .filter(|_| probes >= 1.0);
    let reason = format!(
        "{} is poor on these keys: it gives more false positives than an ideal hash",
        common.hash.name
    );
    Some(
        row.theory(model.rate())
            .band(band.map(|band| band.per(probes)))
            .on_failure(Cause::PoorHash, reason)
            .upper_bound_if_zero(probes as u64),
    )
}

fn add_real_servers(report: &mut Report, results: &Results<'_>) {
    let samples = &results.server_samples;
    for table in samples.iter().flat_map(|sample| &sample.dropped_tables) {
        report.warnings.push(format!("dropped the table `{table}`, which a killed run had left"));
    }
    let counted = samples.iter().map(|sample| sample.server_queries as f64).reduce(|a, b| a + b);
    let row = SERVER_QUERIES.row(counted);
    report.add(match results.total(results.last(), |counts| counts.queries) {
        Some(sent) => row.exactly(sent, "the database counted other queries than were sent"),
        None => row,
    });
    report.add(REDIS_EVICTIONS.row(max_of(samples, |sample| sample.evictions as f64)));

    let latency = samples.iter().map(|sample| sample.latency.clone()).reduce(|all, one| all + one);
    for quantile in QUANTILES {
        let time = latency.as_ref().map(|latency| latency.value_at_quantile(quantile) as f64);
        report.add(LATENCY.row(time).at(quantile));
    }
}
