//! The trials so far, with what the rows, the figures and the answer all need to know of them.

use super::sample::Sample;
use super::setup::Setup;
use crate::theory::Alpha;

pub(super) struct Results<'a> {
    pub setup: &'a Setup,
    /// There are no samples in a prediction.
    pub samples: &'a [Sample],
    pub first: Option<&'a Sample>,
    pub trials: u64,
    pub alpha: Alpha,
}

impl<'a> Results<'a> {
    pub fn new(setup: &'a Setup, samples: &'a [Sample], alpha: Alpha) -> Self {
        Self {
            setup,
            samples,
            first: samples.first(),
            trials: setup.common.trials_in(samples),
            alpha,
        }
    }
}
