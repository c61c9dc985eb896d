//! The trials so far, with what the rows, the figures and the answer all need to know of them.

use super::sample::{MemberCheck, Reading, Sample};
use super::setup::Setup;
use crate::experiment::common::mean_of;
use crate::theory::Alpha;
use crate::theory::filter::FprModel;

pub(super) struct Results<'a> {
    pub setup: &'a Setup,
    /// There are no samples in a prediction.
    pub samples: &'a [Sample],
    pub trials: u64,
    pub alpha: Alpha,
    /// The keys that the filter takes, which is all of them unless it fills up.
    pub keys_held: f64,
}

impl<'a> Results<'a> {
    pub fn new(setup: &'a Setup, samples: &'a [Sample], alpha: Alpha) -> Self {
        let keys = setup.filter.request.keys;
        let held_in = |sample: &Sample| {
            let full_after = sample.readings.last().and_then(|reading| reading.stats.full_after);
            full_after.map_or(keys, |held| held as f64)
        };
        let predicted = || setup.filter.design.max_keys().map_or(keys, |max| keys.min(max.round()));
        let keys_held = mean_of(samples, held_in).unwrap_or_else(predicted);
        Self { setup, samples, trials: setup.common.trials_in(samples), alpha, keys_held }
    }

    /// The index of the last checkpoint.
    pub fn last(&self) -> usize {
        self.setup.checkpoints.len() - 1
    }

    /// Every trial's reading at a checkpoint. There is none before the checkpoint is reached.
    pub fn readings(&self, checkpoint: usize) -> Vec<Reading> {
        self.samples.iter().filter_map(|sample| sample.readings.get(checkpoint).copied()).collect()
    }

    pub fn member_checks(&self) -> Vec<MemberCheck> {
        self.samples.iter().filter_map(|sample| sample.members).collect()
    }

    /// The mean number of bits that are set at the end.
    pub fn bits_set(&self) -> Option<f64> {
        mean_of(&self.readings(self.last()), |reading| reading.stats.bits_set as f64)
    }

    /// The false positives at a checkpoint, summed over the trials.
    pub fn false_positives(&self, checkpoint: usize) -> Option<f64> {
        let counts =
            self.readings(checkpoint).into_iter().filter_map(|reading| reading.false_positives);
        counts.reduce(|a, b| a + b).map(|total| total as f64)
    }

    /// The probes at a checkpoint, summed over the trials.
    pub fn probes(&self, checkpoint: usize) -> u64 {
        self.setup.checkpoints[checkpoint].probes * self.trials
    }

    pub fn model_at(&self, checkpoint: usize) -> FprModel {
        let keys = self.keys_held.min(self.setup.checkpoints[checkpoint].keys as f64);
        self.setup.filter.design.fpr_model(keys)
    }

    pub fn final_model(&self) -> FprModel {
        self.model_at(self.last())
    }

    /// The keys inserted by a checkpoint, over `n`.
    pub fn fill_at(&self, checkpoint: usize) -> f64 {
        self.setup.checkpoints[checkpoint].keys as f64 / self.setup.common.n as f64
    }
}
