//! What an experiment implements, and the loop over trials that all of them share.

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::params::CommonParams;
use super::{Control, Report, Throttle};
use crate::error::{Error, Result};
use crate::keys::TrialSeed;
use crate::theory::Alpha;

/// What one trial takes.
pub(crate) struct Cost {
    pub memory: u64,
    /// The sum of all that it will report to [`Control::advance`].
    pub work: u64,
    /// Whether it reads a clock, so that no other trial may run beside it.
    pub is_timed: bool,
}

/// One case of an experiment, checked and ready.
pub(crate) trait Study: Send + Sync {
    /// What one trial measures.
    type Sample: Send + Serialize + DeserializeOwned;

    fn common(&self) -> &CommonParams;

    fn cost(&self, threads: u64) -> Cost;

    /// Whether it keeps to one thread.
    fn is_serial(&self) -> bool {
        false
    }

    /// What makes its structure large, if that is not `n`.
    fn why_so_large(&self) -> Option<String> {
        None
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample>;

    /// Combines the trials and judges them. Given none, it predicts, with the same metrics.
    fn report(&self, samples: &[Self::Sample], alpha: Alpha) -> Report;
}

type Watcher<'a, Sample> = &'a mut dyn FnMut(&dyn Fn() -> Sample);

pub(crate) struct Trial<'a, Sample> {
    /// A series by name shows the first trial, so the others need not keep theirs.
    pub is_first: bool,
    pub trial_seed: TrialSeed,
    pub control: &'a Control,
    watcher: Option<Watcher<'a, Sample>>,
}

impl<Sample> Trial<'_, Sample> {
    /// Offers the measurements so far. `so_far` runs only if someone is due to see them.
    pub fn show(&mut self, so_far: impl Fn() -> Sample) {
        if let Some(watcher) = &mut self.watcher {
            watcher(&so_far);
        }
    }
}

pub(crate) struct Runner<'a> {
    pub control: &'a Control,
    pub alpha: Alpha,
    pub trials_at_once: u64,
    /// Given reports of the unfinished case, for live plots.
    pub watcher: Option<&'a (dyn Fn(Report) + Sync)>,
}

/// A [`Study`] of any experiment, as the engine sees it.
pub(crate) trait Prepared: Send + Sync {
    fn common(&self) -> &CommonParams;
    fn cost(&self, threads: u64) -> Cost;
    fn is_serial(&self) -> bool;
    fn why_so_large(&self) -> Option<String>;
    fn predict(&self, alpha: Alpha) -> Report;
    fn run(&self, runner: &Runner<'_>) -> Result<Report>;

    /// Measures the trials with these numbers, for a record.
    fn sample(&self, trials: &[u64], runner: &Runner<'_>) -> Result<Vec<serde_json::Value>>;

    /// Judges all its trials, in order, wherever they were measured.
    fn judge(&self, samples: Vec<serde_json::Value>, alpha: Alpha) -> Result<Report>;
}

impl<S: Study> Prepared for S {
    fn common(&self) -> &CommonParams {
        Study::common(self)
    }

    fn cost(&self, threads: u64) -> Cost {
        Study::cost(self, threads)
    }

    fn is_serial(&self) -> bool {
        Study::is_serial(self)
    }

    fn why_so_large(&self) -> Option<String> {
        Study::why_so_large(self)
    }

    fn predict(&self, alpha: Alpha) -> Report {
        judged(self, &[], alpha)
    }

    fn run(&self, runner: &Runner<'_>) -> Result<Report> {
        let trials = Vec::from_iter(0..Study::common(self).trials);
        Ok(judged(self, &measured(self, &trials, runner)?, runner.alpha))
    }

    fn sample(&self, trials: &[u64], runner: &Runner<'_>) -> Result<Vec<serde_json::Value>> {
        let written = |sample| serde_json::to_value(sample).map_err(Error::system);
        measured(self, trials, runner)?.iter().map(written).collect()
    }

    fn judge(&self, samples: Vec<serde_json::Value>, alpha: Alpha) -> Result<Report> {
        let samples: Vec<S::Sample> = serde_json::from_value(samples.into())
            .map_err(|cause| Error::input(format!("cannot read a shard's trials: {cause}")))?;
        Ok(judged(self, &samples, alpha))
    }
}

fn judged<S: Study>(study: &S, samples: &[S::Sample], alpha: Alpha) -> Report {
    let mut report = study.report(samples, alpha);
    report.rows.iter_mut().for_each(|row| row.reproducible &= study.common().hash.portable);
    report
}

/// The first goes alone, so that it can be watched.
fn measured<S: Study>(study: &S, trials: &[u64], runner: &Runner<'_>) -> Result<Vec<S::Sample>> {
    let Some((&first, rest)) = trials.split_first() else { return Ok(Vec::new()) };
    let measure = |number, watcher: Option<Watcher<'_, S::Sample>>| {
        let watcher = watcher.map(|watcher| watcher as Watcher<'_, S::Sample>);
        let trial_seed = TrialSeed::new(study.common().seed, number);
        study.measure(Trial { is_first: number == 0, trial_seed, control: runner.control, watcher })
    };
    let mut throttle = Throttle::new();
    let mut show = |report: &dyn Fn() -> Report| {
        if let Some(watcher) = runner.watcher {
            throttle.run_if_due(|| watcher(report()));
        }
    };
    let mut show_partial =
        |so_far: &dyn Fn() -> S::Sample| show(&|| study.report(&[so_far()], runner.alpha));
    let mut samples = vec![measure(first, Some(&mut show_partial))?];
    for group in rest.chunks(runner.trials_at_once as usize) {
        show(&|| study.report(&samples, runner.alpha));
        let group = group.par_iter().map(|&number| measure(number, None));
        samples.extend(group.collect::<Result<Vec<_>>>()?);
    }
    study.common().keys.check().map(|()| samples)
}
