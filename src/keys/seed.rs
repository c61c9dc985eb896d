//! The seed of one trial.

use crate::mix::{GOLDEN, mix};

/// This varies the generated keys and server names. It is 0, and shifts nothing, in seed 0's first trial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TrialSeed(pub u64);

impl TrialSeed {
    /// Trials step by the golden ratio, which keeps their keys as far apart as can be.
    pub fn new(seed: u64, trial: u64) -> Self {
        Self(mix(seed).wrapping_add(trial.wrapping_mul(GOLDEN)))
    }
}
