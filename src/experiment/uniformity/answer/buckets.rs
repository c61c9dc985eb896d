//! A bucket is hot: is it the hash, the keys or luck? Only the buckets' rows decide.

use crate::experiment::common::{Report, mean_of};
use crate::experiment::uniformity::metrics::{
    BUCKET_METRICS, CHI_SQUARE, LOAD, MAX_LOAD, MODULO_BIAS,
};
use crate::experiment::uniformity::results::Results;
use crate::record::{Cause, Finding, Metric, Row, Verdict};
use crate::text;
use crate::theory::occupancy::Occupancy;

const NAMED_BUCKETS: usize = 3;

fn row<'a>(report: &'a Report, metric: &Metric) -> &'a Row {
    report.row(metric).expect("every report has the buckets' rows")
}

fn number(value: Option<f64>) -> String {
    value.map_or("?".into(), text::number)
}

pub(super) fn finding(report: &Report, results: &Results<'_>) -> Finding {
    let cause = diagnose(report, results);
    let chi_square = row(report, &CHI_SQUARE);
    let measured =
        chi_square.measured.map_or(String::new(), |value| format!(" = {}", text::number(value)));
    let formula = format!(
        "χ² = Σ(load − mean)² / mean{measured}; an ideal hash averages {}",
        number(chi_square.theory)
    );
    let examples = match results.traffic.first() {
        Some(traffic) if cause == Some(Cause::SkewedKeys) => {
            let share = text::percent(traffic.peak_to_mean / results.setup.buckets as f64);
            vec![format!("bucket {}: {share} of the requests", traffic.busiest)]
        }
        _ => fullest_buckets(report),
    };
    Finding { examples, ..Finding::new(cause, explain(cause, report, results), formula) }
}

fn first_failure(report: &Report) -> Option<&Row> {
    report.failure_among(BUCKET_METRICS)
}

fn diagnose(report: &Report, results: &Results<'_>) -> Option<Cause> {
    let &Results { setup, alpha, .. } = results;
    let max_load = row(report, &MAX_LOAD);
    let fullest = max_load.measured?;
    if let Some(failure) = first_failure(report) {
        return failure.cause;
    }

    let mean_load = setup.common.n as f64 / setup.buckets as f64;
    let noise =
        setup.traffic.as_ref().map_or(0.0, |traffic| traffic.sampling_noise(setup.buckets, alpha));
    if request_peak(results)
        .is_some_and(|peak| peak > max_load.high.unwrap_or_default() / mean_load + noise)
    {
        return Some(Cause::SkewedKeys);
    }
    let without_bias = Occupancy::new(setup.common.n, setup.buckets);
    if fullest > without_bias.max_load_band(setup.common.trials, alpha).high {
        return Some(Cause::NarrowHash);
    }
    match row(report, &CHI_SQUARE).verdict {
        Verdict::Inconclusive => Some(Cause::TooFewSamples),
        Verdict::Better => Some(Cause::TooEven),
        _ => None,
    }
}

fn request_peak(results: &Results<'_>) -> Option<f64> {
    mean_of(&results.traffic, |traffic| traffic.peak_to_mean)
}

fn explain(cause: Option<Cause>, report: &Report, results: &Results<'_>) -> String {
    let common = &results.setup.common;
    let chi_square = row(report, &CHI_SQUARE);
    let max_load = row(report, &MAX_LOAD);
    let hash = common.hash.name;
    let keys = text::counted(common.n, "key");
    let buckets = text::count(results.setup.buckets);
    let mean = text::number(common.n as f64 / results.setup.buckets as f64);
    let allowed = number(max_load.high);
    let Some(fullest) = max_load.measured.map(text::number) else {
        return format!(
            "An ideal hash puts {mean} of {keys} in the average bucket, and at most {allowed} in the fullest."
        );
    };
    let loads = format!(
        "the fullest holds {fullest} against a mean of {mean}, and chance allows {allowed}"
    );
    if let Some(failure) = first_failure(report).filter(|row| row.cause != Some(Cause::PoorHash)) {
        let opening = if cause == Some(Cause::PreselectedKeys) {
            "The keys are the cause"
        } else {
            "The buckets are uneven"
        };
        return format!("{opening}: {}. Of {buckets} buckets {loads}.", failure.note);
    }
    match cause {
        Some(Cause::PoorHash) => {
            let excess =
                chi_square.measured.unwrap_or(0.0) / chi_square.theory.unwrap_or(1.0).max(1.0);
            let times = text::times(excess.sqrt());
            format!(
                "The hash is the cause: {hash} spreads these {keys} over {buckets} buckets {times} as unevenly as chance would; {loads}."
            )
        }
        Some(Cause::SkewedKeys) => format!(
            "Hot keys are the cause: {hash} spreads the distinct ones as well as chance would, but a few are so hot that \
             the busiest bucket takes {} its share of the requests.",
            text::times(request_peak(results).unwrap_or_default())
        ),
        Some(Cause::NarrowHash) => format!(
            "The hash is too narrow: {} bits do not divide evenly among {buckets} buckets, so some get {} more keys than others.",
            common.hash.width,
            row(report, &MODULO_BIAS).theory.map_or("far".into(), text::percent)
        ),
        Some(Cause::TooFewSamples) => {
            format!("With {keys} the test has too little power: {}.", chi_square.note)
        }
        Some(Cause::TooEven) => format!(
            "More even than chance: {hash} follows a pattern in these {keys} and gains by it, so other keys may fare worse."
        ),
        _ => format!(
            "The hash is sound: {hash} spreads these {keys} over {buckets} buckets as chance would; {loads}."
        ),
    }
}

fn fullest_buckets(report: &Report) -> Vec<String> {
    let mut loads: Vec<(f64, f64)> =
        report.rows_of(&LOAD).filter_map(|row| row.x.zip(row.measured)).collect();
    loads.sort_by(|a, b| b.1.total_cmp(&a.1));
    let describe = |&(bucket, load): &(f64, f64)| {
        let noun = if load == 1.0 { "key" } else { "keys" };
        format!("bucket {}: {} {noun}", text::number(bucket), text::number(load))
    };
    loads.iter().take(NAMED_BUCKETS).map(describe).collect()
}
