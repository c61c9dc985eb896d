//! One run, and what of it is being looked at.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use crate::engine::{Job, Lab, Monitor};
use crate::error::{Error, ErrorKind};
use crate::export::cells::{self, Cells};
use crate::record::{Figure, Record};
use crate::scenario::Scenario;

pub(super) enum State {
    Running(Job<Record>),
    Finished(Duration),
    Cancelled,
    Failed(Error),
}

/// A line of the verdict table: a case's heading, or one of its rows.
pub(super) struct TableLine {
    pub case: usize,
    pub cells: Option<Cells>,
}

pub(super) struct Run {
    pub state: State,
    started: Instant,
    /// As far as it has come; `None` while files are read.
    pub record: Option<Arc<Record>>,
    pub table: Vec<TableLine>,
    pub is_on_table: bool,
    pub case: usize,
    pub line: usize,
    plot: usize,
    /// Until the user chooses a case, the running one is shown.
    follows_case: bool,
}

impl Run {
    pub fn start(lab: &Lab, scenario: &Scenario, predict: bool) -> Self {
        let (lab, scenario) = (lab.clone(), scenario.clone());
        let job = Job::start(Monitor::live(), move |monitor| match predict {
            true => lab.predict(&scenario),
            false => lab.run(&scenario, monitor),
        });
        Self {
            state: State::Running(job),
            started: Instant::now(),
            record: None,
            table: Vec::new(),
            is_on_table: false,
            case: 0,
            line: 0,
            plot: 0,
            follows_case: true,
        }
    }

    /// Takes in whatever the job has done since the last time.
    pub fn follow(&mut self) {
        let State::Running(job) = &self.state else { return };
        let (outcome, monitor) = (job.wait(Duration::ZERO), job.monitor.clone());
        if let Some(snapshot) = monitor.take_snapshot() {
            self.show(snapshot);
        }
        if self.follows_case {
            self.choose_case(monitor.status().case);
        }
        match outcome {
            None => {}
            Some(Ok(record)) => {
                self.state = State::Finished(self.started.elapsed());
                let first_failure = record.first_failing_case();
                self.show(Arc::new(record));
                if self.follows_case {
                    self.choose_case(first_failure.unwrap_or(0));
                }
            }
            Some(Err(error)) if error.kind() == ErrorKind::Cancelled => {
                self.state = State::Cancelled
            }
            Some(Err(error)) => self.state = State::Failed(error),
        }
    }

    fn show(&mut self, record: Arc<Record>) {
        self.table.clear();
        for (case, (resolved, rows)) in record.by_case().enumerate() {
            self.table.push(TableLine { case, cells: None });
            if resolved.verdict.is_some() {
                let lines = cells::of_case(rows).into_iter();
                self.table.extend(lines.map(|cells| TableLine { case, cells: Some(cells) }));
            }
        }
        self.record = Some(record);
        if self.table.get(self.line).is_none_or(|line| line.case != self.case) {
            self.choose_case(self.case);
        }
    }

    fn choose_case(&mut self, case: usize) {
        self.case = case.min(self.table.last().map_or(0, |line| line.case));
        self.line = self.table.partition_point(|line| line.case < self.case);
    }

    pub fn move_by(&mut self, steps: isize) {
        self.follows_case = false;
        if self.is_on_table && !self.table.is_empty() {
            self.line = self.line.saturating_add_signed(steps).min(self.table.len() - 1);
            self.case = self.table[self.line].case;
        } else {
            self.choose_case(self.case.saturating_add_signed(steps));
        }
    }

    /// The titles of the plots. Each has one figure, or one for each case.
    fn titles(&self) -> IndexSet<&str> {
        let figures = self.record.iter().flat_map(|record| &record.figures);
        figures.map(|figure| figure.title.as_str()).collect()
    }

    pub fn turn(&mut self, steps: isize) {
        let plots = self.titles().len().max(1) as isize;
        self.plot = (self.plot as isize + steps).rem_euclid(plots) as usize;
        self.is_on_table = false;
    }

    /// The chosen plot, with its place among how many.
    pub fn figure(&self) -> Option<(&Figure, usize, usize)> {
        let (record, titles) = (self.record.as_ref()?, self.titles());
        let place = self.plot.min(titles.len().checked_sub(1)?);
        let case = &record.scenario.cases.get(self.case)?.case;
        let mut titled = record.figures.iter().filter(|figure| figure.title == titles[place]);
        let of_case = titled.clone().find(|figure| figure.case.as_ref() == Some(case));
        Some((of_case.or(titled.next())?, place, titles.len()))
    }

    pub fn finished(&self) -> Option<&Record> {
        self.record.as_deref().filter(|_| matches!(self.state, State::Finished(_)))
    }
}
