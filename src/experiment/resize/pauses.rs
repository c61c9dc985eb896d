//! The operations as they were timed, and the pauses to expect at full size.

use super::measure::Outcome;
use super::metrics::{
    FULL_SCALE_PAUSE, GET_MAX, INSERT_MAX, INSERT_MAX_RAW, INSERT_MEAN, INSERT_P50, INSERT_P99,
    INSERT_P9999, LATENCY, NOISE_FLOOR, NOISE_FLOOR_RAW, PAUSE, REMOVE_MAX, TIMER_COST, UPDATE_MAX,
};
use super::times::Timed;
use super::{Resize, Workload};
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::record::{Axis, Figure, Mark, Point, Scale, Unit};

pub(super) fn add(report: &mut Report, study: &Resize, outcomes: &[&Outcome], pauses: &[f64]) {
    let tail = add_latency(report, study, outcomes);
    add_pauses(report, study, pauses);
    let time_axis = |label| Axis::new(label, Unit::Ns, Scale::Log);
    let held = Axis::new("keys held", Unit::Keys, Scale::Log);
    let rarity = Axis::new("one insert in this many", Unit::Count, Scale::Log);
    let timeline = report.points(&PAUSE);
    report.figures.push(Figure::new(
        "Slowest insert after each resize starts",
        Mark::Curve,
        held,
        time_axis("pause"),
        timeline,
    ));
    report.figures.push(Figure::new(
        "The tail of insert times",
        Mark::Curve,
        rarity,
        time_axis("takes at least"),
        tail,
    ));
}

/// Returns the points of the tail, by how rare each time is.
fn add_latency(report: &mut Report, study: &Resize, outcomes: &[&Outcome]) -> Vec<Point> {
    let inserts: Vec<&Timed> = outcomes.iter().map(|outcome| &outcome.operations[0]).collect();
    let latency = inserts.iter().map(|timed| timed.latency.clone()).reduce(|all, one| all + one);
    let slowest = max_of(&inserts, |timed| timed.slowest);
    // The histogram rounds up to three digits, which could put a quantile above the maximum.
    let at = |quantile| Some((latency.as_ref()?.value_at_quantile(quantile) as f64).min(slowest?));
    report.add(INSERT_MEAN.reading(mean_of(&inserts, |timed| timed.mean)));
    for (metric, quantile) in [(&INSERT_P50, 0.5), (&INSERT_P99, 0.99), (&INSERT_P9999, 0.9999)] {
        report.add(metric.reading(at(quantile)));
    }
    let method = match study.repeats {
        _ if !study.repeats_alike() => {
            "noise is not removed: the thread strikes other operations in each repeat, so a minimum would hide real pauses".into()
        }
        1 => "one repeat, so noise is not removed".into(),
        repeats => format!("each operation's shortest of {repeats} repeats"),
    };
    report.add(INSERT_MAX.reading(slowest).note(method.clone()));
    report.add(INSERT_MAX_RAW.reading(max_of(&inserts, |timed| timed.slowest_raw)));
    if study.workload == Workload::Mixed {
        for (kind, metric) in (1..).zip([&GET_MAX, &UPDATE_MAX, &REMOVE_MAX]) {
            report.add(
                metric
                    .reading(max_of(outcomes, |outcome| outcome.operations[kind].slowest))
                    .note(method.clone()),
            );
        }
    }
    report.add(
        TIMER_COST.reading(mean_of(outcomes, |outcome| {
            outcome.empty.latency.value_at_quantile(0.5) as f64
        })),
    );
    report.add(NOISE_FLOOR.reading(max_of(outcomes, |outcome| outcome.empty.slowest)));
    report.add(NOISE_FLOOR_RAW.reading(max_of(outcomes, |outcome| outcome.empty.slowest_raw)));

    let count = latency.as_ref().map_or(study.common.n * study.common.trials, |all| all.len());
    let rarities = (0..19).flat_map(|power| [2, 5, 10].map(|step| step * 10u64.pow(power)));
    let quantiles = rarities
        .take_while(|&rarity| rarity < count)
        .map(|rarity| (rarity, (rarity - 1) as f64 / rarity as f64));
    let point = |(rarity, quantile)| {
        Point::from_row(report.add(LATENCY.reading(at(quantile)).at(quantile)), rarity as f64)
    };
    quantiles.chain([(count, 1.0)]).map(point).collect()
}

/// The pause with `held` keys, from the `earlier` ones at `points`, and how it was found.
fn fitted(
    study: &Resize,
    points: &[u64],
    earlier: &[f64],
    held: u64,
) -> Option<(f64, &'static str)> {
    let last = earlier.len().checked_sub(1)?;
    Some(if study.kind.stops_the_world() {
        let fixed = earlier.iter().copied().fold(f64::INFINITY, f64::min);
        let per_entry = (earlier[last] - fixed) / points[last].max(1) as f64;
        (
            (fixed + per_entry * held as f64).round(),
            "theory is the cost for each entry at the last resize measured before it",
        )
    } else {
        let mut recent = earlier[earlier.len().saturating_sub(5)..].to_vec();
        recent.sort_by(f64::total_cmp);
        (
            recent[recent.len() / 2],
            "theory is the median of the five pauses measured before it: it should not grow",
        )
    })
}

fn add_pauses(report: &mut Report, study: &Resize, pauses: &[f64]) {
    let (points, scaled) =
        (Resize::pause_points(&study.full), Resize::pause_points(&study.schedule).len());
    let is_whole = pauses.len() == scaled;
    let mut longest = None;
    for (index, &held) in points.iter().enumerate() {
        let earlier = pauses.get(..index).or(is_whole.then_some(pauses));
        let fit = earlier.and_then(|earlier| fitted(study, &points, earlier, held));
        let reading = PAUSE.reading(pauses.get(index).copied()).at(held as f64);
        report.add(reading.theory(fit.map(|fit| fit.0)).note(fit.map_or("", |fit| fit.1)));
        longest = fit;
    }
    if points.len() > scaled {
        let note = longest.map_or("it takes a measured run with a resize", |fit| fit.1);
        report.add(
            FULL_SCALE_PAUSE
                .reading(None)
                .theory_at_most(None)
                .theory(longest.map(|fit| fit.0))
                .note(note),
        );
    }
}
