//! The conclusions, in words.

use super::metrics::{FULL_SCALE_PAUSE, INSERT_MAX, INSERT_P50, INSERT_P9999};
use super::results::Results;
use super::setup::Setup;
use crate::experiment::common::Report;
use crate::record::{Finding, Verdict};
use crate::table::SearchModel;
use crate::text;
use crate::theory::resize::Schedule;

pub(super) fn findings(report: &Report, results: &Results<'_>) -> Vec<Finding> {
    let setup = results.setup;
    let mut findings = Vec::new();
    if let Some(row) = report.rows.iter().find(|row| row.verdict == Verdict::Fail) {
        findings.push(Finding::new(row.cause, format!("It fails: {}.", row.note), String::new()));
    }
    if results.collapsed.is_none() {
        findings.push(this_run(report, setup));
        if setup.common.n < setup.common.full_n {
            findings.push(at_full_scale(report, setup));
        }
    }
    findings
}

fn this_run(report: &Report, setup: &Setup) -> Finding {
    let mut sentences = vec![growth(setup, &setup.schedule)];
    let time = |metric| report.row(metric)?.measured.map(text::nanoseconds);
    if let [Some(slowest), Some(median), Some(rare)] =
        [&INSERT_MAX, &INSERT_P50, &INSERT_P9999].map(time)
    {
        sentences.push(format!(
            "The slowest insert took {slowest}; half took up to {median}, and 99.99% up to {rare}."
        ));
    }
    Finding::new(None, sentences.join(" "), formula(setup))
}

fn at_full_scale(report: &Report, setup: &Setup) -> Finding {
    let mut sentences = vec![growth(setup, &setup.full_schedule)];
    if let Some(pause) = report.row(&FULL_SCALE_PAUSE).and_then(|row| row.theory) {
        let pause = text::nanoseconds(pause);
        sentences.push(format!(
            "That one should stall for {pause}, or longer as the table outgrows the caches."
        ));
    }
    Finding::new(None, sentences.join(" "), String::new())
}

fn growth(setup: &Setup, schedule: &Schedule) -> String {
    let keys = text::counted(schedule.inserts, "key");
    let memory = text::bytes(setup.footprint(schedule).peak);
    match schedule.moved.last() {
        None => format!("{keys} take no resize, and {memory}."),
        Some(&last) => format!(
            "Growing to {keys} takes {}, the last at {}, and {memory} at its peak.",
            text::counted(schedule.moved.len() as u64, "resize"),
            text::count(last)
        ),
    }
}

fn formula(Setup { policy, schedule, common, table, .. }: &Setup) -> String {
    if !schedule.moved.is_empty() {
        format!(
            "moved = Σ floor({} × c) over capacities c = {}, … growing by {} = {}, or {} a key",
            policy.max_load,
            policy.capacity,
            policy.growth,
            text::count(schedule.entries_moved()),
            text::significant(schedule.entries_moved() as f64 / common.n as f64, 3)
        )
    } else if table.searches == SearchModel::LinearProbing {
        format!(
            "probes ≈ (1 + 1/(1 − L)) / 2 for a hit and (1 + 1/(1 − L)²) / 2 for a miss, at the load L = {}",
            text::significant(common.n as f64 / policy.capacity as f64, 3)
        )
    } else {
        String::new()
    }
}
