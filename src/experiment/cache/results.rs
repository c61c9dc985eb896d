//! The trials so far, with what the rows, the figures and the answer all need to know of them.

use super::sample::{AbsentIds, Counts, Sample, ServerSample};
use super::setup::Setup;
use crate::experiment::common::mean_of;
use crate::theory::Alpha;

pub(super) struct Results<'a> {
    pub setup: &'a Setup,
    /// There are no samples in a prediction.
    pub samples: &'a [Sample],
    pub server_samples: Vec<&'a ServerSample>,
    pub absent_ids: Vec<AbsentIds>,
    /// The number of measured requests at each checkpoint.
    pub checkpoints: Vec<u64>,
    pub trials: u64,
    pub alpha: Alpha,
}

impl<'a> Results<'a> {
    pub fn new(setup: &'a Setup, samples: &'a [Sample], alpha: Alpha) -> Self {
        Self {
            setup,
            samples,
            server_samples: samples
                .iter()
                .filter_map(|sample| sample.real_servers.as_ref())
                .collect(),
            absent_ids: samples.iter().filter_map(|sample| sample.absent_ids).collect(),
            checkpoints: setup.checkpoints(),
            trials: setup.common.trials_in(samples),
            alpha,
        }
    }

    /// The index of the last checkpoint.
    pub fn last(&self) -> usize {
        self.checkpoints.len() - 1
    }

    /// Sums a count at a checkpoint over the trials that have reached it.
    pub fn total(&self, checkpoint: usize, count: fn(&Counts) -> u64) -> Option<f64> {
        let reached = self.samples.iter().filter_map(|sample| sample.checkpoints.get(checkpoint));
        reached.map(|counts| count(counts) as f64).reduce(|a, b| a + b)
    }

    /// The share of the first `requests` that should query the database for an absent id.
    pub fn expected_absent_queries(&self, requests: u64) -> f64 {
        let Setup { model, guard, demand, .. } = self.setup;
        if guard.caches_absence() {
            return model.absent_misses(requests);
        }
        // Where the absent ids have been tried, it is known which of them pass the filter.
        let passing = mean_of(&self.absent_ids, |ids| ids.passing_share);
        demand.absent_share * passing.unwrap_or_else(|| guard.pass_rate())
    }
}
