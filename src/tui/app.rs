//! The dashboard's state, and what each key does to it.

use std::path::{Path, PathBuf};

use crossterm::event::KeyEvent;

use super::bindings::{self, Action, Screen};
use super::run::{Run, State};
use super::theme::Theme;
use crate::engine::Lab;
use crate::error::{Error, Result};
use crate::export::{self, Folder};
use crate::scenario::Scenario;
use crate::text;

const RESULTS: &str = "results";

/// A scenario in the list, or a file that was meant to be one.
pub(crate) struct Entry {
    pub(super) name: String,
    pub(super) scenario: Result<Scenario>,
    /// Its latest run.
    pub(super) run: Option<Run>,
}

impl Entry {
    pub fn of(scenario: Scenario) -> Self {
        Self { name: scenario.name.clone(), scenario: Ok(scenario), run: None }
    }

    pub fn broken(name: String, error: Error) -> Self {
        Self { name, scenario: Err(error), run: None }
    }

    pub(super) fn title(&self) -> &str {
        self.scenario.as_ref().map_or(&self.name, |scenario| &scenario.title)
    }
}

pub(super) struct App {
    lab: Lab,
    predict: bool,
    pub theme: Theme,
    /// Never empty.
    pub entries: Vec<Entry>,
    pub chosen: usize,
    is_on_run: bool,
    pub shows_help: bool,
    /// What the last key did, shown until the next.
    pub notice: Option<String>,
    exported: Vec<PathBuf>,
    pub is_done: bool,
}

impl App {
    /// Given one scenario, it starts running it.
    pub fn new(lab: Lab, entries: Vec<Entry>, predict: bool, theme: Theme) -> Self {
        let mut app = Self {
            lab,
            predict,
            theme,
            entries,
            chosen: 0,
            is_on_run: false,
            shows_help: false,
            notice: None,
            exported: Vec::new(),
            is_done: false,
        };
        if app.entries.len() == 1 {
            app.start();
        }
        app
    }

    /// The run that is on screen.
    pub fn run(&self) -> Option<&Run> {
        self.entries[self.chosen].run.as_ref().filter(|_| self.is_on_run)
    }

    fn run_mut(&mut self) -> Option<&mut Run> {
        self.entries[self.chosen].run.as_mut().filter(|_| self.is_on_run)
    }

    pub fn monitor(&self) -> Option<std::sync::Arc<crate::engine::Monitor>> {
        if let State::Running(job) = &self.run()?.state { Some(job.monitor.clone()) } else { None }
    }

    pub fn screen(&self) -> Screen {
        match self.run().map(|run| &run.state) {
            None => Screen::List,
            Some(State::Running(_)) => Screen::Running,
            Some(_) => Screen::Ended,
        }
    }

    /// Returns whether there is news. Fails if the only scenario cannot run: nothing is left to show.
    pub fn follow_run(&mut self) -> Result<bool> {
        let (was_running, is_alone) = (self.screen() == Screen::Running, self.entries.len() == 1);
        let Some(run) = self.run_mut() else { return Ok(false) };
        run.follow();
        match &run.state {
            State::Failed(error) if is_alone && run.record.is_none() => Err(error.clone()),
            _ => Ok(was_running),
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Result<()> {
        let action = bindings::action(self.screen(), key);
        self.notice = None;
        let closes_help = std::mem::take(&mut self.shows_help);
        match (action, self.run_mut()) {
            (Some(Action::Interrupt), Some(Run { state: State::Running(_), .. })) => {
                return Err(Error::cancelled());
            }
            (Some(Action::Quit | Action::Interrupt), _) => self.is_done = true,
            _ if closes_help => {}
            (Some(Action::Help), _) => self.shows_help = true,
            (Some(Action::Start), _) => self.start(),
            (Some(Action::Back), _) => self.is_on_run = false,
            (Some(Action::Export), _) => self.notice = Some(self.export()),
            (Some(Action::Move(steps)), None) => {
                self.chosen = self.chosen.saturating_add_signed(steps).min(self.entries.len() - 1);
            }
            (Some(Action::Move(steps)), Some(run)) => run.move_by(steps),
            (Some(Action::Turn(steps)), Some(run)) => run.turn(steps),
            (Some(Action::SwitchPanel), Some(run)) => run.is_on_table ^= true,
            (Some(Action::Cancel), Some(Run { state: State::Running(job), .. })) => {
                job.monitor.cancel();
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self) {
        let entry = &mut self.entries[self.chosen];
        if let Ok(scenario) = &entry.scenario {
            entry.run = Some(Run::start(&self.lab, scenario, self.predict));
            self.is_on_run = true;
        }
    }

    /// Returns what to tell the user.
    fn export(&mut self) -> String {
        let Some(record) = self.run().and_then(Run::finished) else {
            return "Only a finished run can be exported.".into();
        };
        let saved = Folder::open(Path::new(RESULTS))
            .and_then(|folder| folder.save(&folder.unused_name(&record.scenario.name), record));
        match saved {
            Ok(paths) => {
                let notice = format!("Exported {} and .json", paths[0].display());
                self.exported.extend(paths);
                notice
            }
            Err(error) => error.to_string(),
        }
    }

    pub fn summary(&self) -> Vec<String> {
        let records = self.entries.iter().filter_map(|entry| entry.run.as_ref()?.finished());
        let exported = self.exported.iter().map(|path| format!("exported {}", path.display()));
        records.map(export::summary).chain(exported.map(|line| text::printable(&line))).collect()
    }
}
