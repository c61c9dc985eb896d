//! From all the shards of a run to the record that one machine would have made.

use std::collections::BTreeMap;
use std::sync::Mutex;

use indexmap::IndexMap;

use super::assemble::{Outline, Stage};
use super::shard::{self, Share, Work};
use super::{Lab, plan};
use crate::error::{Error, Result};
use crate::experiment::{Control, Experiment};
use crate::record::{Record, ResolvedCase, Shard};
use crate::scenario::{Case, ParamSpec, Scenario};
use crate::text;

struct Piece {
    file: String,
    shard: Shard,
    record: Record,
    work: Work,
}

/// Takes records, each with the name of its file. Gives one for each scenario among them.
pub(crate) fn merge(records: Vec<(String, Record)>) -> Result<Vec<Record>> {
    let mut runs = IndexMap::<String, Vec<Piece>>::new();
    for (file, record) in records {
        runs.entry(record.scenario.name.clone()).or_default().push(Piece::new(file, record)?);
    }
    runs.values_mut().try_for_each(|pieces| check(pieces))?;
    runs.into_values().map(join).collect()
}

impl Piece {
    fn new(file: String, mut record: Record) -> Result<Self> {
        let Some(part) = record.part.take() else {
            return Err(Error::input(format!("{file} is no shard"))
                .help("give the NAME.I-of-N.json files that `run --shard` wrote; `report` renders the rest"));
        };
        let again = format!("run --shard {}/{} again", part.shard.index, part.shard.count);
        let refuse = |why: &str| Error::input(format!("{file} {why}")).help(&again);
        if !part.is_finished {
            return Err(refuse("is incomplete: its run was stopped"));
        }
        let is_intact = shard::checksum(&part.work) == part.checksum && part.shard.is_valid();
        let work = serde_json::from_value::<Work>(part.work).ok();
        let work = work.filter(|work| is_intact && work.cases.len() == record.scenario.cases.len());
        let work = work.ok_or_else(|| refuse("has been changed since it was written"))?;
        Ok(Self { file, shard: part.shard, record, work })
    }

    /// What makes it a shard of another run than `other`'s.
    fn mismatch(&self, other: &Self) -> Option<String> {
        let (own, theirs) = (&self.record.scenario, &other.record.scenario);
        let mut pairs = own.cases.iter().zip(&theirs.cases);
        let changes = pairs.find_map(|(own, theirs)| {
            Some(own.changes_from(theirs)).filter(|changes| !changes.is_empty())
        });
        let is_split = |case: &usize| matches!(&self.work.cases[*case], Share::Trials(trials) if !trials.is_empty());
        let has_other_rows =
            |case| self.work.predicted_rows.get(case) != other.work.predicted_rows.get(case);
        let versions = [other, self].map(|piece| &piece.record.hashlab_version);
        Some(if self.shard.count != other.shard.count {
            format!("they are of {} and of {} shards", other.shard.count, self.shard.count)
        } else if versions[0] != versions[1] {
            format!("hashlab {} made one, and {} the other", versions[0], versions[1])
        } else if let Some(changes) = changes {
            text::list(&changes)
        } else if !own
            .cases
            .iter()
            .map(|case| &case.case)
            .eq(theirs.cases.iter().map(|case| &case.case))
        {
            "they have other cases".into()
        } else if (&own.gate, &own.expect) != (&theirs.gate, &theirs.expect) {
            "they have another `gate` or `expect`".into()
        } else if self.work.gated_rows != other.work.gated_rows
            || (0..own.cases.len()).filter(is_split).any(has_other_rows)
        {
            "their memory budgets left room for other measurements; give all one --memory".into()
        } else {
            return None;
        })
    }
}

fn check(pieces: &mut [Piece]) -> Result<()> {
    pieces.sort_by_key(|piece| piece.shard.index);
    let first = &pieces[0];
    for piece in &pieces[1..] {
        if let Some(why) = piece.mismatch(first) {
            let message =
                format!("{} and {} are shards of different runs: {why}", first.file, piece.file);
            return Err(Error::input(message));
        }
    }
    if let Some([one, other]) = pieces.array_windows().find(|[a, b]| a.shard == b.shard) {
        let Shard { index, count } = one.shard;
        return Err(Error::input(format!(
            "shard {index}/{count} is repeated: {} and {}",
            one.file, other.file
        )));
    }
    let (name, count) = (&first.record.scenario.name, first.shard.count);
    let is_missing =
        |index: &u64| pieces.binary_search_by_key(index, |piece| piece.shard.index).is_err();
    let missing: Vec<String> = (1..=count)
        .filter(is_missing)
        .map(|index| format!("{index}/{count} ({name}.{}.json)", Shard { index, count }))
        .collect();
    match missing.len() as u64 {
        0 => Ok(()),
        lost => Err(Error::input(format!(
            "{name} is missing {}: {}",
            text::counted(lost, "shard"),
            text::fit(&text::list(&missing), 400)
        ))),
    }
}

fn join(mut pieces: Vec<Piece>) -> Result<Record> {
    let mut shares: Vec<_> =
        pieces.iter_mut().map(|piece| std::mem::take(&mut piece.work.cases).into_iter()).collect();
    let Piece { record: first, work, file, .. } = &pieces[0];
    let as_bytes = |lines: &[String]| lines.iter().map(|line| line.clone().into_bytes()).collect();
    let files = work.server_files.iter().map(|(name, lines)| (name.clone(), as_bytes(lines)));
    let lab = Lab {
        server_files: Mutex::new(files.collect()).into(),
        ..Lab::default().memory(work.memory).threads(work.threads)
    };
    let scenario = Scenario::from_recipe(&first.scenario.name, &work.recipe)?;
    let mut cases = scenario.cases()?;
    let misfit = || Error::input(format!("the shards beside {file} do not add up to its scenario"));
    if cases.len() != first.scenario.cases.len() {
        return Err(misfit());
    }

    let (control, mut stages) = (Control::default(), Vec::new());
    for (case, resolved) in cases.iter_mut().zip(&first.scenario.cases) {
        let (mut whole, mut trials) = (None, BTreeMap::new());
        for share in shares.iter_mut().filter_map(Iterator::next) {
            match share {
                Share::Whole(report) => whole = Some(report),
                Share::Trials(some) => trials.extend(some),
            }
        }
        stages.push(Stage::Measured(match whole {
            Some(report) => report,
            None => {
                let study = (Experiment::of(&scenario).prepare)(case, &lab.context(&control))
                    .map_err(|error| {
                        error.help(
                            "to judge trials, `merge` reads the key file where the shards did",
                        )
                    })?;
                check_inputs(case, resolved)?;
                if !trials.keys().copied().eq(0..study.common().trials) {
                    return Err(misfit());
                }
                study.judge(trials.into_values().collect(), plan::alpha(case, work.gated_rows))?
            }
        }));
        let value = |param: &&'static ParamSpec| {
            Some((*param, serde_json::from_value(resolved.params.get(param.name)?.clone()).ok()?))
        };
        case.restore(scenario.schema.params.iter().filter_map(value).collect());
    }
    let warnings = pieces.iter().flat_map(|piece| piece.record.warnings.iter().cloned());
    let outline = Outline {
        experiment: Experiment::of(&scenario),
        resolved: first.scenario.clone(),
        warnings: indexmap::IndexSet::<_>::from_iter(warnings).into_iter().collect(),
        machine: first.machine.clone(),
        scenario,
        cases,
    };
    Ok(Record { strict: first.strict, ..outline.assemble(&stages, None) })
}

fn check_inputs(case: &Case, resolved: &ResolvedCase) -> Result<()> {
    let mut inputs = super::assemble::inputs(case).into_iter();
    match inputs.find(|(name, digest)| resolved.inputs.get(name) != Some(digest)) {
        Some((name, _)) => {
            Err(Error::input(format!("what {name} holds has changed since the shards ran")))
        }
        None => Ok(()),
    }
}
