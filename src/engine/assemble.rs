//! From the cases' reports to one record.

use std::path::Path;

use super::{expectations, figures, machine};
use crate::experiment::{Experiment, Report};
use crate::record::{
    CASE, Cause, Expectation, FORMAT_VERSION, Finding, Harm, Machine, Meaning, Metric, Record,
    Resolved, ResolvedCase, Row, Unit, Verdict,
};
use crate::scenario::{Case, Expect, Requirement, Scenario};
use crate::text;

/// All of a record that is known before anything is measured.
pub(super) struct Outline {
    pub scenario: Scenario,
    pub experiment: &'static Experiment,
    /// With the values that the experiment worked out.
    pub cases: Vec<Case>,
    pub resolved: Resolved,
    pub warnings: Vec<String>,
    pub machine: Machine,
}

/// How far a case has come.
pub(super) enum Stage {
    Waiting(Report),
    Predicted(Report),
    Measured(Report),
}

/// The row that stands for a case with no results.
pub(super) fn absent_case(case: &str, verdict: Verdict, cause: Cause, note: &str) -> Row {
    static ABSENT: Metric = Metric::new(CASE, Unit::Count, Harm::Neither, "");
    let mut row = Row { case: case.into(), ..ABSENT.reading(None).into_row() };
    row.set_verdict(verdict, Some(cause), note.into());
    row
}

impl Outline {
    /// `expects` are the scenario's, less those that an override has orphaned.
    pub fn new(
        scenario: &Scenario,
        cases: Vec<Case>,
        expects: &[&Expect],
        warnings: Vec<String>,
    ) -> Self {
        let resolved = Resolved {
            name: scenario.name.clone(),
            title: scenario.title.clone(),
            description: scenario.description.clone(),
            experiment: scenario.schema.name.into(),
            toml: scenario.to_toml(Path::new("")),
            gate: scenario.gate.as_ref().map(|gate| gate.iter().map(|&name| name.into()).collect()),
            expect: expects.iter().copied().map(expectation).collect(),
            cases: cases.iter().map(|case| resolved(scenario, case)).collect(),
        };
        Self {
            experiment: Experiment::of(scenario),
            scenario: scenario.clone(),
            machine: machine::describe(),
            cases,
            resolved,
            warnings,
        }
    }

    /// `partial` is the running case's place and its measurements so far, which only figures show.
    pub fn assemble(&self, stages: &[Stage], partial: Option<(usize, &Report)>) -> Record {
        let (mut rows, mut findings, mut shown) = (Vec::new(), Vec::new(), Vec::new());
        let mut scenario = self.resolved.clone();
        for (index, (case, stage)) in self.cases.iter().zip(stages).enumerate() {
            let (Stage::Waiting(report) | Stage::Predicted(report) | Stage::Measured(report)) =
                stage;
            let ResolvedCase { case: id, verdict, .. } = &mut scenario.cases[index];
            let expects: Vec<&Expect> =
                self.scenario.expects.iter().filter(|expect| expect.covers(case)).collect();
            let mut own_rows = report.rows.clone();
            expectations::apply(&expects, &mut own_rows, !matches!(stage, Stage::Measured(_)));
            own_rows.iter_mut().for_each(|row| row.case.clone_from(id));
            *verdict = (!matches!(stage, Stage::Waiting(_))).then(|| Verdict::worst_of(&own_rows));
            let own_findings =
                broken_expectations(&own_rows).chain(report.findings.iter().cloned());
            findings.extend(own_findings.map(|finding| Finding { case: id.clone(), ..finding }));
            rows.extend(own_rows);
            let partial = partial.filter(|partial| partial.0 == index);
            shown.push((case, partial.map_or(report, |partial| partial.1)));
        }
        let mut figures = figures::of_scenario(self.experiment.metrics, &shown);
        if let Some(main) = self.scenario.plot.as_deref().map(text::fold) {
            figures.sort_by_cached_key(|figure| {
                text::fold(&figure.y.label) != main && !text::fold(&figure.title).contains(&main)
            });
        }
        let mut warnings = self.warnings.clone();
        if stages.iter().all(|stage| matches!(stage, Stage::Measured(_))) {
            warnings.extend(expectations::idle_guards(&self.scenario, &rows));
        }
        let meanings =
            self.experiment.metrics.iter().map(|one| (one.name.into(), Meaning::of(one)));
        Record {
            format_version: FORMAT_VERSION,
            hashlab_version: env!("CARGO_PKG_VERSION").into(),
            machine: self.machine.clone(),
            predicted: stages.iter().all(|stage| matches!(stage, Stage::Predicted(_))),
            complete: !stages.iter().any(|stage| matches!(stage, Stage::Waiting(_))),
            strict: false,
            comparison: Vec::new(),
            warnings,
            metrics: meanings.collect(),
            part: None,
            scenario,
            figures,
            rows,
            findings,
        }
    }
}

fn resolved(scenario: &Scenario, case: &Case) -> ResolvedCase {
    let value = |param| serde_json::to_value(case.value(param)?).ok();
    let params = scenario.schema.params.iter();
    ResolvedCase {
        case: case.id(),
        verdict: None,
        name: case.name.clone(),
        swept: case.swept().map(|(name, _)| name.into()).collect(),
        params: params.filter_map(|param| Some((param.name.into(), value(param)?))).collect(),
        inputs: inputs(case),
    }
}

pub(super) fn inputs(case: &Case) -> indexmap::IndexMap<String, Option<String>> {
    let hex = |digest: u64| format!("{digest:016x}");
    case.inputs.iter().map(|&(name, digest)| (name.into(), digest.map(hex))).collect()
}

/// An experiment's findings know only its theory, so a broken `[[expect]]` needs its own.
fn broken_expectations(rows: &[Row]) -> impl Iterator<Item = Finding> {
    let is_of_expect = |row: &&Row| {
        [Cause::OutsideLimit, Cause::MissingFailure].iter().any(|cause| row.cause == Some(*cause))
    };
    let first_of_each_metric = rows
        .chunk_by(|a, b| a.metric == b.metric)
        .filter_map(move |rows| rows.iter().find(is_of_expect));
    first_of_each_metric.map(|row| Finding {
        cause: row.cause,
        sentence: format!("{}: {}.", row.name(), row.note),
        ..Finding::default()
    })
}

fn expectation(expect: &Expect) -> Expectation {
    let of = expect.described.clone();
    match expect.requirement {
        Requirement::Fails => {
            Expectation { of, verdict: Some(Verdict::Fail), min: None, max: None }
        }
        Requirement::Within { min, max } => Expectation { of, verdict: None, min, max },
    }
}
