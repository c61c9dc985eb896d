//! Resizes against their exact counts, chains against chance, and the pauses as they were timed.

use hdrhistogram::Histogram;

use super::measure::{Outcome, Sample};
use super::{Resize, TableKind};
use crate::experiment::Report;
use crate::experiment::report::{max_of, mean_of, trials_note};
use crate::experiment::spread::{Spread, add_histogram};
use crate::record::{
    Axis, Cause, Figure, Finding, Harm, Mark, Metric, Point, Scale, Unit, Verdict,
};
use crate::text;
use crate::theory::Risk;
use crate::theory::occupancy::Occupancy;

static RESIZES: Metric =
    Metric::new("resizes", Unit::Count, Harm::Both, "Times that the table grew. Exact");
static ENTRIES_MOVED: Metric =
    Metric::new("entries_moved", Unit::Entries, Harm::Both, "Entries moved by all resizes. Exact")
        .plotted("Entries moved");
static LOST_KEYS: Metric = Metric::new(
    "lost_keys",
    Unit::Keys,
    Harm::Both,
    "Keys not found with their value at the end. Must be 0",
);
static PROBES_HIT: Metric = Metric::new(
    "probes_hit",
    Unit::Entries,
    Harm::High,
    "Entries visited to find the average key. Mean of trials",
);
static LONGEST_CHAIN: Metric = Metric::new(
    "longest_chain",
    Unit::Entries,
    Harm::High,
    "Entries in the fullest bucket. Largest of trials",
);
static CHAIN_HISTOGRAM: Metric = Metric::new(
    "chain_histogram",
    Unit::Buckets,
    Harm::Both,
    "[length] Buckets with each length of chain. Mean of trials",
);
static INSERT_P50: Metric = Metric::new(
    "insert_p50",
    Unit::Ns,
    Harm::High,
    "The median insert, noise removed, over all trials",
);
static INSERT_P99: Metric =
    Metric::new("insert_p99", Unit::Ns, Harm::High, "The same at the 99th percentile");
static INSERT_P9999: Metric =
    Metric::new("insert_p9999", Unit::Ns, Harm::High, "The same at the 99.99th percentile");
static INSERT_MAX: Metric =
    Metric::new("insert_max", Unit::Ns, Harm::High, "The slowest insert, noise removed")
        .plotted("Slowest insert");
static INSERT_MAX_RAW: Metric = Metric::new(
    "insert_max_raw",
    Unit::Ns,
    Harm::High,
    "The slowest insert of any repeat, noise included",
);
static LATENCY: Metric = Metric::new(
    "latency",
    Unit::Ns,
    Harm::High,
    "[quantile] Insert times out to the maximum, noise removed",
);
static PAUSE: Metric = Metric::new(
    "pause",
    Unit::Ns,
    Harm::High,
    "[keys held] The slowest insert from each resize until the next. `theory` is fitted on the earlier ones. First trial",
);

pub(super) static METRICS: &[&Metric] = &[
    &RESIZES,
    &ENTRIES_MOVED,
    &LOST_KEYS,
    &PROBES_HIT,
    &LONGEST_CHAIN,
    &CHAIN_HISTOGRAM,
    &INSERT_P50,
    &INSERT_P99,
    &INSERT_P9999,
    &INSERT_MAX,
    &INSERT_MAX_RAW,
    &LATENCY,
    &PAUSE,
];

pub(super) fn build(study: &Resize, samples: &[Sample], risk: Risk) -> Report {
    let mut outcomes: Vec<&Outcome> =
        samples.iter().filter_map(|sample| sample.outcome.as_ref()).collect();
    // A table that was stopped early cannot be pooled with others, and is the news anyway.
    let collapsed = outcomes.iter().copied().find(|outcome| outcome.checked.lost_keys.is_none());
    if let Some(outcome) = collapsed {
        outcomes = vec![outcome];
    }
    let mut report = Report::default();
    add_counts(&mut report, study, if collapsed.is_some() { &[] } else { &outcomes });
    add_chains(&mut report, study, &outcomes, collapsed.is_some(), risk);
    let tail = add_latency(&mut report, study, &outcomes);
    add_pauses(&mut report, study, samples.first().map_or(&[], |sample| &sample.pauses));

    let time_axis = |label| Axis::new(label, Unit::Ns, Scale::Log);
    let (pauses, chains) = (report.points(&PAUSE), report.points(&CHAIN_HISTOGRAM));
    let held = Axis::new("keys held", Unit::Keys, Scale::Log);
    let rarity = Axis::new("one insert in this many", Unit::Count, Scale::Log);
    let length = Axis::new("entries in a chain", Unit::Entries, Scale::Linear);
    report.figures = vec![
        Figure::new(
            "Slowest insert after each resize starts",
            Mark::Curve,
            held,
            time_axis("pause"),
            pauses,
        ),
        Figure::new(
            "The tail of insert times",
            Mark::Curve,
            rarity,
            time_axis("takes at least"),
            tail,
        ),
        Figure::new(
            "Histogram of chain lengths",
            Mark::Histogram,
            length,
            Axis::new("buckets", Unit::Buckets, Scale::Linear),
            chains,
        ),
    ];
    report.findings = conclude(study, &report, collapsed.is_some());
    report
}

fn add_counts(report: &mut Report, study: &Resize, outcomes: &[&Outcome]) {
    type Count = fn(&Outcome) -> u64;
    let counts: [(&Metric, u64, Count, &str); 3] = [
        (
            &RESIZES,
            study.schedule.moved.len() as u64,
            |outcome| outcome.checked.work.resizes,
            "the table broke its growth policy",
        ),
        (
            &ENTRIES_MOVED,
            study.schedule.entries_moved(),
            |outcome| outcome.checked.work.entries_moved,
            "each resize must move each entry once",
        ),
        (
            &LOST_KEYS,
            0,
            |outcome| outcome.checked.lost_keys.unwrap_or(0),
            "the table has lost keys",
        ),
    ];
    for (metric, exact, count, broken) in counts {
        let worst =
            outcomes.iter().map(|outcome| count(outcome)).max_by_key(|count| count.abs_diff(exact));
        report.add(metric.reading(worst.map(|count| count as f64)).exactly(exact as f64, broken));
    }
}

fn add_chains(
    report: &mut Report,
    study: &Resize,
    outcomes: &[&Outcome],
    has_collapsed: bool,
    risk: Risk,
) {
    let spreads: Vec<&Spread> = outcomes.iter().map(|outcome| &outcome.checked.spread).collect();
    let planned = Occupancy { keys: study.subject.n, buckets: study.schedule.final_capacity };
    let occupancy = spreads.first().map_or(planned, |spread| spread.occupancy);
    let trials = study.subject.trials_in(outcomes);
    let hash = study.subject.hash.name;
    let (cause, why) = match has_collapsed {
        true => (
            Cause::CollapsedTable,
            format!(
                "{hash} piles these keys into so few chains that the run was stopped after {}",
                text::counted(occupancy.keys, "key")
            ),
        ),
        false => (
            Cause::PoorHash,
            format!("{hash} makes longer chains of these keys than chance allows"),
        ),
    };
    let cost = |chi_square| occupancy.chain_hit_cost(chi_square);
    report.add(
        PROBES_HIT
            .reading(mean_of(&spreads, |spread| spread.chi_square()).map(cost))
            .theory(cost(occupancy.chi_square_mean()))
            .band(occupancy.chi_square_band(trials, risk).map(|band| {
                band.map(|edge| cost(edge + occupancy.modulo_bias(study.subject.hash.width)))
            }))
            .fault(cause, &why)
            .note(trials_note("mean", trials)),
    );
    report.add(
        LONGEST_CHAIN
            .reading(max_of(&spreads, |spread| spread.max_load()))
            .theory(occupancy.max_load_mean(trials))
            .band(occupancy.max_load_band(trials, risk))
            .fault(cause, why)
            .note(trials_note("largest", trials)),
    );
    add_histogram(report, &CHAIN_HISTOGRAM, occupancy, (&spreads, trials), risk);
}

/// Returns the points of the tail, by how rare each time is.
fn add_latency(report: &mut Report, study: &Resize, outcomes: &[&Outcome]) -> Vec<Point> {
    let latency: Option<Histogram<u64>> =
        outcomes.iter().map(|outcome| outcome.latency.clone()).reduce(|all, one| all + one);
    let slowest = max_of(outcomes, |outcome| outcome.slowest);
    // The histogram rounds up to three digits, which could put a quantile above the maximum.
    let at = |quantile| Some((latency.as_ref()?.value_at_quantile(quantile) as f64).min(slowest?));
    for (metric, quantile) in [(&INSERT_P50, 0.5), (&INSERT_P99, 0.99), (&INSERT_P9999, 0.9999)] {
        report.add(metric.reading(at(quantile)));
    }
    let method = match study.repeats {
        1 => "one repeat, so noise is not removed".into(),
        repeats => format!("each insert's shortest of {repeats} repeats"),
    };
    report.add(INSERT_MAX.reading(slowest).note(method));
    report.add(INSERT_MAX_RAW.reading(max_of(outcomes, |outcome| outcome.slowest_raw)));

    let inserts = latency.as_ref().map_or(study.subject.n * study.subject.trials, Histogram::len);
    let rarities = (0..19).flat_map(|power| [2, 5, 10].map(|step| step * 10u64.pow(power)));
    let quantiles = rarities
        .take_while(|&rarity| rarity < inserts)
        .map(|rarity| (rarity, (rarity - 1) as f64 / rarity as f64));
    let point = |(rarity, quantile)| {
        Point::of(report.add(LATENCY.reading(at(quantile)).at(quantile)), rarity as f64)
    };
    quantiles.chain([(inserts, 1.0)]).map(point).collect()
}

fn add_pauses(report: &mut Report, study: &Resize, pauses: &[f64]) {
    let points = study.pause_points();
    for (index, &held) in points.iter().enumerate() {
        let earlier = pauses.get(..index).filter(|earlier| !earlier.is_empty());
        let fitted = earlier.map(|earlier| match study.table {
            TableKind::Chained => {
                let fixed = earlier.iter().copied().fold(f64::INFINITY, f64::min);
                let per_entry = (earlier[index - 1] - fixed) / points[index - 1].max(1) as f64;
                (
                    fixed + per_entry * held as f64,
                    "theory is the cost for each entry at the resize before",
                )
            }
            TableKind::Incremental => {
                let mut recent = earlier[index.saturating_sub(5)..].to_vec();
                recent.sort_by(f64::total_cmp);
                (
                    recent[recent.len() / 2],
                    "theory is the median of the five pauses before: it should not grow",
                )
            }
        });
        let reading = PAUSE.reading(pauses.get(index).copied()).at(held as f64);
        report.add(
            reading.theory(fitted.map(|fit| fit.0.round())).note(fitted.map_or("", |fit| fit.1)),
        );
    }
}

fn conclude(study: &Resize, report: &Report, has_collapsed: bool) -> Vec<Finding> {
    let Resize { policy, schedule, subject, .. } = study;
    let time =
        |metric| report.rows_of(metric).next().and_then(|row| row.measured).map(text::nanoseconds);
    let mut sentence = format!(
        "Growing to {} takes {}, which move {} entries.",
        text::counted(subject.n, "key"),
        text::counted(schedule.moved.len() as u64, "resize"),
        text::count(schedule.entries_moved())
    );
    if let [Some(slowest), Some(median), Some(rare)] =
        [&INSERT_MAX, &INSERT_P50, &INSERT_P9999].map(time)
    {
        sentence += &format!(
            " The slowest insert took {slowest}; the median took {median}, and p99.99 {rare}."
        );
    }
    let formula = format!(
        "moved = Σ floor({} × c) over capacities c = {}, … growing by {} = {}, or {} a key",
        policy.max_load,
        policy.capacity,
        policy.growth,
        text::count(schedule.entries_moved()),
        text::significant(schedule.entries_moved() as f64 / subject.n as f64, 3)
    );
    let failure = report.rows.iter().find(|row| row.verdict == Verdict::Fail);
    let failure = failure.map(|row| Finding {
        cause: row.cause.clone(),
        ..Finding::new(None, format!("{}.", row.note), String::new())
    });
    failure
        .into_iter()
        .chain((!has_collapsed).then(|| Finding::new(None, sentence, formula)))
        .collect()
}
