//! A bucket is hot: is it the hash, the keys or luck? Only the buckets' rows decide.

use super::Uniformity;
use super::measure::Sample;
use super::metrics::{CHI_SQUARE, LOAD, MAX_LOAD, MODULO_BIAS};
use crate::experiment::Report;
use crate::experiment::common::report::mean_of;
use crate::experiment::common::traffic::TrafficSample;
use crate::record::{Cause, Finding, Metric, Row, Verdict};
use crate::text;
use crate::theory::Alpha;
use crate::theory::occupancy::Occupancy;

const NAMED_BUCKETS: usize = 3;

/// `report` holds the rows of the buckets, and no others yet.
pub(super) fn conclude(
    study: &Uniformity,
    report: &Report,
    samples: &[Sample],
    alpha: Alpha,
) -> Finding {
    let row = |metric: &Metric| report.rows_of(metric).next().expect("it was added");
    let (chi_square, max_load) = (row(&CHI_SQUARE), row(&MAX_LOAD));
    let (hash, buckets) = (study.common.hash, text::count(study.buckets));
    let (keys, mean) =
        (text::counted(study.common.n, "key"), study.common.n as f64 / study.buckets as f64);
    let shown = |value: Option<f64>| value.map_or("?".into(), text::number);
    let (fullest, allowed, name) = (shown(max_load.measured), shown(max_load.high), hash.name);
    let loads = format!(
        "the fullest holds {fullest} against a mean of {}, and chance allows {allowed}",
        text::number(mean)
    );

    let traffic: Vec<&TrafficSample> =
        samples.iter().filter_map(|sample| sample.traffic.as_ref()).collect();
    let noise = study.traffic.as_ref().map_or(0.0, |traffic| traffic.noise(study.buckets, alpha));
    let by_requests = mean_of(&traffic, |sample| sample.peak_to_mean);
    let skewed =
        by_requests.filter(|&peak| peak > max_load.high.unwrap_or_default() / mean + noise);
    let unbiased =
        Occupancy::new(study.common.n, study.buckets).max_load_band(study.common.trials, alpha);

    let (cause, sentence) = if max_load.measured.is_none() {
        let mean = text::number(mean);
        (
            None,
            format!(
                "An ideal hash puts {mean} of {keys} in the average bucket, and at most {allowed} in the fullest."
            ),
        )
    } else if report.has(Verdict::Fail) {
        let times =
            (chi_square.measured.unwrap_or(0.0) / chi_square.theory.unwrap_or(1.0).max(1.0)).sqrt();
        let times = text::significant(times, 3);
        (
            Some(Cause::PoorHash),
            format!(
                "It is the hash: {name} spreads these {keys} over {buckets} buckets {times}× as unevenly as chance would; {loads}."
            ),
        )
    } else if let Some(peak) = skewed {
        (
            Some(Cause::SkewedKeys),
            format!(
                "It is the keys: {name} spreads the distinct ones as well as chance would, but a few are so hot that \
             the busiest bucket takes {}× its share of the requests.",
                text::significant(peak, 3)
            ),
        )
    } else if max_load.measured > Some(unbiased.high) {
        (
            Some(Cause::NarrowHash),
            format!(
                "It is the hash, which is too narrow: {} bits do not divide evenly among {buckets} buckets, so some get {} more keys than others.",
                hash.width,
                row(&MODULO_BIAS).theory.map_or("far".into(), text::percent)
            ),
        )
    } else if chi_square.verdict == Verdict::Inconclusive {
        (
            Some(Cause::TooFewSamples),
            format!("With {keys} there is no telling: {}.", chi_square.note),
        )
    } else if chi_square.verdict == Verdict::Better {
        (
            Some(Cause::TooEven),
            format!(
                "It is luck, and good luck: {name} follows a pattern in these {keys} and spreads them more evenly than chance would, \
             so others may fare worse."
            ),
        )
    } else {
        (
            None,
            format!(
                "It is luck: {name} spreads these {keys} over {buckets} buckets as chance would; {loads}."
            ),
        )
    };
    let measured =
        chi_square.measured.map_or(String::new(), |value| format!(" = {}", text::number(value)));
    let formula = format!(
        "χ² = Σ(load − mean)² / mean{measured}; an ideal hash averages {}",
        shown(chi_square.theory)
    );

    let mut hot: Vec<&Row> = report.rows_of(&LOAD).filter(|row| row.measured.is_some()).collect();
    hot.sort_by(|a, b| b.measured.unwrap_or(0.0).total_cmp(&a.measured.unwrap_or(0.0)));
    let by_keys = hot
        .iter()
        .take(NAMED_BUCKETS)
        .map(|row| format!("bucket {}: {} keys", shown(row.x), shown(row.measured)));
    let examples = match traffic.first().filter(|_| cause == Some(Cause::SkewedKeys)) {
        Some(first) => vec![format!(
            "bucket {}: {} of the requests",
            first.busiest,
            text::percent(first.peak_to_mean / study.buckets as f64)
        )],
        None => by_keys.collect(),
    };
    Finding { examples, ..Finding::new(cause, sentence, formula) }
}
