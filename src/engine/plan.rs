//! A scenario that has passed every check, and the loop that runs its cases.

use super::{Lab, Monitor, budget, expectations, machine};
use crate::error::{Error, Result};
use crate::experiment::subject::ALPHA;
use crate::experiment::{Experiment, Prepared, Report, Runner, Throttle};
use crate::record::{Machine, Record};
use crate::scenario::{Case, Expect, Scenario};
use crate::theory::Risk;

pub(crate) struct Plan {
    pub(super) lab: Lab,
    pub(super) scenario: Scenario,
    pub(super) experiment: &'static Experiment,
    pub(super) cases: Vec<PlannedCase>,
    /// The scenario's expectations, less those that an override has orphaned.
    pub(super) expects: Vec<Expect>,
    pub(super) warnings: Vec<String>,
    pub(super) machine: Machine,
    /// The rows that share the false-alarm budget, counted before anything is measured.
    gated_rows: u64,
}

pub(super) struct PlannedCase {
    pub case: Case,
    pub study: Box<dyn Prepared>,
}

impl PlannedCase {
    fn alpha(&self) -> Risk {
        Risk(self.case.get(&ALPHA, Case::number))
    }
}

/// How far a case has come.
pub(super) enum Stage {
    Waiting(Report),
    Predicted(Report),
    Measured(Report),
}

impl Plan {
    /// Reads the scenario's files, and finds any mistake before the work starts.
    pub fn new(lab: &Lab, scenario: &Scenario, monitor: &Monitor) -> Result<Self> {
        let experiment =
            Experiment::named(scenario.schema.name).expect("a schema comes from an experiment");
        let context = lab.context(&monitor.control);
        let prepare =
            |mut case| Ok(PlannedCase { study: (experiment.prepare)(&mut case, &context)?, case });
        let cases = scenario.cases()?.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;

        let mut warnings = indexmap::IndexSet::new();
        let (mut gated_rows, mut has_match) = (0, vec![false; scenario.expects.len()]);
        for planned in &cases {
            monitor.control.check()?;
            warnings.extend(planned.study.subject().warnings.iter().cloned());
            // A prediction has the metrics that the run will have.
            let outline = planned.study.predict(planned.alpha());
            gated_rows += outline.gated.len() as u64;
            for (expect, has_match) in scenario.expects.iter().zip(&mut has_match) {
                *has_match |= expect.covers(&planned.case)
                    && outline.rows.iter().any(|row| expectations::selects(expect, row));
            }
        }
        let mut expects = Vec::new();
        for (expect, has_match) in scenario.expects.iter().zip(has_match) {
            if has_match {
                expects.push(expect.clone());
            } else {
                warnings.insert(expectations::orphaned(scenario, expect)?);
            }
        }
        let (lab, scenario, warnings) =
            (lab.clone(), scenario.clone(), warnings.into_iter().collect());
        Ok(Self {
            lab,
            scenario,
            experiment,
            cases,
            expects,
            warnings,
            machine: machine::describe(),
            gated_rows,
        })
    }

    pub fn name(&self) -> &str {
        &self.scenario.name
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn risk(&self, planned: &PlannedCase) -> Risk {
        planned.alpha().split(self.gated_rows)
    }

    fn predictions(&self) -> impl Iterator<Item = Report> {
        self.cases.iter().map(|planned| planned.study.predict(self.risk(planned)))
    }

    pub fn predict(&self) -> Record {
        self.assemble(&self.predictions().map(Stage::Predicted).collect::<Vec<_>>(), None)
    }

    /// Fails if any case needs more memory than the budget.
    pub fn check_budget(&self) -> Result<()> {
        budget::check(self)
    }

    pub fn run(&self, monitor: &Monitor) -> Result<Record> {
        self.check_budget()?;
        let threads = self.lab.threads.get();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool
            .map_err(|cause| Error::system(format!("cannot start {threads} threads: {cause}")))?;
        let work = |planned: &PlannedCase| {
            planned.study.cost(threads as u64).work.saturating_mul(planned.study.subject().trials)
        };
        let keys = self
            .cases
            .iter()
            .map(|planned| planned.study.subject())
            .map(|subject| subject.n as f64 * subject.trials as f64);
        monitor.start(
            self.cases.len(),
            keys.sum(),
            self.cases.iter().map(work).fold(0, u64::saturating_add),
        );

        let mut stages: Vec<Stage> = match monitor.is_live {
            true => self.predictions().map(Stage::Waiting).collect(),
            false => self.cases.iter().map(|_| Stage::Waiting(Report::default())).collect(),
        };
        if monitor.is_live {
            monitor.show(self.assemble(&stages, None));
        }
        let mut throttle = Throttle::new();
        for (index, planned) in self.cases.iter().enumerate() {
            monitor.start_case(index, work(planned));
            let show =
                |partial: Report| monitor.show(self.assemble(&stages, Some((index, &partial))));
            let runner = Runner {
                control: &monitor.control,
                risk: self.risk(planned),
                trials_at_once: budget::trials_at_once(&self.lab, &*planned.study),
                watcher: monitor.is_live.then_some(&show),
            };
            let outcome = pool.install(|| planned.study.run(&runner));
            if outcome.is_err() && monitor.is_live && index > 0 {
                // The throttle may have held back cases that did finish.
                monitor.show(self.assemble(&stages, None));
            }
            stages[index] = Stage::Measured(outcome?);
            if monitor.is_live {
                throttle.run_if_due(|| monitor.show(self.assemble(&stages, None)));
            }
        }
        monitor.finish();
        let mut record = self.assemble(&stages, None);
        record.warnings.extend(
            monitor
                .was_paused()
                .then(|| "the run was paused, which its mean times may include".into()),
        );
        Ok(record)
    }
}
