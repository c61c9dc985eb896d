//! The most frequent keys, and the partitions against chance.

use std::collections::HashMap;

use super::measure::Sample;
use super::{Frequency, Input};
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::keys::TrialSeed;
use crate::record::{
    Axis, BaselineRule, Cause, Figure, Finding, Harm, Mark, Metric, Point, Scale, Unit, Verdict,
};
use crate::record::{Note, Statistic};
use crate::text;
use crate::theory::distribution::{Binomial, Distribution};
use crate::theory::occupancy::Occupancy;
use crate::theory::{Alpha, Band};

static TOP_COUNT: Metric = Metric::new(
    "top_count",
    Unit::Requests,
    Harm::Both,
    "[key] The most frequent keys, in order, with their exact counts. A tie goes to the bytewise smaller key. First trial",
);
static COUNTED: Metric = Metric::new(
    "counted",
    Unit::Requests,
    Harm::Both,
    "The sum of all counts, which must be all that was read",
);
static DISTINCT_KEYS: Metric =
    Metric::new("distinct_keys", Unit::Keys, Harm::Both, "Distinct keys. Mean of trials");
static PARTITIONS: Metric = Metric::new(
    "partitions",
    Unit::Count,
    Harm::Neither,
    "Partitions on disk: enough for two to be counted at once, and from 64 to 1,024",
);
static PARTITION_SIZE: Metric = Metric::new(
    "partition_size",
    Unit::Keys,
    Harm::Both,
    "[partition] Its distinct keys. First trial",
);
static LARGEST_PARTITION: Metric = Metric::new(
    "largest_partition",
    Unit::Keys,
    Harm::High,
    "Distinct keys in the fullest partition. Largest of trials",
)
.plotted("Distinct keys in the fullest partition")
.baseline_rule(BaselineRule::OverTheory);
static SPLITS: Metric = Metric::new(
    "splits",
    Unit::Count,
    Harm::High,
    "Partitions that did not fit the budget, and were split again",
);
static PEAK_MEMORY: Metric = Metric::new(
    "peak_memory",
    Unit::Bytes,
    Harm::High,
    "The most that buffers and tables held at once, by their own count. It must be within the budget",
)
.plotted("Peak memory");
static SPILLED: Metric =
    Metric::new("spilled", Unit::Bytes, Harm::High, "Written to disk by the first split");

pub(super) static METRICS: &[&Metric] = &[
    &TOP_COUNT,
    &COUNTED,
    &DISTINCT_KEYS,
    &PARTITIONS,
    &PARTITION_SIZE,
    &LARGEST_PARTITION,
    &SPLITS,
    &PEAK_MEMORY,
    &SPILLED,
];

/// Beyond this many of Zipf's ranks, a winner's expected count is not looked up.
const RANKS_LOOKED_UP: u64 = 1000;

pub(super) fn build(study: &Frequency, samples: &[Sample], alpha: Alpha) -> Report {
    let mut report = Report::default();
    add_top(&mut report, study, samples.first(), alpha);
    let counted = |sample: &Sample| {
        sample.partitions.iter().map(|one| one.occurrences).fold(0, u64::saturating_add)
    };
    let worst = samples.iter().max_by_key(|sample| counted(sample).abs_diff(sample.read));
    let read = worst.map(|sample| sample.read).or(study.distinct(alpha).map(|_| study.records()));
    let reading = COUNTED.reading(worst.map(|sample| counted(sample) as f64));
    report.add(match read {
        Some(read) => reading.exactly(read as f64, "some keys were lost or counted twice"),
        None => reading,
    });
    let trials = study.common.trials_in(samples);
    let reading = DISTINCT_KEYS.reading(mean_of(samples, |sample| distinct(sample) as f64));
    report.add(match study.distinct(alpha) {
        None => reading,
        Some((keys, None)) => reading.exactly(keys, "each generated key must be counted once"),
        Some((mean, band)) => reading
            .theory(mean)
            .band(band)
            .on_failure(Cause::BrokenInvariant, "the draws do not give this many keys")
            .note(Note::Trials(Statistic::Mean, trials)),
    });

    let first_by_budget = report.rows.len();
    add_partitions(&mut report, study, samples, alpha);
    let first_by_threads = report.rows.len();
    report.add(SPLITS.reading(max_of(samples, |sample| {
        sample.partitions.iter().map(|one| one.splits).sum::<u64>() as f64
    })));
    let peak = PEAK_MEMORY.reading(max_of(samples, |sample| sample.peak_memory as f64));
    report.add(
        peak.within(Band { low: 0.0, high: study.budget as f64 }, "the count went over its budget"),
    );
    report.add(SPILLED.reading(max_of(samples, |sample| sample.spilled as f64)));
    report.rows[if study.is_lowered { first_by_budget } else { first_by_threads }..]
        .iter_mut()
        .for_each(|row| row.reproducible = false);

    report.figures = figures(study, &report, samples.first());
    report.findings = conclude(study, &report, samples.first());
    report
}

fn distinct(sample: &Sample) -> u64 {
    sample.partitions.iter().map(|partition| partition.distinct).sum()
}

fn add_top(report: &mut Report, study: &Frequency, first: Option<&Sample>, alpha: Alpha) {
    let common = &study.common;
    let keys = common.keys.for_trial(TrialSeed::new(common.seed, 0));
    let zipf = if let Input::Generated(zipf) = study.input { zipf } else { None };
    let hottest = zipf.map_or(0, |zipf| zipf.keys.min(RANKS_LOOKED_UP));
    let ranks: HashMap<Vec<u8>, u64> = (0..hottest).map(|rank| (keys.key(rank), rank)).collect();
    let top: Vec<(Vec<u8>, Option<f64>)> = match first {
        Some(sample) => {
            sample.top.iter().map(|(key, count)| (key.clone(), Some(*count as f64))).collect()
        }
        None => (0..hottest).take(study.top).map(|rank| (keys.key(rank), None)).collect(),
    };
    if top.is_empty() {
        report.add(TOP_COUNT.reading(None));
    }
    for (key, count) in top {
        let distribution = zipf.zip(ranks.get(&key)).map(|(zipf, &rank)| Binomial {
            draws: zipf.requests,
            chance: zipf.share(rank).min(1.0),
        });
        let reading = TOP_COUNT
            .reading(count)
            .labelled(common.shown(&key))
            .theory(distribution.map(Binomial::mean));
        let reading = reading
            .band(distribution.map(|distribution| distribution.band(alpha.bonferroni(hottest))));
        report.add(
            reading.on_failure(Cause::BrokenInvariant, "the draws do not give this key this count"),
        );
    }
}

fn add_partitions(report: &mut Report, study: &Frequency, samples: &[Sample], alpha: Alpha) {
    let (first, trials) = (samples.first(), study.common.trials_in(samples));
    report.add(PARTITIONS.size(study.partitions as f64, first.is_some()));
    // While the count goes on, those counted so far stand for the rest.
    let seen = mean_of(samples, |sample| {
        distinct(sample) as f64 * study.partitions as f64 / sample.partitions.len() as f64
    });
    let keys = seen.or(study.distinct(alpha).map(|distinct| distinct.0));
    let distribution = |keys: f64| {
        Occupancy::new(keys.round() as u64, study.partitions).of_width(study.common.hash.width)
    };
    let why = format!(
        "{} splits these keys more unevenly than chance allows; the counts are exact all the same",
        study.common.hash.name
    );

    let own = first
        .filter(|sample| sample.partitions.len() as u64 == study.partitions)
        .map(|sample| distinct(sample) as f64);
    let load = own
        .or(keys)
        .map(|keys| Binomial { draws: keys.round() as u64, chance: 1.0 / study.partitions as f64 });
    let band = load.map(|load| load.band(alpha.bonferroni(study.partitions)));
    for partition in 0..study.partitions as usize {
        let size = first
            .and_then(|sample| sample.partitions.get(partition))
            .map(|counted| counted.distinct as f64);
        let reading =
            PARTITION_SIZE.reading(size).at(partition as f64).theory(load.map(Binomial::mean));
        report.add(reading.band_or_later(band).on_failure(Cause::PoorHash, &why));
    }
    let largest = |sample: &Sample| {
        sample.partitions.iter().map(|counted| counted.distinct).max().unwrap_or(0) as f64
    };
    let most = max_of(samples, |sample| distinct(sample) as f64).or(keys).map(distribution);
    report.add(
        LARGEST_PARTITION
            .reading(max_of(samples, largest))
            .theory(keys.map(|keys| distribution(keys).max_load_mean(trials)))
            .band_or_later(most.map(|distribution| distribution.max_load_band(trials, alpha)))
            .on_failure(Cause::PoorHash, why)
            .note(Note::Trials(Statistic::Largest, trials)),
    );
}

fn figures(study: &Frequency, report: &Report, first: Option<&Sample>) -> Vec<Figure> {
    let axis = |label, unit| Axis::new(label, unit, Scale::Linear);
    let sizes = report.points(&PARTITION_SIZE);
    let held = |step: u64| {
        let bytes = first.and_then(|sample| sample.memory.get(step as usize));
        Point { x: step as f64, measured: bytes.map(|&bytes| bytes as f64), ..Point::default() }
    };
    let (done, bytes) = (axis("partitions counted", Unit::Count), axis("held", Unit::Bytes));
    let memory = Figure::new(
        "Memory against the budget",
        Mark::Curve,
        done,
        bytes,
        (0..=study.partitions).map(held).collect(),
    );
    let names = Scale::Names(report.rows_of(&TOP_COUNT).map(|row| row.label.clone()).collect());
    let (key, count) =
        (Axis::new("key", Unit::Count, names), Axis::new("count", Unit::Requests, Scale::Auto));
    vec![
        Figure::new(
            "Distinct keys in each partition",
            Mark::Points,
            axis("partition", Unit::Count),
            axis("keys", Unit::Keys),
            sizes,
        ),
        Figure::new("The most frequent keys", Mark::Points, key, count, report.points(&TOP_COUNT)),
        memory.guide("budget", Some(study.budget as f64)),
    ]
}

fn conclude(study: &Frequency, report: &Report, first: Option<&Sample>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some((sample, (key, count))) =
        first.and_then(|sample| Some((sample, sample.top.first()?)))
    {
        let fullest = (0..sample.partitions.len())
            .max_by_key(|&partition| sample.partitions[partition].occurrences);
        let (own, fullest) =
            (study.common.hash.one(key) % study.partitions, fullest.unwrap_or(0) as u64);
        let place = match own == fullest {
            true => "which is also the largest".into(),
            false => format!(
                "and the largest is {fullest}: that is why every partition's winners are compared"
            ),
        };
        let keys = text::counted(distinct(sample), "distinct key");
        let sentence = match count {
            1 if sample.read > 1 => format!(
                "None of the {keys} occurs twice. Repeats come from `keys.zipf`, or from a key file."
            ),
            _ => format!(
                "The most frequent of {keys} is `{}`, with {} of {}. It lies in partition {own}, {place}.",
                text::excerpt(&study.common.shown(key)),
                text::count(*count),
                text::count(sample.read)
            ),
        };
        findings.push(Finding::new(None, sentence, String::new()));
    }
    let failure = report.rows.iter().find(|row| row.verdict == Verdict::Fail);
    let mut sentence = format!(
        "{} partitions are counted in a budget of {}",
        study.partitions,
        text::bytes(study.budget)
    );
    sentence.extend(first.map(|sample| {
        format!(", of which buffers and tables took {}", text::bytes(sample.peak_memory))
    }));
    sentence.extend(
        study
            .fewest_partitions
            .map(|fewest| format!("; counted one at a time, {} would do", text::count(fewest))),
    );
    sentence.extend(failure.map(|row| format!(". It fails: {}", row.note)));
    let formula = "a partition's distinct keys are Binomial(D, 1/P); each takes 30 bytes, and its own if it has over 15";
    let cause = failure.and_then(|row| row.cause);
    findings.push(Finding { cause, ..Finding::new(None, sentence + ".", formula.into()) });
    findings
}
