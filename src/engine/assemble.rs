//! From the cases' reports to one record.

use super::plan::{PlannedCase, Stage};
use super::{Plan, expectations, figures};
use crate::experiment::Report;
use crate::record::{
    Cause, Expectation, FORMAT_VERSION, Finding, Meaning, Record, Resolved, ResolvedCase, Row,
    Verdict,
};
use crate::scenario::{Expect, Requirement};
use crate::text;

impl Plan {
    /// `partial` is the running case's place and its measurements so far, which only figures show.
    pub(super) fn assemble(&self, stages: &[Stage], partial: Option<(usize, &Report)>) -> Record {
        let (mut rows, mut findings, mut cases, mut shown) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, (planned, stage)) in self.cases.iter().zip(stages).enumerate() {
            let (Stage::Waiting(report) | Stage::Predicted(report) | Stage::Measured(report)) =
                stage;
            let id = planned.case.id();
            let own_rows = self.judged_rows(planned, stage, report.rows.clone());
            let verdict =
                (!matches!(stage, Stage::Waiting(_))).then(|| Verdict::worst_of(&own_rows));
            let own_findings =
                broken_expectations(&own_rows).chain(report.findings.iter().cloned());
            findings.extend(own_findings.map(|finding| Finding { case: id.clone(), ..finding }));
            cases.push(ResolvedCase { case: id, verdict, params: self.params(planned) });
            rows.extend(own_rows);
            shown.push((
                &planned.case,
                partial.filter(|partial| partial.0 == index).map_or(report, |partial| partial.1),
            ));
        }
        let (scenario, mut figures) =
            (&self.scenario, figures::of_scenario(self.experiment.metrics, &shown));
        if let Some(main) = scenario.plot.as_deref().map(text::fold) {
            figures.sort_by_cached_key(|figure| {
                text::fold(&figure.y.label) != main && !text::fold(&figure.title).contains(&main)
            });
        }
        Record {
            format_version: FORMAT_VERSION,
            hashlab_version: env!("CARGO_PKG_VERSION").into(),
            machine: self.machine.clone(),
            scenario: Resolved {
                name: scenario.name.clone(),
                title: scenario.title.clone(),
                description: scenario.description.clone(),
                experiment: self.experiment.name.into(),
                gate: scenario
                    .gate
                    .as_ref()
                    .map(|gate| gate.iter().map(|&metric| metric.into()).collect()),
                expect: self.expects.iter().map(expectation).collect(),
                cases,
            },
            predicted: stages.iter().all(|stage| matches!(stage, Stage::Predicted(_))),
            warnings: self.warnings.clone(),
            metrics: self
                .experiment
                .metrics
                .iter()
                .map(|metric| (metric.name.into(), Meaning::of(metric)))
                .collect(),
            figures,
            rows,
            findings,
        }
    }

    fn judged_rows(&self, planned: &PlannedCase, stage: &Stage, mut rows: Vec<Row>) -> Vec<Row> {
        let expects: Vec<&Expect> =
            self.expects.iter().filter(|expect| expect.covers(&planned.case)).collect();
        expectations::apply(&expects, &mut rows, !matches!(stage, Stage::Measured(_)));
        let id = planned.case.id();
        for row in &mut rows {
            row.case.clone_from(&id);
            row.reproducible &= planned.study.subject().hash.portable;
        }
        rows
    }

    fn params(&self, planned: &PlannedCase) -> indexmap::IndexMap<String, serde_json::Value> {
        let value = |param| serde_json::to_value(planned.case.value(param)?).ok();
        self.scenario
            .schema
            .params
            .iter()
            .filter_map(|param| Some((param.name.into(), value(param)?)))
            .collect()
    }
}

/// An experiment's findings know only its theory, so a broken `[[expect]]` needs its own.
fn broken_expectations(rows: &[Row]) -> impl Iterator<Item = Finding> {
    let is_of_expect = |row: &&Row| {
        [Cause::OutsideLimit, Cause::MissingFailure].iter().any(|cause| row.cause == cause.as_ref())
    };
    let first_of_each_metric = rows
        .chunk_by(|a, b| a.metric == b.metric)
        .filter_map(move |rows| rows.iter().find(is_of_expect));
    first_of_each_metric.map(|row| Finding {
        cause: row.cause.clone(),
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
