//! Holds a case's rows to the scenario's `[[expect]]` tables.

use crate::error::{Error, Result};
use crate::record::{Cause, EXPECT, Harm, Metric, Row, Unit, Verdict};
use crate::scenario::{Expect, Requirement, Scenario};
use crate::text;

static UNMET: Metric = Metric::new(EXPECT, Unit::Count, Harm::Neither, "");

pub(super) fn selects(expect: &Expect, row: &Row) -> bool {
    expect.metric.is_none_or(|metric| metric == row.metric)
        && expect.x.is_none_or(|x| row.x == Some(x))
        && expect.label.as_ref().is_none_or(|label| *label == row.label)
}

/// The warning for an expectation that an override left with no row, or the error if it never had one.
pub(super) fn orphaned(scenario: &Scenario, expect: &Expect) -> Result<String> {
    let described = text::excerpt(&expect.described);
    let as_written = scenario.cases_as_written();
    if scenario.is_overridden() && as_written.iter().any(|case| expect.covers(case)) {
        return Ok(format!(
            "skipped the expectation of {described}: the overrides leave it no row"
        ));
    }
    let ids: Vec<String> = as_written.iter().map(|case| format!("`{}`", case.id())).collect();
    let help = match as_written.iter().any(|case| expect.covers(case)) {
        true => "its cases report no such row; `hashlab run --predict --format csv` lists the rows"
            .into(),
        false if as_written.len() > 1 => {
            format!("the cases are {}", text::fit(&text::list(&ids), 200))
        }
        false => "`where` must give values that the scenario has".into(),
    };
    Err(Error::input(format!("the expectation of {described} matches no row"))
        .at(&expect.place)
        .help(help))
}

/// `expects` are those that cover the case. In a prediction, only rows judged on theory count.
pub(super) fn apply(expects: &[&Expect], rows: &mut Vec<Row>, is_prediction: bool) {
    for row in rows.iter_mut() {
        let limits =
            expects.iter().filter(|expect| selects(expect, row)).filter_map(|expect| match expect
                .requirement
            {
                Requirement::Within { min, max } => Some((min, max)),
                Requirement::Fails => None,
            });
        let tightest = limits.reduce(|a, b| {
            (
                a.0.into_iter().chain(b.0).reduce(f64::max),
                a.1.into_iter().chain(b.1).reduce(f64::min),
            )
        });
        if let Some((min, max)) = tightest {
            hold_to_limits(row, min, max, is_prediction);
        }
    }

    let mut unmet = Vec::new();
    for expect in expects.iter().filter(|expect| expect.requirement == Requirement::Fails) {
        let mut selected: Vec<&mut Row> =
            rows.iter_mut().filter(|row| selects(expect, row)).collect();
        let could_fail = !is_prediction || selected.iter().all(|row| row.verdict != Verdict::Info);
        if selected.iter().any(|row| row.verdict.is_failure()) {
            selected
                .iter_mut()
                .filter(|row| row.verdict.is_failure())
                .for_each(|row| row.verdict = Verdict::Xfail);
        } else if could_fail && !selected.is_empty() {
            unmet.push(expect);
        }
    }
    // Only now, so that one expectation's breach cannot pass for another's failure.
    for expect in unmet {
        let note = "the scenario declares a failure here, which did not occur".to_owned();
        let index = expect.metric.and_then(|_| rows.iter().position(|row| selects(expect, row)));
        let row = match index {
            Some(index) => &mut rows[index],
            None => rows.push_mut(UNMET.reading(None).into_row()),
        };
        row.set_verdict(Verdict::Fail, Some(Cause::MissingFailure), note);
    }
}

/// Warnings about what seems to guard the exit status, and does not.
pub(super) fn idle_guards(scenario: &Scenario, rows: &[Row]) -> Vec<String> {
    let Some(gate) = &scenario.gate else { return Vec::new() };
    let is_idle = |metric: &&&str| {
        rows.iter().all(|row| {
            row.metric != **metric || (row.verdict == Verdict::Info && row.unit != Unit::Ns)
        })
    };
    let idle = gate
        .iter()
        .filter(is_idle)
        .map(|metric| format!("`gate` has `{metric}`, which no band or limit judges here"));
    let limits = scenario.expects.iter().filter(|expect| expect.requirement != Requirement::Fails);
    let ungated = limits.filter_map(|expect| expect.metric).filter(|metric| !gate.contains(metric));
    idle.chain(ungated.map(|metric| {
        format!("the limit on `{metric}` cannot fail the run, since `gate` leaves it out")
    }))
    .collect()
}

fn hold_to_limits(row: &mut Row, min: Option<f64>, max: Option<f64>, is_prediction: bool) {
    (row.low, row.high) = (min, max);
    // What a run cannot measure is held to the limit in theory, or the limit could never fail.
    let is_unmeasurable = !is_prediction && row.x.is_none() && row.label.is_empty();
    let Some(value) = row.result().or(row.theory.filter(|_| is_unmeasurable)) else { return };
    let unit = row.unit;
    let (least, most) = (if row.is_upper_bound() { 0.0 } else { value }, value);
    let breach = |side: &str, limit: f64| {
        format!("{} is {side} {} that the scenario requires", unit.show(value), unit.show(limit))
    };
    let (verdict, cause, note) = match (min, max) {
        (Some(min), _) if most < min => {
            (Verdict::Fail, Some(Cause::OutsideLimit), breach("below the minimum of", min))
        }
        (_, Some(max)) if least > max => {
            (Verdict::Fail, Some(Cause::OutsideLimit), breach("above the maximum of", max))
        }
        _ if min.is_some_and(|min| least < min) || max.is_some_and(|max| most > max) => {
            let note = "none seen, but it takes more samples to bring the 95% upper bound within the limit";
            (Verdict::Inconclusive, Some(Cause::TooFewSamples), note.into())
        }
        _ => (Verdict::Pass, None, "within the limits that the scenario sets".into()),
    };
    row.set_verdict(verdict, cause, note);
}
