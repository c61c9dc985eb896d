//! A shard's share of the trials, and what it hands on to `merge`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::PoisonError;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::assemble::Stage;
use super::plan::{Done, Plan};
use crate::experiment::Report;
use crate::experiment::common::key_params::FILE;

use crate::record::{Part, Shard};
use crate::scenario::Recipe;

/// Every `step`th trial of a case, from number `first` on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Trials {
    first: u64,
    step: u64,
    end: u64,
}

impl Trials {
    pub fn all(count: u64) -> Self {
        Self { first: 0, step: 1, end: count }
    }

    pub fn count(self) -> u64 {
        self.end.saturating_sub(self.first).div_ceil(self.step)
    }

    pub fn numbers(self) -> impl Iterator<Item = u64> {
        (self.first..self.end).step_by(self.step as usize)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Work {
    pub recipe: Recipe,
    pub server_files: BTreeMap<String, Vec<String>>,
    /// These two decide what there is room to measure.
    pub memory: u64,
    pub threads: NonZeroUsize,
    pub gated_rows: u64,
    pub predicted_rows: Vec<usize>,
    pub cases: Vec<Share>,
}

/// What a shard has of one case.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Share {
    Whole(Report),
    /// Each with its number.
    Trials(Vec<(u64, serde_json::Value)>),
}

impl Plan {
    /// Deals the trials of all cases round the shards, like cards, and keeps this one's hand.
    pub fn narrowed_to(mut self, shard: Shard) -> Self {
        // So that the first shard does not get the first case of every scenario.
        let mut next = xxh3_64(self.name().as_bytes()) % shard.count;
        for (case, trials) in self.outline.cases.iter().zip(&mut self.trials) {
            let first = (shard.index - 1 + shard.count - next) % shard.count;
            // To judge trials, `merge` must prepare their case again, and has no pipe or server.
            let stays_whole = case.get(&FILE).is_some_and(|input| input.is_pipe())
                || self.lab.servers.redis.is_some();
            next = (next + if stays_whole { 1 } else { trials.end }) % shard.count;
            *trials = match (stays_whole, first) {
                (false, _) => Trials { first, step: shard.count, ..*trials },
                (true, 0) => *trials,
                (true, _) => Trials::all(0),
            };
        }
        self.shard = Some(shard);
        self
    }
}

pub(super) fn checksum(work: &serde_json::Value) -> String {
    format!("{:016x}", xxh3_64(work.to_string().as_bytes()))
}

pub(super) fn part(plan: &Plan, shard: Shard, done: &Done) -> Part {
    let share = |((samples, stage), trials): ((&Vec<_>, &Stage), &Trials)| match stage {
        Stage::Measured(report) => Share::Whole(report.clone()),
        _ => Share::Trials(trials.numbers().zip(samples.iter().cloned()).collect()),
    };
    let files = plan.lab.server_files.lock().unwrap_or_else(PoisonError::into_inner);
    let as_text =
        |lines: &[Vec<u8>]| lines.iter().map(|line| String::from_utf8_lossy(line).into()).collect();
    let work = Work {
        recipe: plan.outline.scenario.recipe.clone(),
        server_files: files.iter().map(|(name, lines)| (name.clone(), as_text(lines))).collect(),
        memory: plan.lab.memory,
        threads: plan.lab.threads,
        gated_rows: plan.gated_rows,
        predicted_rows: plan.predicted_rows.clone(),
        cases: done.samples.iter().zip(&done.stages).zip(&plan.trials).map(share).collect(),
    };
    let work = serde_json::to_value(work).expect("its maps have text for keys");
    Part {
        shard,
        is_finished: done.samples.len() == done.stages.len(),
        checksum: checksum(&work),
        work,
    }
}
