//! Holds a case's rows to the scenario's `[[expect]]` tables.

use crate::error::{Error, Result};
use crate::record::{Cause, EXPECT_METRIC, Harm, Metric, Note, Row, Unit, Verdict};
use crate::scenario::{Expect, Requirement, Scenario};
use crate::text;

static UNMET_EXPECTATION: Metric = Metric::new(EXPECT_METRIC, "", Unit::Count, Harm::Neither, "");

pub(super) fn selects(expect: &Expect, row: &Row) -> bool {
    expect.metric.is_none_or(|metric| metric == row.metric)
        && expect.x.is_none_or(|x| row.x == Some(x))
        && expect.label.as_ref().is_none_or(|label| *label == row.label)
}

/// Explains an expectation that matches no row. That is a warning if an override took its rows
/// away, and an error otherwise.
pub(super) fn explain_unmatched(scenario: &Scenario, expect: &Expect) -> Result<String> {
    let selector = text::excerpt(&expect.selector);
    let cases = scenario.cases_as_written();
    let covers_a_case = cases.iter().any(|case| expect.covers(case));
    if covers_a_case && scenario.is_overridden() {
        return Ok(format!("skipped the expectation of {selector}: the overrides leave it no row"));
    }
    let help = if covers_a_case {
        "its cases report no such row; `hashlab run --predict --format csv` lists the rows".into()
    } else if cases.len() > 1 {
        let ids = text::join(cases.iter().map(|case| format!("`{}`", case.id())), ", ");
        format!("the cases are {}", text::fit(&ids, 200))
    } else {
        "`where` must give values that the scenario has".into()
    };
    Err(Error::input(format!("the expectation of {selector} matches no row"))
        .at(&expect.location)
        .help(help))
}

/// Applies the expectations that cover a case to its rows.
pub(super) fn apply(expects: &[&Expect], rows: &mut Vec<Row>, is_prediction: bool) {
    for row in rows.iter_mut() {
        if let Some(limits) = Limits::tightest(expects, row) {
            limits.enforce(row, is_prediction);
        }
    }

    let mut unmet = Vec::new();
    for expect in expects.iter().filter(|expect| expect.requirement == Requirement::Fails) {
        let mut selected: Vec<&mut Row> =
            rows.iter_mut().filter(|row| selects(expect, row)).collect();
        // A prediction can miss a failure only if it judges every selected row.
        let could_fail = !is_prediction || selected.iter().all(|row| row.verdict != Verdict::Info);
        let mut has_failed = false;
        for row in selected.iter_mut().filter(|row| row.verdict.is_failure()) {
            row.verdict = Verdict::Xfail;
            has_failed = true;
        }
        if !has_failed && could_fail && !selected.is_empty() && !expect.is_optional {
            unmet.push(expect);
        }
    }
    // These are marked last, so that one unmet expectation cannot pass for another's failure.
    for expect in unmet {
        let index = expect.metric.and_then(|_| rows.iter().position(|row| selects(expect, row)));
        let row = match index {
            Some(index) => &mut rows[index],
            None => rows.push_mut(UNMET_EXPECTATION.row(None).into_row()),
        };
        row.set_verdict(Verdict::Fail, Some(Cause::MissingFailure), Note::MissingFailure);
    }
}

/// Warns of each gate or limit that seems to guard the exit status, but cannot fail the run.
pub(super) fn ineffective_gates(scenario: &Scenario, rows: &[Row]) -> Vec<String> {
    let Some(gate) = &scenario.gate else { return Vec::new() };
    let mut warnings = Vec::new();
    for &metric in gate {
        // A time has no band, but a baseline judges it when the gate names it.
        let is_judged = rows.iter().any(|row| {
            row.metric == metric && (row.verdict != Verdict::Info || row.unit == Unit::Ns)
        });
        if !is_judged {
            warnings.push(format!("`gate` has `{metric}`, which no band or limit judges here"));
        }
    }
    let limits = scenario.expects.iter().filter(|expect| expect.requirement != Requirement::Fails);
    for metric in limits.filter_map(|expect| expect.metric).filter(|metric| !gate.contains(metric))
    {
        warnings.push(format!(
            "the limit on `{metric}` cannot fail the run, since `gate` leaves it out"
        ));
    }
    warnings
}

#[derive(Clone, Copy)]
struct Limits {
    min: Option<f64>,
    max: Option<f64>,
}

impl Limits {
    /// Combines all the limits on a row.
    fn tightest(expects: &[&Expect], row: &Row) -> Option<Self> {
        let selecting = expects.iter().filter(|expect| selects(expect, row));
        let limits = selecting.filter_map(|expect| match expect.requirement {
            Requirement::Within { min, max } => Some(Self { min, max }),
            Requirement::Fails => None,
        });
        limits.reduce(|a, b| Self {
            min: a.min.into_iter().chain(b.min).reduce(f64::max),
            max: a.max.into_iter().chain(b.max).reduce(f64::min),
        })
    }

    /// Replaces the row's band with these limits, and judges the row again.
    fn enforce(self, row: &mut Row, is_prediction: bool) {
        row.low = self.min;
        row.high = self.max;
        // What a run cannot measure is held to the limit in theory, or the limit could never fail.
        let is_unmeasurable = !is_prediction && !row.is_in_series();
        let Some(value) = row.result().or(row.theory.filter(|_| is_unmeasurable)) else { return };
        let unit = row.unit;
        // The true value behind an upper bound is anywhere from 0 to the bound.
        let least_possible = if row.is_upper_bound() { 0.0 } else { value };

        if let Some(limit) = self.min.filter(|&min| value < min) {
            let note = Note::BelowMinimum { value, limit, unit };
            row.set_verdict(Verdict::Fail, Some(Cause::OutsideLimit), note);
        } else if let Some(limit) = self.max.filter(|&max| least_possible > max) {
            let note = Note::AboveMaximum { value, limit, unit };
            row.set_verdict(Verdict::Fail, Some(Cause::OutsideLimit), note);
        } else if self.min.is_some_and(|min| least_possible < min)
            || self.max.is_some_and(|max| value > max)
        {
            row.set_verdict(Verdict::Inconclusive, Some(Cause::TooFewSamples), Note::BoundTooLoose);
        } else {
            row.set_verdict(Verdict::Pass, None, Note::WithinLimits);
        }
    }
}
