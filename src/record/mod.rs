//! The output of a run. Every front end draws from this, and none knows an experiment.

mod builder;
mod cause;
mod figure;
mod load;
mod metric;
mod note;
mod part;
mod row;
mod sheet;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::text;

pub(crate) use builder::RowBuilder;
pub(crate) use cause::Cause;
pub(crate) use figure::{Arcs, Axis, Figure, Mark, Matrix, Owner, Point, Scale, Series};
pub(crate) use metric::{BaselineRule, Harm, Metric};
pub(crate) use note::{Note, Notes, Statistic};
pub(crate) use part::{Part, Shard};
pub(crate) use row::{Change, Uncertainty, Unit};
pub use row::{Row, Verdict};
pub(crate) use sheet::Sheet;

pub(crate) const FORMAT_VERSION: u32 = 1;
/// The metric of the row that says a declared failure of a whole case did not occur.
pub(crate) const EXPECT: &str = "expect";
/// The metric of the row that stands for a case which is unfinished, or only in the baseline.
pub(crate) const CASE: &str = "case";

/// All that one run of a scenario found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub(crate) format_version: u32,
    pub(crate) hashlab_version: String,
    pub(crate) machine: Machine,
    pub(crate) scenario: Resolved,
    /// Whether it holds theory only.
    pub(crate) predicted: bool,
    /// Whether it holds every case: false if the run was stopped, and in a shard.
    pub(crate) complete: bool,
    /// Whether an inconclusive row fails it.
    pub(crate) strict: bool,
    /// How it stands against a baseline, in words. Empty if there was none.
    pub(crate) comparison: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) metrics: IndexMap<String, Meaning>,
    pub(crate) rows: Vec<Row>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) figures: Vec<Figure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) part: Option<Part>,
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
    /// With its overrides, as a file would have it.
    pub toml: String,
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
    /// That of its `[[case]]` table.
    pub name: Option<String>,
    /// The parameters whose values are in `case`.
    pub swept: Vec<String>,
    pub params: IndexMap<String, serde_json::Value>,
    /// For each parameter that names a file, a digest of what it holds. `None` if that is unknown.
    pub inputs: IndexMap<String, Option<String>>,
}

impl ResolvedCase {
    /// What it has that `earlier` did not, as in `vnodes 160 → 40`. Files count by what they hold.
    pub fn changes_from(&self, earlier: &Self) -> Vec<String> {
        let shown = |value: Option<&serde_json::Value>| match value {
            None => "none".into(),
            Some(serde_json::Value::String(word)) => text::fit(word, 40),
            Some(other) => other.to_string(),
        };
        let names: IndexSet<&String> = earlier.params.keys().chain(self.params.keys()).collect();
        let change = |name: &String| {
            let (old, new) = (earlier.params.get(name), self.params.get(name));
            match (earlier.inputs.get(name), self.inputs.get(name)) {
                (Some(old), Some(new)) => (old != new).then(|| format!("what {name} holds")),
                _ if old == new => None,
                _ if old.or(new).is_some_and(|value| value.is_array()) => {
                    Some(format!("the list of {name}"))
                }
                _ => Some(format!("{name} {} → {}", shown(old), shown(new))),
            }
        };
        names.into_iter().filter_map(change).collect()
    }
}

/// A conclusion about one case, in words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The case's name and swept values.
    pub case: String,
    /// A stable code such as `narrow-hash`, or empty where nothing is amiss.
    #[serde(with = "cause::code")]
    pub(crate) cause: Option<Cause>,
    /// The conclusion.
    pub sentence: String,
    /// The formula behind it, with this run's numbers.
    pub formula: String,
    /// Keys, buckets or servers that show it.
    pub examples: Vec<String>,
}

impl Finding {
    pub(crate) fn new(cause: Option<Cause>, sentence: String, formula: String) -> Self {
        Self { cause, sentence, formula, ..Self::default() }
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
        !self.rows.iter().any(|row| self.is_failed_by(row))
    }

    pub(crate) fn is_failed_by(&self, row: &Row) -> bool {
        let is_gated = [EXPECT, CASE].contains(&row.metric.as_str())
            || self.scenario.gate.as_ref().is_none_or(|gate| gate.contains(&row.metric));
        is_gated
            && (row.verdict == Verdict::Fail || self.strict && row.verdict == Verdict::Inconclusive)
    }

    /// The whole run in a word or two.
    pub(crate) fn outcome(&self) -> &'static str {
        match (self.passed(), self.predicted) {
            _ if !self.complete && self.part.is_none() => "INCOMPLETE",
            (false, _) => "FAILED",
            (true, true) => "predicted",
            (true, false) if self.part.is_some() => "for `merge` to judge",
            (true, false) => "as expected",
        }
    }

    /// What its files are called. Only a complete record has its scenario's plain name.
    pub(crate) fn file_stem(&self) -> String {
        let name = &self.scenario.name;
        match &self.part {
            Some(Part { shard, .. }) if self.has_its_share() => format!("{name}.{shard}"),
            Some(Part { shard, .. }) => format!("{name}.{shard}.incomplete"),
            None if self.complete => name.clone(),
            None => format!("{name}.incomplete"),
        }
    }

    /// Whether it holds all that it was asked for, which in a shard is a part of the cases.
    pub(crate) fn has_its_share(&self) -> bool {
        self.part.as_ref().map_or(self.complete, |part| part.is_finished)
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
        let mut words: Vec<_> = counts
            .filter(|&(count, _)| count > 0)
            .map(|(count, verdict)| format!("{count} {verdict}"))
            .collect();
        let waiting = self.scenario.cases.iter().filter(|case| case.verdict.is_none()).count();
        words.extend((waiting > 0).then(|| format!("{waiting} not judged")));
        text::list(&words)
    }
}
