//! Whether the table stalls for too long or takes too much memory, and what to try if so.

use super::metrics::{
    FULL_SCALE_PAUSE, GET_MAX, INSERT_MAX, INSERT_P50, INSERT_P9999, PAUSE, PEAK_MEMORY,
    REMOVE_MAX, UPDATE_MAX,
};
use super::params::{DEFAULT_MAX_PAUSE_NS, MAX_PAUSE, MEMORY_LIMIT, TABLE};
use super::results::Results;
use super::setup::Setup;
use crate::experiment::common::{Assessment, Candidate, Report, Requirement};
use crate::record::{Answer, Bar, BarChart, Fact, Fix, Health, Score, Unit};
use crate::table::{CAPACITY, Resizing, TABLES};
use crate::text::{self, nanoseconds};

const MAX_BARS: usize = 6;

/// The longest that an operation stalls, at full scale. It is `None` if only a run could tell.
fn longest_pause(report: &Report, setup: &Setup) -> Option<f64> {
    let times = [&INSERT_MAX, &GET_MAX, &UPDATE_MAX, &REMOVE_MAX, &FULL_SCALE_PAUSE]
        .map(|metric| report.value(metric));
    let is_extrapolated = report.row(&FULL_SCALE_PAUSE).is_some();
    if is_extrapolated && report.value(&FULL_SCALE_PAUSE).is_none() {
        return None;
    }
    times.into_iter().flatten().reduce(f64::max).or(setup
        .full_schedule
        .moved
        .is_empty()
        .then_some(0.0))
}

pub(super) fn assess(report: &Report, results: &Results<'_>) -> Assessment {
    let setup = results.setup;
    let is_scaled = setup.common.n < setup.common.full_n;
    let pause = longest_pause(report, setup);
    let max_pause = setup.max_pause_ns.unwrap_or(DEFAULT_MAX_PAUSE_NS);
    let measured_memory =
        report.row(&PEAK_MEMORY).and_then(|row| row.measured).filter(|_| !is_scaled);
    let memory = measured_memory.unwrap_or(setup.footprint(&setup.full_schedule).peak as f64);
    let stalls = pause.is_some_and(|pause| pause > max_pause);
    let memory_limit = setup.memory_limit.filter(|&limit| memory > limit as f64);
    let failure = report.failures().next();

    let keys = text::counted(setup.common.full_n, "key");
    let bytes = text::bytes(memory as u64);
    let stall = stall_clause(setup, pause, is_scaled);
    let headline = if let Some(row) = failure {
        format!(
            "The table is slower than it should be: {}.",
            row.note.first().map(ToString::to_string).unwrap_or_default()
        )
    } else if let Some(limit) = memory_limit {
        format!(
            "Growing to {keys} takes {bytes} at its peak, which is over the limit of {}. {}.",
            text::bytes(limit),
            text::capitalised(&stall)
        )
    } else if stalls {
        format!(
            "{}, which is over the limit of {}. One insert moves every entry.",
            text::capitalised(&stall),
            nanoseconds(max_pause)
        )
    } else if pause.is_some() {
        format!("On the way to {keys}, {stall}. The table takes {bytes} at its peak.")
    } else {
        format!("Growing to {keys} takes {bytes} at its peak. {}.", text::capitalised(&stall))
    };
    let has_problem = stalls || memory_limit.is_some() || failure.is_some();
    let over_limits = [
        pause.map(|pause| pause / max_pause),
        setup.memory_limit.map(|limit| memory / limit as f64),
    ];
    let value = over_limits.into_iter().flatten().fold(0.0, f64::max);
    let answer = Answer {
        health: if has_problem || pause.is_some() {
            Health::from_problem(has_problem)
        } else {
            Health::Unknown
        },
        headline,
        chart: chart(report, max_pause),
        facts: facts(report, setup),
        score: (pause.is_some() || setup.memory_limit.is_some()).then(|| Score {
            value,
            rank: value,
            text: format!("{stall}, in {bytes}"),
        }),
        ..Answer::default()
    };
    let requirements = [
        setup.max_pause_ns.map(|limit| Requirement {
            param: MAX_PAUSE.name,
            unit: Unit::Ns,
            limit,
            value: pause,
            is_measured: !is_scaled && !results.outcomes.is_empty(),
        }),
        setup.memory_limit.map(|limit| Requirement {
            param: MEMORY_LIMIT.name,
            unit: Unit::Bytes,
            limit: limit as f64,
            value: Some(memory),
            is_measured: measured_memory.is_some(),
        }),
    ];
    let mut candidates = Candidate::for_hash_failures(report, &setup.common);
    if stalls || memory_limit.is_some() {
        candidates.extend(other_ways_to_grow(setup, is_scaled));
    }
    let last_resorts = vec![Fix::in_words(
        "Split the keys among several tables, so that each is smaller and they grow at different times.",
    )];
    Assessment {
        answer,
        requirements: requirements.into_iter().flatten().collect(),
        candidates,
        last_resorts,
    }
}

fn stall_clause(setup: &Setup, pause: Option<f64>, is_scaled: bool) -> String {
    let last_resize =
        setup.full_schedule.moved.last().filter(|_| setup.table.resizing == Resizing::AllAtOnce);
    match (pause, last_resize.map(|&keys| text::counted(keys, "key"))) {
        (None, _) => "its pauses can be known only from a measured run".into(),
        _ if setup.full_schedule.moved.is_empty() => "the table never resizes".into(),
        (Some(pause), Some(keys)) if is_scaled => {
            format!("the resize at {keys} should stall for {} or more", nanoseconds(pause))
        }
        (Some(pause), Some(keys)) => {
            format!("the longest stall, with the last resize at {keys}, is {}", nanoseconds(pause))
        }
        (Some(pause), None) => format!("the longest stall is {}", nanoseconds(pause)),
    }
}

fn chart(report: &Report, max_pause: f64) -> Option<BarChart> {
    let mut bars: Vec<Bar> = report
        .rows_of(&PAUSE)
        .filter_map(|row| {
            let pause = row.measured.or(row.theory)?;
            let remark = if row.measured.is_some() { "" } else { ", extrapolated" };
            let label = format!("at {} keys", text::number(row.x?));
            Some(
                Bar::new(label, pause, format!("{}{remark}", nanoseconds(pause)))
                    .limited_to(max_pause),
            )
        })
        .collect();
    bars.drain(..bars.len().saturating_sub(MAX_BARS));
    let reference = bars
        .iter()
        .any(|bar| bar.is_over_limit)
        .then(|| Bar::new("limit", max_pause, nanoseconds(max_pause)));
    (bars.len() > 1).then(|| BarChart {
        title: "The pause at each of the last resizes".into(),
        bars,
        reference,
    })
}

fn facts(report: &Report, setup: &Setup) -> Vec<Fact> {
    let schedule = &setup.full_schedule;
    let moves = text::significant(schedule.entries_moved() as f64 / schedule.inserts as f64, 3);
    let mut facts = vec![Fact::new(
        "Resizes",
        format!("{}, which move each key {moves} times on average", schedule.moved.len()),
    )];
    if let [Some(median), Some(rare)] =
        [&INSERT_P50, &INSERT_P9999].map(|metric| report.value(metric).map(nanoseconds))
    {
        facts.push(Fact::new(
            "Other inserts",
            format!("half take up to {median}, and 99.99% up to {rare}"),
        ));
    }
    facts
}

fn other_ways_to_grow(setup: &Setup, is_scaled: bool) -> Vec<Candidate> {
    let buckets = setup.full_schedule.final_capacity;
    let presized = Candidate::new(format!(
        "Reserve room for {} at the start",
        text::counted(setup.common.full_n, "key")
    ))
    .set(&CAPACITY, buckets);
    // A scale model with the full table's buckets would show nothing that theory does not.
    let mut candidates = vec![Candidate { needs_theory: is_scaled, ..presized }];
    // A table that brings its own hash is a real program's, whose way of resizing cannot be changed.
    if setup.table.default_hash.is_none() {
        let gradual = TABLES.iter().filter(|table| {
            table.resizing == Resizing::Gradual
                && table.is_deterministic
                && table.default_hash.is_none()
        });
        candidates.extend(gradual.map(|table| {
            Candidate::new("Move a few entries in each operation").set(&TABLE, table.name)
        }));
    }
    candidates
}
