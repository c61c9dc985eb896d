//! Resizes against their exact counts, and the whole run in words.

use super::measure::{COMPARISONS_ALLOWED, Outcome, Sample, TIMES_EXPECTED};
use super::metrics::{
    ENTRIES_MOVED, FULL_SCALE_MEMORY, FULL_SCALE_PAUSE, INSERT_MAX, INSERT_P50, INSERT_P9999,
    LOST_KEYS, MOVES_PER_KEY, PEAK_MEMORY, RESIZES,
};
use super::{Resize, TableKind, Workload, pauses, searches};
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::record::{Cause, Finding, Metric, Verdict};
use crate::text;
use crate::theory::Alpha;
use crate::theory::resize::Schedule;

pub(super) fn build(study: &Resize, samples: &[Sample], alpha: Alpha) -> Report {
    let mut outcomes: Vec<&Outcome> =
        samples.iter().filter_map(|sample| sample.outcome.as_ref()).collect();
    // A table that was stopped early cannot be pooled with others, and is the news anyway.
    let collapsed = outcomes.iter().copied().find(|outcome| outcome.lost_keys.is_none());
    if let Some(outcome) = collapsed {
        outcomes = vec![outcome];
    }
    let mut report = Report::default();
    add_counts(&mut report, study, if collapsed.is_some() { &[] } else { &outcomes }, collapsed);
    pauses::add(
        &mut report,
        study,
        &outcomes,
        samples.first().map_or(&[], |sample| &sample.pauses),
    );
    searches::add(&mut report, study, &outcomes, alpha);
    if !study.repeats_alike() || study.kind == TableKind::Std {
        report.rows.iter_mut().for_each(|row| row.reproducible = false);
    }
    let failure = report.rows.iter().find(|row| row.verdict == Verdict::Fail);
    report.findings.extend(failure.map(|row| Finding {
        cause: row.cause,
        ..Finding::new(None, format!("It fails: {}.", row.note), String::new())
    }));
    if collapsed.is_none() {
        let findings = conclude(study, &report);
        report.findings.extend(findings);
    }
    report
}

fn add_counts(
    report: &mut Report,
    study: &Resize,
    outcomes: &[&Outcome],
    collapsed: Option<&Outcome>,
) {
    let Resize { schedule, common, .. } = study;
    // Rust's map marks the slots of removed keys, and may rehash to be rid of the marks.
    let is_exact = study.kind != TableKind::Std || study.workload == Workload::Insert;
    let mut add = |metric: &Metric,
                   exact: &dyn Fn(Option<&Outcome>) -> u64,
                   count: fn(&Outcome) -> u64,
                   broken| {
        let worst = outcomes
            .iter()
            .copied()
            .max_by_key(|outcome| count(outcome).abs_diff(exact(Some(outcome))));
        let (reading, exact) =
            (metric.reading(worst.map(|outcome| count(outcome) as f64)), exact(worst) as f64);
        report.add(match is_exact {
            true => reading.exactly(exact, broken),
            false => reading.theory(exact).note("removes can make this map rehash early"),
        });
    };
    add(
        &RESIZES,
        &|_| schedule.moved.len() as u64,
        |outcome| outcome.work.resizes,
        "the table broke its growth policy",
    );
    let due = |outcome: Option<&Outcome>| {
        schedule.entries_moved() - outcome.map_or(0, |outcome| outcome.work.entries_spared)
    };
    add(
        &ENTRIES_MOVED,
        &due,
        |outcome| outcome.work.entries_moved,
        "each resize must move each entry once",
    );
    let moves = MOVES_PER_KEY
        .reading(mean_of(outcomes, |outcome| outcome.work.entries_moved as f64 / common.n as f64));
    report.add(moves.theory(schedule.entries_moved() as f64 / common.n as f64));

    report.add(match collapsed {
        None => {
            let lost = max_of(outcomes, |outcome| outcome.lost_keys.unwrap_or(0) as f64);
            LOST_KEYS.reading(lost).exactly(0.0, "the table has lost keys")
        }
        Some(outcome) => {
            let why = format!(
                "{} piles these keys into so few places that the run was stopped after {} of them, \
                 at the limit of {COMPARISONS_ALLOWED:e} comparisons and {TIMES_EXPECTED} times an ideal hash's",
                common.hash.name,
                text::count(outcome.held)
            );
            LOST_KEYS.reading(None).theory(0.0).failed(Cause::CollapsedTable, why)
        }
    });
    let peak = PEAK_MEMORY.reading(max_of(outcomes, |outcome| outcome.work.peak_bytes as f64));
    report.add(peak.theory(study.peak_memory(schedule) as f64));
    if common.n < common.full_n {
        report.add(
            FULL_SCALE_MEMORY
                .reading(None)
                .theory_at_most(None)
                .theory(study.peak_memory(&study.full) as f64),
        );
    }
}

fn conclude(study: &Resize, report: &Report) -> Vec<Finding> {
    let Resize { policy, schedule, common, full, .. } = study;
    let row = |metric| report.rows_of(metric).next();
    let growth = |schedule: &Schedule| {
        let (keys, memory) =
            (text::counted(schedule.inserts, "key"), text::bytes(study.peak_memory(schedule)));
        match schedule.moved.last() {
            None => format!("{keys} take no resize, and {memory}."),
            Some(&last) => format!(
                "Growing to {keys} takes {}, the last at {}, and {memory} at its peak.",
                text::counted(schedule.moved.len() as u64, "resize"),
                text::count(last)
            ),
        }
    };
    let mut sentence = growth(schedule);
    let time = |metric| row(metric)?.measured.map(text::nanoseconds);
    if let [Some(slowest), Some(median), Some(rare)] =
        [&INSERT_MAX, &INSERT_P50, &INSERT_P9999].map(time)
    {
        sentence += &format!(
            " The slowest insert took {slowest}; half took up to {median}, and 99.99% up to {rare}."
        );
    }
    let formula = format!(
        "moved = Σ floor({} × c) over capacities c = {}, … growing by {} = {}, or {} a key",
        policy.max_load,
        policy.capacity,
        policy.growth,
        text::count(schedule.entries_moved()),
        text::significant(schedule.entries_moved() as f64 / common.n as f64, 3)
    );
    let load = common.n as f64 / policy.capacity as f64;
    let formula = match study.kind {
        _ if !schedule.moved.is_empty() => formula,
        TableKind::Linear => format!(
            "probes ≈ (1 + 1/(1 − L)) / 2 for a hit and (1 + 1/(1 − L)²) / 2 for a miss, at the load L = {}",
            text::significant(load, 3)
        ),
        _ => String::new(),
    };
    let mut findings = vec![Finding::new(None, sentence, formula)];
    if common.n < common.full_n {
        let pause = row(&FULL_SCALE_PAUSE).and_then(|row| row.theory).map(text::nanoseconds);
        let pause = pause.map(|pause| {
            format!(
                " That one should stall for {pause}, or longer as the table outgrows the caches."
            )
        });
        findings.push(Finding::new(None, growth(full) + &pause.unwrap_or_default(), String::new()));
    }
    findings
}
