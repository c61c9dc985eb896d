//! A scenario that has passed every check, and the loop that runs its cases.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::assemble::{self, Outline, Stage};
use super::shard::{self, Trials};
use super::{Lab, Monitor, budget, expectations, machine};
use crate::error::{Error, Result};
use crate::experiment::common::params::ALPHA;
use crate::experiment::{Experiment, Prepared, Report, Runner, Throttle};
use crate::record::{Cause, Record, Shard, Verdict};
use crate::scenario::{Case, Scenario};
use crate::theory::Alpha;

pub(crate) struct Plan {
    pub(super) lab: Lab,
    pub(super) outline: Outline,
    /// One for each case, as are the next two.
    pub(super) studies: Vec<Box<dyn Prepared>>,
    pub(super) predicted_rows: Vec<usize>,
    /// The numbers of the trials to run: all of them, unless this is a shard.
    pub(super) trials: Vec<Trials>,
    /// The rows that share the false-alarm budget, counted before anything is measured.
    pub(super) gated_rows: u64,
    pub(super) shard: Option<Shard>,
    done: Mutex<Done>,
}

/// What the run has finished, kept where it outlasts an interruption.
#[derive(Default)]
pub(super) struct Done {
    pub stages: Vec<Stage>,
    /// For each case that is passed, its trials if this shard has only some of them.
    pub samples: Vec<Vec<serde_json::Value>>,
}

pub(super) fn alpha(case: &Case, gated_rows: u64) -> Alpha {
    Alpha(case.required(&ALPHA)).bonferroni(gated_rows)
}

impl Plan {
    /// Reads the scenario's files, and finds any mistake before the work starts.
    pub fn new(lab: &Lab, scenario: &Scenario, monitor: &Monitor) -> Result<Self> {
        let lab = Lab { server_files: Arc::default(), ..lab.clone() };
        let (context, mut cases) = (lab.context(&monitor.control), scenario.cases()?);
        let prepare = |case| (Experiment::of(scenario).prepare)(case, &context);
        let studies = cases.iter_mut().map(prepare).collect::<Result<Vec<_>>>()?;

        let (mut warnings, mut predicted_rows) = (indexmap::IndexSet::new(), Vec::new());
        let (mut gated_rows, mut has_match) = (0, vec![false; scenario.expects.len()]);
        for (case, study) in cases.iter().zip(&studies) {
            monitor.control.check()?;
            warnings.extend(study.common().warnings.iter().cloned());
            // A prediction has the metrics that the run will have.
            let outline = study.predict(alpha(case, 1));
            gated_rows += outline.gated.len() as u64;
            predicted_rows.push(outline.rows.len());
            for (expect, has_match) in scenario.expects.iter().zip(&mut has_match) {
                *has_match |= expect.covers(case)
                    && outline.rows.iter().any(|row| expectations::selects(expect, row));
            }
        }
        let mut expects = Vec::new();
        for (expect, has_match) in scenario.expects.iter().zip(has_match) {
            if has_match {
                expects.push(expect);
            } else {
                warnings.insert(expectations::orphaned(scenario, expect)?);
            }
        }
        Ok(Self {
            outline: Outline::new(scenario, cases, &expects, warnings.into_iter().collect()),
            trials: studies.iter().map(|study| Trials::all(study.common().trials)).collect(),
            shard: None,
            done: Mutex::default(),
            lab,
            studies,
            predicted_rows,
            gated_rows,
        })
    }

    pub fn name(&self) -> &str {
        &self.outline.scenario.name
    }

    pub fn warnings(&self) -> &[String] {
        &self.outline.warnings
    }

    fn predictions(&self) -> impl Iterator<Item = Report> {
        let each = self.outline.cases.iter().zip(&self.studies);
        each.map(|(case, study)| study.predict(alpha(case, self.gated_rows)))
    }

    pub fn predict(&self) -> Record {
        self.outline.assemble(&self.predictions().map(Stage::Predicted).collect::<Vec<_>>(), None)
    }

    /// Fails if any case needs more memory than the budget.
    pub fn check_budget(&self) -> Result<()> {
        budget::check(self)
    }

    /// In rough nanoseconds of one core.
    pub(super) fn work(&self, case: usize) -> u64 {
        let cost = self.studies[case].cost(self.lab.threads.get() as u64);
        cost.work.saturating_mul(self.trials[case].count())
    }

    pub(super) fn total_work(&self) -> u64 {
        (0..self.studies.len()).map(|case| self.work(case)).fold(0, u64::saturating_add)
    }

    pub fn rough_time(&self) -> Duration {
        /// What a trial takes, however small it is.
        const SET_UP_WORK: u64 = 200_000;
        let threads = self.lab.threads.min(machine::cores()).get() as u64;
        let time = |case: usize| {
            let work = self.work(case).saturating_add(SET_UP_WORK * self.trials[case].count());
            work / if self.studies[case].is_serial() { 1 } else { threads }
        };
        Duration::from_nanos((0..self.studies.len()).map(time).fold(0, u64::saturating_add))
    }

    fn done(&self) -> MutexGuard<'_, Done> {
        self.done.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run(&self, monitor: &Monitor) -> Result<Record> {
        self.check_budget()?;
        let threads = self.lab.threads.get();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool
            .map_err(|cause| Error::system(format!("cannot start {threads} threads: {cause}")))?;
        let each = self.studies.iter().zip(&self.trials);
        let keys = each.map(|(study, trials)| study.common().n as f64 * trials.count() as f64);
        monitor.start(self.studies.len(), keys.sum(), self.total_work());

        let stages = match monitor.is_live {
            true => self.predictions().map(Stage::Waiting).collect(),
            false => self.studies.iter().map(|_| Stage::Waiting(Report::default())).collect(),
        };
        *self.done() = Done { stages, samples: Vec::new() };
        let show = |partial: Option<(usize, &Report)>| {
            if monitor.is_live {
                monitor.show(self.outline.assemble(&self.done().stages, partial));
            }
        };
        show(None);
        let mut throttle = Throttle::new();
        for (index, study) in self.studies.iter().enumerate() {
            monitor.start_case(index, self.work(index));
            let watcher = |partial: Report| show(Some((index, &partial)));
            let runner = Runner {
                control: &monitor.control,
                alpha: alpha(&self.outline.cases[index], self.gated_rows),
                trials_at_once: budget::trials_at_once(&self.lab, &**study),
                watcher: monitor.is_live.then_some(&watcher),
            };
            let outcome = pool.install(|| self.run_case(index, &runner));
            if outcome.is_err() && index > 0 {
                // The throttle may have held back cases that did finish.
                show(None);
            }
            outcome?;
            throttle.run_if_due(|| show(None));
        }
        monitor.finish();
        let mut record = self.record(&self.done());
        let paused = "the run was paused, which its mean times may include";
        record.warnings.extend(monitor.was_paused().then(|| paused.into()));
        Ok(record)
    }

    fn run_case(&self, case: usize, runner: &Runner<'_>) -> Result<()> {
        let (study, trials) = (&self.studies[case], self.trials[case]);
        if trials.count() == study.common().trials {
            let (report, mut done) = (study.run(runner)?, self.done());
            done.stages[case] = Stage::Measured(report);
            done.samples.push(Vec::new());
        } else {
            let samples = study.sample(&Vec::from_iter(trials.numbers()), runner)?;
            self.done().samples.push(samples);
        }
        Ok(())
    }

    fn record(&self, done: &Done) -> Record {
        let mut record = self.outline.assemble(&done.stages, None);
        if let Some(shard) = self.shard {
            (record.complete, record.part) = (false, Some(shard::part(self, shard, done)));
        }
        record
    }

    /// The record of a run that was stopped, unless it had finished no case.
    pub fn unfinished(&self) -> Option<Record> {
        let done = self.done();
        done.stages.iter().find(|stage| matches!(stage, Stage::Measured(_)))?;
        let mut record = self.record(&done);
        let note = "the run stopped before it finished this case";
        let left = record.scenario.cases[done.samples.len()..].iter().map(|case| {
            assemble::absent_case(&case.case, Verdict::Inconclusive, Cause::Incomplete, note)
        });
        record.rows.extend(left);
        Some(record)
    }
}
