//! The record of one run of a scenario.

use indexmap::IndexMap;

use super::verdict::Gate;
use super::{
    Comparison, Figure, Finding, MetricInfo, Part, ResolvedCase, ResolvedScenario, Row, Verdict,
};
use crate::text;

/// Everything that one run of a scenario found.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    pub hashlab_version: String,
    pub machine: Machine,
    pub scenario: ResolvedScenario,
    /// True if the record holds theory only.
    pub predicted: bool,
    /// True if the record holds every case. It is false in a shard, and if the run was stopped.
    pub complete: bool,
    /// True if an inconclusive row fails the run.
    pub strict: bool,
    /// How the cases compare with a baseline. It is empty if there was no baseline.
    pub comparison: Vec<Comparison>,
    pub warnings: Vec<String>,
    pub metrics: IndexMap<String, MetricInfo>,
    /// The rows of each case are consecutive, and the cases are in the scenario's order.
    pub rows: Vec<Row>,
    pub findings: Vec<Finding>,
    pub figures: Vec<Figure>,
    /// Present if the run was one shard of a larger run.
    pub part: Option<Part>,
}

/// The machine that made a record. Times from different machines cannot be compared.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Machine {
    pub cpu: String,
    pub cores: usize,
}

impl Record {
    /// Returns true if no row that the scenario gates on has failed.
    pub fn passed(&self) -> bool {
        !self.rows.iter().any(|row| self.is_failed_by(row))
    }

    pub fn is_failed_by(&self, row: &Row) -> bool {
        let gate = Gate { metrics: self.scenario.gate.as_deref(), strict: self.strict };
        gate.is_failed_by(&row.metric, row.verdict)
    }

    /// Describes the whole run in a word or two.
    pub fn outcome(&self) -> &'static str {
        let is_shard = self.part.is_some();
        if !self.complete && !is_shard {
            "INCOMPLETE"
        } else if !self.passed() {
            "FAILED"
        } else if self.predicted {
            "predicted"
        } else if is_shard {
            "for `merge` to judge"
        } else {
            "as expected"
        }
    }

    /// The stem of the record's files. Only a complete record takes its scenario's plain name.
    pub fn file_stem(&self) -> String {
        let name = &self.scenario.name;
        let suffix = if self.is_finished() { "" } else { ".incomplete" };
        match &self.part {
            Some(Part { shard, .. }) => format!("{name}.{shard}{suffix}"),
            None => format!("{name}{suffix}"),
        }
    }

    /// Returns true if the run did all its work, which for a shard is only a part of the trials.
    pub fn is_finished(&self) -> bool {
        self.part.as_ref().map_or(self.complete, |part| part.is_finished)
    }

    /// Yields each case with its rows.
    pub fn by_case(&self) -> impl Iterator<Item = (&ResolvedCase, &[Row])> {
        let mut remaining = &self.rows[..];
        self.scenario.cases.iter().map(move |case| {
            let row_count = remaining.iter().take_while(|row| row.case == case.id).count();
            (case, remaining.split_off(..row_count).unwrap_or_default())
        })
    }

    /// Yields each case that has rows. A shard's record has none for the other shards' cases.
    pub fn cases_with_rows(&self) -> impl Iterator<Item = (&ResolvedCase, &[Row])> {
        self.by_case().filter(|(_, rows)| !rows.is_empty())
    }

    pub fn first_failing_case(&self) -> Option<usize> {
        self.scenario.cases.iter().position(|case| case.verdict == Some(Verdict::Fail))
    }

    pub fn findings_of(&self, case: &str) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.case == case)
    }

    /// Says how many cases have each verdict, worst first, as in `1 xfail, 3 pass`.
    pub fn verdict_counts(&self) -> String {
        let mut counts = Vec::new();
        for verdict in Verdict::WORST_FIRST.map(Some).into_iter().chain([None]) {
            let count = self.scenario.cases.iter().filter(|case| case.verdict == verdict).count();
            if count > 0 {
                counts.push(format!("{count} {}", verdict.map_or("not judged", Verdict::code)));
            }
        }
        text::list(&counts)
    }
}
