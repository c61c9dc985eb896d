//! The dashboard's state, and what each key does to it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::KeyEvent;
use tui_input::Input;

use super::bindings::{self, Action, Screen};
use super::dialog::{Dialog, PendingAction, Question};

use super::catalog::{Catalog, Content, Entry};
use super::run::{Panel, Run, State};
use super::theme::Theme;
use crate::engine::{Lab, Monitor};
use crate::error::{Error, Result};
use crate::export::Format;
use crate::record::Record;
use crate::scenario::ParamSummary;
use crate::text;

/// The state of the panel of parameters.
pub(super) struct Editor {
    /// The parameters that the scenario uses.
    pub params: Vec<ParamSummary>,
    pub selected: usize,
}

pub(super) struct App {
    pub lab: Lab,
    predict: bool,
    pub theme: Theme,
    pub catalog: Catalog,
    pub selected: usize,
    pub filter: String,
    pub is_on_run: bool,
    pub editor: Option<Editor>,
    pub dialog: Option<Dialog>,
    /// The entries that wait to be measured. One runs at a time, so that none disturbs another.
    pub queue: VecDeque<usize>,
    pub pinned: Option<Arc<Record>>,
    /// What the last key did, shown until the next.
    pub notice: Option<String>,
    pub uses_mouse: bool,
    pub exported: Vec<PathBuf>,
    /// Until a key is pressed, a lone scenario that cannot run ends the program.
    is_untouched: bool,
    pub is_done: bool,
}

impl App {
    /// If the catalog has only one scenario or record, that is opened at once.
    pub fn new(lab: Lab, catalog: Catalog, predict: bool, theme: Theme) -> Self {
        let mut app = Self {
            is_untouched: catalog.entries.len() == 1,
            lab,
            predict,
            theme,
            catalog,
            selected: 0,
            filter: String::new(),
            is_on_run: false,
            editor: None,
            dialog: None,
            queue: VecDeque::new(),
            pinned: None,
            notice: None,
            uses_mouse: false,
            exported: Vec::new(),
            is_done: false,
        };
        if app.is_untouched {
            app.open();
        }
        app
    }

    pub fn entry(&self) -> &Entry {
        &self.catalog.entries[self.selected]
    }

    /// The run that is on screen.
    pub fn run(&self) -> Option<&Run> {
        self.entry().current().filter(|_| self.is_on_run)
    }

    pub fn run_mut(&mut self) -> Option<&mut Run> {
        self.catalog.entries[self.selected].current_mut().filter(|_| self.is_on_run)
    }

    /// The monitor of the one measurement that is under way.
    pub fn monitor(&self) -> Option<&Arc<Monitor>> {
        self.catalog.entries.iter().find_map(|entry| entry.run.as_ref()?.monitor())
    }

    pub fn screen(&self) -> Screen {
        match self.run() {
            None => Screen::List,
            Some(_) if self.editor.is_some() => Screen::Editor,
            Some(run) if run.monitor().is_some() && self.entry().preview.is_none() => {
                Screen::Running
            }
            Some(_) => Screen::Ended,
        }
    }

    /// The numbers of the entries that the filter leaves: scenarios, and then records.
    pub fn listed(&self) -> Vec<usize> {
        let entries = &self.catalog.entries;
        let mut numbers: Vec<usize> =
            (0..entries.len()).filter(|&number| entries[number].matches(&self.filter)).collect();
        numbers.sort_by_key(|&number| matches!(entries[number].content, Content::Record(_)));
        numbers
    }

    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        let listed = self.listed();
        self.selected = listed
            .first()
            .filter(|_| !listed.contains(&self.selected))
            .map_or(self.selected, |&first| first);
    }

    /// Collects what the jobs have done, and returns true if the screen must be drawn again.
    pub fn poll(&mut self) -> Result<bool> {
        let runs = self
            .catalog
            .entries
            .iter_mut()
            .flat_map(|entry| entry.run.iter_mut().chain(&mut entry.preview));
        let has_changed = runs.fold(false, |any, run| run.poll() | any) | self.catalog.poll();
        self.start_next();
        if has_changed && !self.is_on_run && !self.filter.is_empty() {
            self.set_filter(&self.filter.clone());
        }
        match self.run() {
            Some(Run { state: State::Failed(error), record: None, .. }) if self.is_untouched => {
                Err(error.clone())
            }
            _ => Ok(has_changed),
        }
    }

    /// Looks at the disk, and returns whether anything has changed there.
    pub fn refresh(&mut self) -> bool {
        let changed = self.catalog.refresh();
        if changed.contains(&self.selected) && self.is_on_run {
            self.notice =
                Some("The file has changed, and this is its theory. Press r to measure it.".into());
            let entry = &mut self.catalog.entries[self.selected];
            entry.preview = entry
                .scenario()
                .map(|scenario| Run::start(&self.lab, scenario, true, entry.current()));
            self.is_untouched = false;
            if self.editor.is_some() {
                self.open_editor();
            }
        }
        !changed.is_empty()
    }

    pub fn press(&mut self, key: KeyEvent) -> Result<()> {
        let action = bindings::action(self.screen(), key);
        self.notice = None;
        self.is_untouched = false;
        self.dialog = match (action, self.dialog.take()) {
            (Some(Action::Interrupt), _) if self.monitor().is_some() => {
                return Err(Error::cancelled());
            }
            (Some(Action::Interrupt), Some(Dialog::Confirm(_, PendingAction::Quit))) => {
                return Err(Error::cancelled());
            }
            (Some(Action::Interrupt), _) => self.confirm_if_costly(PendingAction::Quit),
            (_, Some(dialog)) => self.press_in_dialog(dialog, key),
            (action, None) => action.and_then(|action| self.act(action)),
        };
        Ok(())
    }

    /// Returns the dialog that this opens, if any.
    pub fn act(&mut self, action: Action) -> Option<Dialog> {
        let is_hidden = !self.is_on_run && !self.listed().contains(&self.selected);
        match action {
            Action::Open | Action::Measure | Action::Edit if is_hidden => {}
            Action::Open => self.open(),
            Action::Measure => return self.ask_to_measure(),
            Action::Reseed => return self.next_seed().then(|| self.ask_to_measure())?,
            Action::MeasureAll => {
                return self.confirm_if_costly(PendingAction::Measure(self.listed()));
            }
            Action::Pause => self.monitor()?.toggle_pause(),
            Action::Cancel => return self.confirm_if_costly(PendingAction::Cancel),
            Action::Filter => {
                return Some(Dialog::Text(Question::Filter, Input::new(self.filter.clone())));
            }
            Action::Move(steps) => self.move_by(steps),
            Action::SwitchPlot(steps) => self.run_mut()?.switch_plot(steps),
            Action::SwitchPanel(steps) => self.run_mut()?.switch_panel(steps),
            Action::MoveCursor(steps) => self.run_mut()?.move_cursor(steps),
            Action::Edit => {
                self.open_editor();
                self.run_mut()?.focus.panel = Panel::Plot;
            }
            Action::Type(name) => return self.start_typing(name),
            Action::Step(steps) => self.step_param(steps),
            Action::Reset => self.reset_param(),
            Action::Save => return self.start_saving(),
            Action::Pin => self.pin(),
            Action::Export => self.export(&Format::SAVED),
            Action::ExportAs => return Some(Dialog::Formats(0)),
            Action::ToggleMouse => {
                self.uses_mouse ^= true;
                self.notice = Some(
                    if self.uses_mouse {
                        "The mouse scrolls and clicks."
                    } else {
                        "The mouse selects text."
                    }
                    .into(),
                );
            }
            Action::ToggleBraille => self.theme.has_braille ^= true,
            Action::Back => self.go_back(),
            Action::Help => return Some(Dialog::Help(0)),
            Action::Quit | Action::Interrupt => return self.confirm_if_costly(PendingAction::Quit),
        }
        None
    }

    fn move_by(&mut self, steps: isize) {
        let listed = self.listed();
        if let Some(editor) = &mut self.editor {
            editor.selected = editor
                .selected
                .saturating_add_signed(steps)
                .min(editor.params.len().saturating_sub(1));
        } else if let Some(run) = self.run_mut() {
            run.move_by(steps);
        } else if let Some(position) = listed.iter().position(|&number| number == self.selected) {
            self.selected = listed[position.saturating_add_signed(steps).min(listed.len() - 1)];
        }
    }

    fn go_back(&mut self) {
        if self.run_mut().and_then(|run| run.focus.cursor.take()).is_some()
            || self.editor.take().is_some()
        {
            return;
        }
        if !std::mem::take(&mut self.is_on_run) {
            self.filter.clear();
        }
        self.catalog.entries[self.selected].preview = None;
    }

    fn open(&mut self) {
        let entry = &mut self.catalog.entries[self.selected];
        match (&entry.content, &entry.path) {
            (Content::Record(_), Some(path)) => entry.run = Some(Run::opened(Record::load(path))),
            (Content::Scenario(Err(_)), _) => return,
            _ if entry
                .run
                .as_ref()
                .is_some_and(|run| run.monitor().is_some() || run.finished().is_some()) => {}
            _ => self.perform(PendingAction::Measure(vec![self.selected])),
        }
        self.is_on_run = self.entry().current().is_some();
    }

    pub fn refuse_record(&mut self) {
        self.notice =
            Some("This is a saved record. Its scenario is what can be run and changed.".into());
    }

    fn ask_to_measure(&mut self) -> Option<Dialog> {
        if self.entry().scenario().is_none() {
            self.refuse_record();
            return None;
        }
        self.confirm_if_costly(PendingAction::Measure(vec![self.selected]))
    }

    /// Performs the action at once, unless it would discard a long run. Then it returns a question.
    pub fn confirm_if_costly(&mut self, pending: PendingAction) -> Option<Dialog> {
        let unsaved_time = self.catalog.entries.iter().enumerate().find_map(|(number, entry)| {
            let (run, took) =
                entry.run.as_ref().and_then(|run| Some((run, run.unsaved_time()?)))?;
            let verb = match &pending {
                PendingAction::Quit => "Quit",
                PendingAction::Measure(numbers) if numbers.contains(&number) => "Run it again",
                PendingAction::Cancel if run.monitor().is_some() => "Cancel it",
                _ => return None,
            };
            let name = text::fit(&entry.name, 40);
            let took = text::duration(took);
            Some(match run.monitor() {
                Some(_) => format!("{name} has been running for {took}. {verb}, and lose that?"),
                None => format!("{name} took {took}, and was never exported. {verb}, and lose it?"),
            })
        });
        match unsaved_time {
            Some(question) => return Some(Dialog::Confirm(question, pending)),
            None => self.perform(pending),
        }
        None
    }

    pub fn perform(&mut self, pending: PendingAction) {
        match pending {
            PendingAction::Quit => self.is_done = true,
            PendingAction::Overwrite(path) => self.save(&path),
            PendingAction::Cancel => {
                self.queue.clear();
                if let Some(monitor) = self.monitor() {
                    monitor.cancel();
                }
            }
            PendingAction::Measure(numbers) => {
                for &number in &numbers {
                    let entry = &self.catalog.entries[number];
                    if let Some(monitor) = entry.run.as_ref().and_then(Run::monitor) {
                        monitor.cancel();
                    }
                    if matches!(entry.content, Content::Scenario(_))
                        && !self.queue.contains(&number)
                    {
                        self.queue.push_back(number);
                    }
                }
                self.editor = None;
                self.start_next();
                self.is_on_run |= numbers.len() == 1 && !self.queue.contains(&self.selected);
            }
        }
    }

    fn start_next(&mut self) {
        if self.monitor().is_none()
            && let Some(number) = self.queue.pop_front()
        {
            let entry = &mut self.catalog.entries[number];
            entry.run = entry
                .scenario()
                .map(|scenario| Run::start(&self.lab, scenario, self.predict, entry.current()));
            entry.preview = None;
        }
    }
}
