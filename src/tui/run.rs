//! One run, and what of it is being looked at.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;

use crate::engine::{Job, Lab, Monitor};
use crate::error::{Error, ErrorKind, Result};
use crate::export::cells::{self, Cells};
use crate::record::{Figure, Record};
use crate::scenario::Scenario;

/// From this long, a run is not dropped without a word.
const LONG: Duration = Duration::from_secs(20);

pub(super) enum State {
    Running(Job<Record>),
    Finished(Duration),
    /// It was read from a file.
    Opened,
    Cancelled,
    Failed(Error),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Panel {
    #[default]
    Plot,
    Table,
    Words,
}

/// What is being looked at. The next run of the same scenario starts from it.
#[derive(Clone, Default)]
pub(super) struct Focus {
    pub panel: Panel,
    pub case: usize,
    /// Of the verdict table, and the first of the words.
    pub line: usize,
    pub scroll: usize,
    /// The title of the chosen plot; `None` for the main one.
    plot: Option<String>,
    /// Among the plot's points, counted round and round.
    pub cursor: Option<isize>,
    /// Until the user chooses a case, the running one is shown.
    has_chosen_case: bool,
}

/// A line of the verdict table: a case's heading, or one of its rows.
#[derive(Clone, Copy)]
pub(super) struct TableLine {
    pub case: usize,
    row: Option<usize>,
}

pub(super) struct Run {
    pub state: State,
    /// As far as it has come; `None` while files are read.
    pub record: Option<Arc<Record>>,
    pub table: Vec<TableLine>,
    /// For each case that has been judged.
    cells: Vec<Vec<Cells>>,
    pub focus: Focus,
    pub is_exported: bool,
    /// Whether `record` is an earlier run's, which is shown until this one has its own.
    is_borrowed: bool,
}

impl Run {
    fn new(state: State, earlier: Option<&Self>) -> Self {
        let focus = earlier.map(|run| run.focus.clone()).unwrap_or_default();
        let mut run = Self {
            state,
            record: None,
            table: Vec::new(),
            cells: Vec::new(),
            focus,
            is_exported: false,
            is_borrowed: false,
        };
        if let Some(record) = earlier.and_then(|run| run.record.clone()) {
            run.show(record);
            run.is_borrowed = true;
        }
        run
    }

    pub fn start(
        lab: &Lab,
        scenario: Result<Scenario>,
        predict: bool,
        earlier: Option<&Self>,
    ) -> Self {
        let lab = lab.clone();
        let job = Job::start(Monitor::live(), move |monitor| match predict {
            true => lab.predict(&scenario?),
            false => lab.run(&scenario?, monitor),
        });
        Self::new(State::Running(job), earlier)
    }

    pub fn opened(record: Result<Record>) -> Self {
        match record {
            Err(error) => Self::new(State::Failed(error), None),
            Ok(record) => {
                let mut run = Self { is_exported: true, ..Self::new(State::Opened, None) };
                run.end_with(record);
                run
            }
        }
    }

    pub fn monitor(&self) -> Option<&Arc<Monitor>> {
        if let State::Running(job) = &self.state { Some(&job.monitor) } else { None }
    }

    /// Takes in whatever the job has done since the last time. Returns whether it was running.
    pub fn follow(&mut self) -> bool {
        let State::Running(job) = &self.state else { return false };
        let (outcome, monitor) = (job.wait(Duration::ZERO), job.monitor.clone());
        if let Some(snapshot) = monitor.take_snapshot() {
            self.show(snapshot);
        }
        if !self.focus.has_chosen_case {
            self.choose_case(monitor.status().case);
        }
        match outcome {
            None => {}
            Some(Ok(record)) => {
                self.state = State::Finished(monitor.status().elapsed);
                self.end_with(record);
            }
            Some(Err(error)) if error.kind() == ErrorKind::Cancelled => {
                self.state = State::Cancelled
            }
            Some(Err(error)) => self.state = State::Failed(error),
        }
        true
    }

    fn end_with(&mut self, record: Record) {
        let first_failure = record.first_failing_case();
        self.show(Arc::new(record));
        if !self.focus.has_chosen_case {
            self.choose_case(first_failure.unwrap_or(0));
        }
    }

    fn show(&mut self, record: Arc<Record>) {
        if std::mem::take(&mut self.is_borrowed) {
            self.cells.clear();
        }
        let judged = record.by_case().take_while(|(case, _)| case.verdict.is_some());
        self.cells.extend(judged.skip(self.cells.len()).map(|(_, rows)| cells::of_case(rows)));
        let lines = |case| {
            let rows = (0..self.cells.get(case).map_or(0, Vec::len)).map(Some);
            [None].into_iter().chain(rows).map(move |row| TableLine { case, row })
        };
        self.table = (0..record.scenario.cases.len()).flat_map(lines).collect();
        self.record = Some(record);
        if self.table.get(self.focus.line).is_none_or(|line| line.case != self.focus.case) {
            self.choose_case(self.focus.case);
        }
    }

    pub fn cells(&self, line: TableLine) -> Option<&Cells> {
        self.cells.get(line.case)?.get(line.row?)
    }

    fn choose_case(&mut self, case: usize) {
        self.focus.case = case.min(self.table.last().map_or(0, |line| line.case));
        self.focus.line = self.table.partition_point(|line| line.case < self.focus.case);
    }

    pub fn move_by(&mut self, steps: isize) {
        self.focus.has_chosen_case = true;
        match self.focus.panel {
            Panel::Table if !self.table.is_empty() => {
                self.focus.line =
                    self.focus.line.saturating_add_signed(steps).min(self.table.len() - 1);
                self.focus.case = self.table[self.focus.line].case;
            }
            Panel::Words => self.focus.scroll = self.focus.scroll.saturating_add_signed(steps),
            _ => self.choose_case(self.focus.case.saturating_add_signed(steps)),
        }
    }

    pub fn switch_panel(&mut self, steps: isize) {
        let panels = [Panel::Plot, Panel::Table, Panel::Words];
        self.focus.panel = panels[(self.focus.panel as isize + steps).rem_euclid(3) as usize];
        self.focus.scroll = 0;
    }

    /// The titles of the plots, and the chosen one's place. Each has one figure, or one for each case.
    pub fn titles(&self) -> (IndexSet<&str>, usize) {
        let figures = self.record.iter().flat_map(|record| &record.figures);
        let titles: IndexSet<&str> = figures.map(|figure| figure.title.as_str()).collect();
        let place = self.focus.plot.as_deref().and_then(|title| titles.get_index_of(title));
        (titles, place.unwrap_or(0))
    }

    /// To another plot; or in the other panels, to another case.
    pub fn turn(&mut self, steps: isize) {
        if self.focus.panel != Panel::Plot {
            (self.focus.has_chosen_case, self.focus.scroll) = (true, 0);
            return self.choose_case(self.focus.case.saturating_add_signed(steps));
        }
        let (titles, place) = self.titles();
        let title = titles
            .get_index((place as isize + steps).rem_euclid(titles.len().max(1) as isize) as usize);
        (self.focus.plot, self.focus.cursor) = (title.map(|&title| title.into()), None);
    }

    pub fn move_cursor(&mut self, steps: isize) {
        self.focus.cursor =
            Some(self.focus.cursor.map_or(steps.min(0).signum(), |cursor| cursor + steps));
        self.focus.panel = Panel::Plot;
    }

    /// The chosen plot for the chosen case, with that of a pinned run laid over it.
    pub fn figure(&self, pinned: Option<&Arc<Record>>) -> Option<Figure> {
        let (record, (titles, place)) = (self.record.as_ref()?, self.titles());
        let (title, case) =
            (*titles.get_index(place)?, &record.scenario.cases.get(self.focus.case)?.case);
        let of = |record: &Record| {
            let mut titled = record.figures.iter().filter(|figure| figure.title == title);
            let of_case = titled.clone().find(|figure| figure.case.as_ref() == Some(case));
            Some(of_case.or(titled.next())?.clone().narrowed_to(case))
        };
        let pinned =
            pinned.filter(|pinned| !Arc::ptr_eq(pinned, record)).and_then(|pinned| of(pinned));
        Some(pinned.iter().fold(of(record)?, |own, pinned| own.overlaid(pinned, "pinned")))
    }

    pub fn finished(&self) -> Option<&Arc<Record>> {
        self.record.as_ref().filter(|_| matches!(self.state, State::Finished(_) | State::Opened))
    }

    /// How long it took, if that is long and it would be lost for good.
    pub fn at_stake(&self) -> Option<Duration> {
        let took = match &self.state {
            State::Running(job) => job.monitor.status().elapsed,
            State::Finished(took) if !self.is_exported => *took,
            _ => return None,
        };
        (took >= LONG).then_some(took)
    }
}
