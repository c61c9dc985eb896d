//! Sets a record beside an earlier one, case by case.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::assemble::absent_case;
use super::catalog;
use super::regression::{self, Ruling};
use crate::error::{Error, Result};
use crate::experiment::Experiment;
use crate::experiment::common::params::ALPHA;
use crate::record::{
    BaselineRule, CASE, Cause, Change, Finding, Metric, Record, ResolvedCase, Row, Shard, Unit,
    Verdict,
};
use crate::text;

/// By what part of itself a value may worsen.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub results: f64,
    /// Without one, a time is judged only if the scenario's `gate` names it.
    pub times: Option<f64>,
}

pub(crate) struct Baseline {
    record: Record,
    tolerance: Tolerance,
}

type Side<'a> = (&'a ResolvedCase, &'a [Row]);

/// A row's place in its case.
fn place(row: &Row) -> (String, Option<u64>, String) {
    (row.metric.clone(), row.x.map(f64::to_bits), row.label.clone())
}

/// A case's name, and its values of these parameters.
fn key(case: &ResolvedCase, params: &[&String]) -> (Option<String>, Vec<Option<String>>) {
    let value = |name: &&String| case.params.get(*name).map(ToString::to_string);
    (case.name.clone(), params.iter().map(value).collect())
}

impl Baseline {
    /// Fails unless `folder` holds a whole run that this one can be held to.
    pub fn open(
        folder: &Path,
        [name, experiment]: [&str; 2],
        is_prediction: bool,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let path = folder.join(format!("{name}.json"));
        let refuse = |why: &str| {
            Error::input(format!("the baseline {} {why}", path.display())).help(format!(
                "to make it, run without --baseline and with --out {}",
                folder.display()
            ))
        };
        let record = Record::load(&catalog::existing(&path).ok_or_else(|| refuse("is missing"))?)?;
        if !record.complete {
            Err(refuse("is incomplete"))
        } else if record.scenario.experiment != experiment {
            Err(refuse(&format!(
                "is of the experiment `{}`",
                text::excerpt(&record.scenario.experiment)
            )))
        } else if record.predicted != is_prediction {
            Err(refuse(if is_prediction {
                "was measured, and this is a prediction"
            } else {
                "holds only a prediction"
            }))
        } else {
            Ok(Self { record, tolerance })
        }
    }

    /// The scenarios that have a baseline in `folder`.
    pub fn names_in(folder: &Path) -> Result<Vec<String>> {
        let stems = catalog::files_in(folder, "json")?.into_iter().map(|path| catalog::stem(&path));
        let is_whole = |stem: &String| {
            !(Shard::ends(stem) || stem.ends_with(".incomplete") || stem.ends_with(".failed"))
        };
        Ok(stems.filter(is_whole).collect())
    }

    /// For each of the run's cases, the baseline's that has its name and its swept values.
    fn matches<'a>(olds: &[Side<'a>], news: &[ResolvedCase]) -> Vec<Option<Side<'a>>> {
        // A parameter that only one side sweeps still tells cases apart.
        let mut swept = HashMap::<&Option<String>, IndexSet<&String>>::new();
        for case in olds.iter().map(|old| old.0).chain(news) {
            swept.entry(&case.name).or_default().extend(&case.swept);
        }
        let key =
            |case: &ResolvedCase| key(case, &Vec::from_iter(swept[&case.name].iter().copied()));
        let by_key: HashMap<_, _> = olds.iter().map(|&old| (key(old.0), old)).collect();
        let by_id: HashMap<_, _> = olds.iter().map(|&old| (&old.0.case, old)).collect();
        news.iter()
            .map(|new| by_id.get(&new.case).or_else(|| by_key.get(&key(new))).copied())
            .collect()
    }

    pub fn judge(&self, record: &mut Record) {
        let was_run = |(_, rows): &Side<'_>| rows.iter().all(|row| row.metric != CASE);
        let olds: Vec<Side<'_>> = self.record.by_case().filter(was_run).collect();
        let matches = Self::matches(&olds, &record.scenario.cases);
        let own_rows: Vec<Vec<Row>> = record.by_case().map(|(_, rows)| rows.to_vec()).collect();
        let mut remarks = IndexMap::<String, u64>::new();
        record.rows.clear();
        for (index, (mut rows, old)) in own_rows.into_iter().zip(&matches).enumerate() {
            let case = &record.scenario.cases[index];
            let remark = match old {
                _ if case.verdict.is_none() => "not finished".into(),
                Some(old) => self.judge_case(record, case, *old, &mut rows),
                None => "new, so not compared".into(),
            };
            *remarks.entry(remark).or_default() += 1;
            if old.is_none() {
                let id = text::excerpt(&case.case);
                record
                    .warnings
                    .push(format!("the baseline has no case `{id}`, so only theory judges it"));
            }
            record.findings.splice(..0, regressions(&rows));
            let verdict = &mut record.scenario.cases[index].verdict;
            *verdict = verdict.map(|_| Verdict::worst_of(&rows));
            record.rows.extend(rows);
        }

        let found: HashSet<&String> = matches.iter().flatten().map(|old| &old.0.case).collect();
        for (case, _) in olds.iter().filter(|old| !found.contains(&old.0.case)) {
            let note = "the baseline has this case and the run does not; if that is meant, write a new baseline";
            let row =
                record.rows.push_mut(absent_case(&case.case, Verdict::Fail, Cause::Missing, note));
            record.findings.extend(regressions(std::slice::from_ref(row)));
            record
                .scenario
                .cases
                .push(ResolvedCase { verdict: Some(Verdict::Fail), ..(*case).clone() });
            *remarks.entry("missing from this run".into()).or_default() += 1;
        }
        let remark = |(remark, cases)| format!("{}: {remark}", text::counted(cases, "case"));
        record.comparison = remarks.into_iter().map(remark).collect();
        let is_timed = record.rows.iter().any(|row| row.unit == Unit::Ns && row.change.is_some());
        if is_timed && record.machine != self.record.machine {
            record.warnings.push(
                "times are judged, but the baseline's come from another kind of machine".into(),
            );
        }
    }

    /// Returns how the case stands, in words.
    fn judge_case(
        &self,
        record: &Record,
        case: &ResolvedCase,
        old: Side<'_>,
        rows: &mut Vec<Row>,
    ) -> String {
        let mut changes = case.changes_from(old.0);
        // It moves the bands, and no measurement.
        changes.retain(|change| !is_of(change, ALPHA.name));
        let piped = case.inputs.iter().filter(|(_, digest)| digest.is_none());
        changes.extend(piped.map(|(name, _)| format!("perhaps what {name} holds")));
        let metrics =
            Experiment::named(&record.scenario.experiment).map_or(&[][..], |own| own.metrics);
        let mut earlier: IndexMap<_, &Row> = old.1.iter().map(|row| (place(row), row)).collect();
        for row in rows.iter_mut() {
            let old = earlier.swap_remove(&place(row));
            let Some((old, metric)) =
                old.zip(metrics.iter().find(|metric| metric.name == row.metric))
            else {
                continue;
            };
            row.baseline = old.result().or(old.theory.filter(|_| record.predicted));
            if let Some((change, why)) = self.rule(record, metric, [old, row], &changes) {
                let inputs = (!changes.is_empty() && !why.is_empty())
                    .then(|| format!("; changed: {}", text::list(&changes)));
                mark(row, change, why + &inputs.unwrap_or_default());
            }
        }
        if !changes.is_empty() {
            return format!("changed: {}", text::list(&changes));
        }
        let is_owed = |old: &&Row| old.reproducible && old.result().is_some();
        for old in earlier.into_values().filter(is_owed) {
            // A series may have become one that a run cannot reproduce.
            if rows.iter().all(|row| row.metric != old.metric || row.reproducible) {
                let mut row = Row {
                    case: case.case.clone(),
                    measured: None,
                    baseline: old.result(),
                    change: Some(Change::Regressed),
                    ..old.clone()
                };
                (row.cause, row.is_of_theory) = (None, false);
                row.set_verdict(
                    Verdict::Fail,
                    Some(Cause::Missing),
                    "with the same inputs, the baseline has this row and the run does not".into(),
                );
                rows.push(row);
            }
        }
        let differ = rows.iter().any(|row| row.reproducible && row.change.is_some());
        format!("the same inputs, and {} results", if differ { "other" } else { "the same" })
    }

    fn rule(
        &self,
        record: &Record,
        metric: &Metric,
        [old, new]: [&Row; 2],
        changes: &[String],
    ) -> Option<Ruling> {
        let Tolerance { results, times } = self.tolerance;
        if metric.unit == Unit::Ns {
            let is_named = record.scenario.gate.iter().flatten().any(|name| name == metric.name);
            let tolerance =
                times.filter(|_| is_named || metric.baseline_rule == Some(BaselineRule::Time));
            regression::of_time(old, new, tolerance.or(is_named.then_some(results))?)
        } else if changes.is_empty() {
            (old.reproducible && new.reproducible).then(|| regression::exactly(metric, old, new))?
        } else {
            regression::beyond_chance(metric, old, new, results, |param| {
                changes.iter().any(|change| is_of(change, param))
            })
        }
    }
}

/// Whether a change such as `vnodes 160 → 40` is of this parameter.
fn is_of(change: &str, param: &str) -> bool {
    change.split(' ').next() == Some(param)
}

fn mark(row: &mut Row, change: Change, why: String) {
    row.change = Some(change);
    let notes = match (change, row.verdict) {
        // Its own cause says more.
        (_, Verdict::Fail) => [row.note.to_string(), why],
        (Change::Regressed, _) => {
            return row.set_verdict(Verdict::Fail, Some(Cause::Regression), why);
        }
        _ => [why, row.note.to_string()],
    };
    row.note =
        notes.into_iter().filter(|note| !note.is_empty()).collect::<Vec<_>>().join("; ").into();
}

/// One for each of a case's first few metrics that the baseline fails.
fn regressions(rows: &[Row]) -> Vec<Finding> {
    const MOST: usize = 3;
    let has_regressed = |row: &&Row| {
        row.change == Some(Change::Regressed) || row.metric == CASE && row.verdict == Verdict::Fail
    };
    let firsts = rows
        .chunk_by(|a, b| a.metric == b.metric)
        .filter_map(|rows| rows.iter().find(has_regressed));
    let finding = |row: &Row| Finding {
        case: row.case.clone(),
        cause: row.cause,
        sentence: format!("Against the baseline, {} fails: {}.", row.name(), row.note),
        ..Finding::default()
    };
    firsts.take(MOST).map(finding).collect()
}
