//! One run, and what of it is being looked at.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;

use crate::engine::{Job, Lab, Monitor, Plan};
use crate::error::{Error, ErrorKind, Result};
use crate::export::cells::{self, Cells};
use crate::record::{Figure, Record};
use crate::scenario::Scenario;

/// A run that has taken this long is not discarded without asking.
const MIN_TIME_TO_CONFIRM: Duration = Duration::from_secs(20);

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
    Answer,
}

/// What is being looked at. The next run of the same scenario starts from it.
#[derive(Clone, Default)]
pub(super) struct Focus {
    pub panel: Panel,
    pub case: usize,
    /// The selected line of the verdict table.
    pub line: usize,
    /// The first visible line of the answer.
    pub scroll: usize,
    /// The title of the chosen plot; `None` for the main one.
    plot: Option<String>,
    /// The cursor's index among the plot's points. It wraps round at both ends.
    pub cursor: Option<isize>,
    /// Until the user chooses a case, the running one is shown.
    has_selected_case: bool,
}

/// A line of the verdict table: a case's heading, or one of its rows.
#[derive(Clone, Copy)]
pub(super) struct TableLine {
    pub case: usize,
    row: Option<usize>,
}

pub(super) struct Run {
    pub state: State,
    /// The record so far. It is `None` while files are read.
    pub record: Option<Arc<Record>>,
    pub table: Vec<TableLine>,
    /// The formatted rows of each case that has been judged.
    cells: Vec<Vec<Cells>>,
    pub focus: Focus,
    pub is_exported: bool,
    /// True if `record` is an earlier run's, which is shown until this one has its own.
    is_record_stale: bool,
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
            is_record_stale: false,
        };
        if let Some(record) = earlier.and_then(|run| run.record.clone()) {
            run.show(record);
            run.is_record_stale = true;
        }
        run
    }

    pub fn start(
        lab: &Lab,
        scenario: Result<Scenario>,
        predict: bool,
        earlier: Option<&Self>,
    ) -> Self {
        let lab = lab.predicting(predict);
        let job = Job::start(Monitor::live(), move |monitor| {
            let plan = Plan::new(&lab, &scenario?, monitor)?;
            if predict { plan.predict(monitor) } else { plan.run(monitor) }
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
    pub fn poll(&mut self) -> bool {
        let State::Running(job) = &self.state else { return false };
        let outcome = job.wait(Duration::ZERO);
        let monitor = job.monitor.clone();
        if let Some(snapshot) = monitor.take_snapshot() {
            self.show(snapshot);
        }
        if !self.focus.has_selected_case {
            self.select_case(monitor.status().case);
        }
        match outcome {
            None => {}
            Some(Ok(record)) => {
                self.state = State::Finished(monitor.status().elapsed);
                self.end_with(record);
            }
            Some(Err(error)) if error.kind() == ErrorKind::Cancelled => {
                self.state = State::Cancelled;
            }
            Some(Err(error)) => self.state = State::Failed(error),
        }
        true
    }

    fn end_with(&mut self, record: Record) {
        let first_failure = record.first_failing_case();
        self.show(Arc::new(record));
        if !self.focus.has_selected_case {
            self.select_case(first_failure.unwrap_or(0));
        }
    }

    fn show(&mut self, record: Arc<Record>) {
        if std::mem::take(&mut self.is_record_stale) {
            self.cells.clear();
        }
        let judged = record.by_case().take_while(|(case, _)| case.verdict.is_some());
        self.cells.extend(judged.skip(self.cells.len()).map(|(_, rows)| cells::for_case(rows)));
        let lines = |case| {
            let rows = (0..self.cells.get(case).map_or(0, Vec::len)).map(Some);
            [None].into_iter().chain(rows).map(move |row| TableLine { case, row })
        };
        self.table = (0..record.scenario.cases.len()).flat_map(lines).collect();
        self.record = Some(record);
        if self.table.get(self.focus.line).is_none_or(|line| line.case != self.focus.case) {
            self.select_case(self.focus.case);
        }
    }

    pub fn cells(&self, line: TableLine) -> Option<&Cells> {
        self.cells.get(line.case)?.get(line.row?)
    }

    fn select_case(&mut self, case: usize) {
        self.focus.case = case.min(self.table.last().map_or(0, |line| line.case));
        self.focus.line = self.table.partition_point(|line| line.case < self.focus.case);
    }

    pub fn move_by(&mut self, steps: isize) {
        self.focus.has_selected_case = true;
        match self.focus.panel {
            Panel::Table if !self.table.is_empty() => {
                self.focus.line =
                    self.focus.line.saturating_add_signed(steps).min(self.table.len() - 1);
                self.focus.case = self.table[self.focus.line].case;
            }
            Panel::Answer => self.focus.scroll = self.focus.scroll.saturating_add_signed(steps),
            _ => self.select_case(self.focus.case.saturating_add_signed(steps)),
        }
    }

    pub fn switch_panel(&mut self, steps: isize) {
        let panels = [Panel::Plot, Panel::Table, Panel::Answer];
        self.focus.panel = panels[(self.focus.panel as isize + steps).rem_euclid(3) as usize];
        self.focus.scroll = 0;
    }

    /// The titles of the plots, and the chosen one's place. Each has one figure, or one for each case.
    pub fn titles(&self) -> (IndexSet<&str>, usize) {
        let figures = self.record.iter().flat_map(|record| &record.figures);
        let titles: IndexSet<&str> = figures.map(|figure| figure.title.as_str()).collect();
        let position = self.focus.plot.as_deref().and_then(|title| titles.get_index_of(title));
        (titles, position.unwrap_or(0))
    }

    /// Moves to another plot. In the other panels, it moves to another case.
    pub fn switch_plot(&mut self, steps: isize) {
        if self.focus.panel != Panel::Plot {
            self.focus.has_selected_case = true;
            self.focus.scroll = 0;
            return self.select_case(self.focus.case.saturating_add_signed(steps));
        }
        let (titles, position) = self.titles();
        let title = titles.get_index(
            (position as isize + steps).rem_euclid(titles.len().max(1) as isize) as usize,
        );
        self.focus.plot = title.map(|&title| title.into());
        self.focus.cursor = None;
    }

    pub fn move_cursor(&mut self, steps: isize) {
        self.focus.cursor =
            Some(self.focus.cursor.map_or(steps.min(0).signum(), |cursor| cursor + steps));
        self.focus.panel = Panel::Plot;
    }

    /// The chosen plot for the chosen case, with that of a pinned run laid over it.
    pub fn figure(&self, pinned: Option<&Arc<Record>>) -> Option<Figure> {
        let record = self.record.as_ref()?;
        let (titles, position) = self.titles();
        let title = *titles.get_index(position)?;
        let case = &record.scenario.cases.get(self.focus.case)?.id;
        let figure_in = |record: &Record| {
            let mut titled = record.figures.iter().filter(|figure| figure.title == title);
            let for_case = titled.clone().find(|figure| figure.case.as_ref() == Some(case));
            Some(for_case.or(titled.next())?.clone().narrowed_to(case))
        };
        let figure = figure_in(record)?;
        match pinned
            .filter(|pinned| !Arc::ptr_eq(pinned, record))
            .and_then(|pinned| figure_in(pinned))
        {
            Some(pinned) => Some(figure.overlaid(&pinned, "pinned")),
            None => Some(figure),
        }
    }

    pub fn finished(&self) -> Option<&Arc<Record>> {
        self.record.as_ref().filter(|_| matches!(self.state, State::Finished(_) | State::Opened))
    }

    /// The run's time so far, if that is long and the results have not been exported.
    pub fn unsaved_time(&self) -> Option<Duration> {
        let took = match &self.state {
            State::Running(job) => job.monitor.status().elapsed,
            State::Finished(took) if !self.is_exported => *took,
            _ => return None,
        };
        (took >= MIN_TIME_TO_CONFIRM).then_some(took)
    }
}
