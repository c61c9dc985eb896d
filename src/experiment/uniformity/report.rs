//! Bucket loads against an ideal hash's.

use super::{Sample, Uniformity};
use crate::experiment::Report;
use crate::experiment::report::{max_of, mean_of, trials_note};
use crate::experiment::spread::{Spread, add_histogram};
use crate::experiment::traffic::{HOT_KEY, REQUEST_PEAK_TO_MEAN};
use crate::record::{
    Axis, Cause, Figure, Finding, Harm, Mark, Metric, Point, Row, Scale, Unit, Verdict,
};
use crate::text;
use crate::theory::Risk;
use crate::theory::law::Law;
use crate::theory::occupancy::Occupancy;

static KEYS: Metric = Metric::new("keys", Unit::Keys, Harm::Neither, "Distinct keys hashed");
static CHI_SQUARE: Metric = Metric::new(
    "chi_square",
    Unit::Count,
    Harm::High,
    "Squared distances of the loads from their mean, over that mean. Mean of trials",
)
.plotted("Chi-square of the bucket loads");
static MAX_LOAD: Metric = Metric::new(
    "max_load",
    Unit::Keys,
    Harm::High,
    "Keys in the fullest bucket. Largest of trials",
)
.plotted("Keys in the fullest bucket");
static EMPTY_BUCKETS: Metric =
    Metric::new("empty_buckets", Unit::Buckets, Harm::High, "Buckets with no key. Mean of trials");
static LOAD: Metric = Metric::new(
    "load",
    Unit::Keys,
    Harm::Both,
    "[bucket] Keys in each of up to 1,024 buckets, or else in the 32 fullest. First trial",
);
static LOAD_HISTOGRAM: Metric = Metric::new(
    "load_histogram",
    Unit::Buckets,
    Harm::Both,
    "[load] Buckets with each load, in up to 32 bars; the end bars take all beyond them. Mean of trials",
);

pub(super) static METRICS: &[&Metric] = &[
    &KEYS,
    &CHI_SQUARE,
    &MAX_LOAD,
    &EMPTY_BUCKETS,
    &LOAD,
    &LOAD_HISTOGRAM,
    &REQUEST_PEAK_TO_MEAN,
    &HOT_KEY,
];

pub(super) fn build(study: &Uniformity, samples: &[Sample], risk: Risk) -> Report {
    let Uniformity { subject, buckets, .. } = study;
    let spreads: Vec<&Spread> = samples.iter().map(|sample| &sample.spread).collect();
    let occupancy = spreads
        .first()
        .map_or(Occupancy { keys: subject.n, buckets: *buckets }, |spread| spread.occupancy);
    let trials = subject.trials_in(samples);
    let mut report = Report::default();

    let keys = KEYS.reading(mean_of(&spreads, |spread| spread.occupancy.keys as f64));
    report.add(keys.theory(samples.is_empty().then_some(subject.n as f64)));

    let bias = occupancy.modulo_bias(subject.hash.width);
    let band = occupancy.chi_square_band(trials, risk).map(|band| band.map(|edge| edge + bias));
    let needed = occupancy.keys_to_catch_a_stuck_bit(trials, risk);
    let doubt = format!(
        "it takes {} to catch a hash that skips half the buckets",
        text::counted(needed, "key")
    );
    let chi_square = CHI_SQUARE
        .reading(mean_of(&spreads, |spread| spread.chi_square()))
        .theory(occupancy.chi_square_mean() + bias)
        .band(band)
        .fault(Cause::PoorHash, "the loads are more uneven than chance allows")
        .doubt((occupancy.keys < needed).then_some(doubt))
        .note(if band.is_some() {
            trials_note("mean", trials)
        } else {
            "no band is known for so few keys".into()
        });
    let chi_square = report.add(chi_square).clone();

    let max_load = MAX_LOAD
        .reading(max_of(&spreads, |spread| spread.max_load()))
        .theory(occupancy.max_load_mean(trials))
        .band(occupancy.max_load_band(trials, risk))
        .fault(Cause::PoorHash, "the fullest bucket holds more than chance allows")
        .note(trials_note("largest", trials));
    let max_load = report.add(max_load).clone();

    report.add(
        EMPTY_BUCKETS
            .reading(mean_of(&spreads, |spread| spread.empty_buckets()))
            .theory(occupancy.empty_mean())
            .band(occupancy.empty_band(trials, risk))
            .fault(Cause::PoorHash, "more buckets stay empty than chance allows")
            .note(trials_note("mean", trials)),
    );
    add_loads(&mut report, occupancy, samples.first(), risk);
    add_histogram(&mut report, &LOAD_HISTOGRAM, occupancy, (&spreads, trials), risk);

    let axis = |label, unit| Axis::new(label, unit, Scale::Linear);
    let (histogram, loads) = (report.points(&LOAD_HISTOGRAM), report.points(&LOAD));
    let (load_axis, count_axis) =
        (axis("keys in a bucket", Unit::Keys), axis("buckets", Unit::Buckets));
    let bucket_axis = || axis("bucket", Unit::Count);
    report.figures = vec![
        Figure::new("Histogram of bucket loads", Mark::Histogram, load_axis, count_axis, histogram),
        Figure::new(
            "Keys in each bucket",
            Mark::Points,
            bucket_axis(),
            axis("keys", Unit::Keys),
            loads,
        ),
    ];
    let finding = conclude(study, &report, &chi_square, &max_load);
    report.findings.push(finding);

    if let Some(traffic) = &study.traffic {
        let measured: Vec<_> =
            samples.iter().filter_map(|sample| sample.traffic.as_ref()).collect();
        traffic.report(
            &mut report,
            subject,
            &measured,
            1.0 / *buckets as f64,
            ("bucket", &|bucket| bucket.to_string()),
        );
        if let Some(by_bucket) =
            measured.first().map(|sample| &sample.by_bin).filter(|bins| !bins.is_empty())
        {
            let point = |(bucket, &requests): (u32, _)| Point {
                x: bucket.into(),
                measured: Some(requests),
                ..Point::default()
            };
            let (y, points) = (
                Axis::new("requests", Unit::Requests, Scale::Auto),
                (0..).zip(by_bucket).map(point).collect(),
            );
            let figure =
                Figure::new("Requests to each bucket", Mark::Points, bucket_axis(), y, points);
            report
                .figures
                .push(figure.guide("fair share", mean_of(by_bucket, |&requests| requests)));
        }
    }
    report
}

fn add_loads(report: &mut Report, occupancy: Occupancy, first: Option<&Sample>, risk: Risk) {
    let band = occupancy.load().band(risk.split(occupancy.buckets));
    let loads: Vec<(u64, Option<f64>)> = match first {
        Some(sample) => {
            sample.loads.iter().map(|&(bucket, load)| (bucket, Some(load as f64))).collect()
        }
        None => {
            (0..occupancy.buckets.min(super::MOST_LOAD_ROWS)).map(|bucket| (bucket, None)).collect()
        }
    };
    for (bucket, load) in loads {
        let reading =
            LOAD.reading(load).at(bucket as f64).theory(occupancy.load().mean()).band(band);
        report.add(reading.fault(Cause::PoorHash, "chance would not give a bucket this load"));
    }
}

fn conclude(study: &Uniformity, report: &Report, chi_square: &Row, max_load: &Row) -> Finding {
    let (hash, buckets) = (study.subject.hash.name, text::count(study.buckets));
    let keys = text::counted(study.subject.n, "key");
    let shown = |value: Option<f64>| value.map_or("?".into(), text::number);
    let (fullest, allowed) = (shown(max_load.measured), shown(max_load.high));
    let mean = text::number(study.subject.n as f64 / study.buckets as f64);
    let loads = format!(
        "the fullest holds {fullest} against a mean of {mean}, and chance allows {allowed}"
    );
    let (cause, sentence) = if max_load.measured.is_none() {
        (
            None,
            format!(
                "An ideal hash puts {mean} of {keys} in the average bucket, and at most {allowed} in the fullest."
            ),
        )
    } else if report.has(Verdict::Fail) {
        let times = (chi_square.measured.unwrap_or(0.0) / (study.buckets - 1) as f64).sqrt();
        let spread =
            format!("the loads stray {}× as far as by chance", text::significant(times, 3));
        (
            Some(Cause::PoorHash),
            format!(
                "{hash} spreads these {keys} unevenly over {buckets} buckets: {spread}; {loads}."
            ),
        )
    } else if chi_square.verdict == Verdict::Better {
        let warning = "It follows a pattern in the keys, so other keys may fare worse";
        (
            Some(Cause::TooEven),
            format!("{hash} spreads these {keys} more evenly than chance would. {warning}."),
        )
    } else if chi_square.verdict == Verdict::Inconclusive {
        (
            Some(Cause::TooFewSamples),
            format!("With {keys} there is no telling: {}.", chi_square.note),
        )
    } else {
        (
            None,
            format!("{hash} spreads these {keys} over {buckets} buckets as chance would: {loads}."),
        )
    };
    let measured =
        chi_square.measured.map_or(String::new(), |value| format!(" = {}", text::number(value)));
    let formula = format!(
        "χ² = Σ(load − n/B)² / (n/B){measured}; an ideal hash averages B − 1 = {}",
        text::count(study.buckets - 1)
    );

    let mut hot: Vec<&Row> = report.rows_of(&LOAD).filter(|row| row.measured > row.high).collect();
    hot.sort_by(|a, b| b.measured.unwrap_or(0.0).total_cmp(&a.measured.unwrap_or(0.0)));
    let example = |row: &&Row| format!("bucket {}: {} keys", shown(row.x), shown(row.measured));
    Finding {
        examples: hot.iter().take(3).map(example).collect(),
        ..Finding::new(cause, sentence, formula)
    }
}
