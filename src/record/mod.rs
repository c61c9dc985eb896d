//! The output of a run. Every front end draws from this, and none knows an experiment.

mod figure;
mod judge;
mod load;
mod row;
mod sheet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub(crate) use figure::{Arcs, Axis, Figure, Mark, Matrix, Owner, Point, Scale, Series};
pub(crate) use judge::{Cause, Harm, Metric, Reading};
pub(crate) use row::Unit;
pub use row::{Row, Verdict};
pub(crate) use sheet::Sheet;

pub(crate) const FORMAT_VERSION: u32 = 1;
/// The metric of the row that says a declared failure of a whole case did not occur.
pub(crate) const EXPECT: &str = "expect";

/// All that one run of a scenario found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub(crate) format_version: u32,
    pub(crate) hashlab_version: String,
    pub(crate) machine: Machine,
    pub(crate) scenario: Resolved,
    /// Whether it holds theory only.
    pub(crate) predicted: bool,
    pub(crate) warnings: Vec<String>,
    pub(crate) metrics: IndexMap<String, Meaning>,
    pub(crate) rows: Vec<Row>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) figures: Vec<Figure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub cpu: String,
    pub cores: usize,
}

/// What a metric is, for a reader who has only the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Meaning {
    pub help: String,
    /// Whether it stands for a case when many are compared.
    pub headline: bool,
}

impl Meaning {
    pub fn of(metric: &Metric) -> Self {
        Self { help: metric.help.into(), headline: metric.plot.is_some() }
    }
}

/// The scenario as it ran, with every default filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resolved {
    pub name: String,
    pub title: String,
    pub description: String,
    pub experiment: String,
    pub gate: Option<Vec<String>>,
    pub expect: Vec<Expectation>,
    pub cases: Vec<ResolvedCase>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expectation {
    pub of: String,
    pub verdict: Option<Verdict>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ResolvedCase {
    pub case: String,
    /// `None` until it has run.
    pub verdict: Option<Verdict>,
    pub params: IndexMap<String, serde_json::Value>,
}

/// A conclusion about one case, in words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The case's name and swept values.
    pub case: String,
    /// A stable code such as `narrow-hash`, or empty where nothing is amiss.
    pub cause: String,
    /// The conclusion.
    pub sentence: String,
    /// The formula behind it, with this run's numbers.
    pub formula: String,
    /// Keys, buckets or servers that show it.
    pub examples: Vec<String>,
}

impl Finding {
    pub(crate) fn new(cause: Option<Cause>, sentence: String, formula: String) -> Self {
        Self {
            cause: cause.map(|cause| cause.to_string()).unwrap_or_default(),
            sentence,
            formula,
            ..Self::default()
        }
    }
}

impl Record {
    /// Every result, case by case.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The conclusions in words, case by case.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Doubts about the input that did not stop the run.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether all is as expected: no row that the scenario gates on has failed.
    pub fn passed(&self) -> bool {
        !self.has_gated(Verdict::Fail)
    }

    fn is_gated(&self, row: &Row) -> bool {
        row.metric == EXPECT
            || self.scenario.gate.as_ref().is_none_or(|gate| gate.contains(&row.metric))
    }

    pub(crate) fn has_gated(&self, verdict: Verdict) -> bool {
        self.rows.iter().any(|row| row.verdict == verdict && self.is_gated(row))
    }

    /// The whole run in a word or two.
    pub(crate) fn outcome(&self) -> &'static str {
        match (self.passed(), self.predicted) {
            (false, _) => "FAILED",
            (true, true) => "predicted",
            (true, false) => "as expected",
        }
    }

    /// Each case, with its rows.
    pub(crate) fn by_case(&self) -> impl Iterator<Item = (&ResolvedCase, &[Row])> {
        let mut rest = &self.rows[..];
        self.scenario.cases.iter().map(move |case| {
            let own = rest.iter().take_while(|row| row.case == case.case).count();
            (case, rest.split_off(..own).unwrap_or_default())
        })
    }

    pub(crate) fn first_failing_case(&self) -> Option<usize> {
        self.scenario.cases.iter().position(|case| case.verdict == Some(Verdict::Fail))
    }

    pub(crate) fn findings_of(&self, case: &str) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.case == case)
    }

    /// How many cases have each verdict, worst first, as in `1 xfail, 3 pass`.
    pub(crate) fn tally(&self) -> String {
        let count = |verdict| {
            self.scenario.cases.iter().filter(|case| case.verdict == Some(verdict)).count()
        };
        let counts = Verdict::WORST_FIRST.into_iter().map(|verdict| (count(verdict), verdict));
        let words: Vec<_> = counts
            .filter(|&(count, _)| count > 0)
            .map(|(count, verdict)| format!("{count} {verdict}"))
            .collect();
        crate::text::list(&words)
    }
}
