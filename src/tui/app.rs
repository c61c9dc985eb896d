//! The dashboard's state, and what each key does to it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::KeyEvent;
use tui_input::Input;

use super::bindings::{self, Action, Screen};
use super::dialog::{Deed, Dialog, Question};
use super::editor::Editor;
use super::run::{Run, State};
use super::shelf::{Content, Entry, Shelf};
use super::theme::Theme;
use crate::engine::{Lab, Monitor};
use crate::error::{Error, Result};
use crate::export::Format;
use crate::record::Record;
use crate::text;

pub(super) struct App {
    pub lab: Lab,
    predict: bool,
    pub theme: Theme,
    pub shelf: Shelf,
    pub chosen: usize,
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
    /// Given one scenario or record, it opens that.
    pub fn new(lab: Lab, shelf: Shelf, predict: bool, theme: Theme) -> Self {
        let mut app = Self {
            is_untouched: shelf.entries.len() == 1,
            lab,
            predict,
            theme,
            shelf,
            chosen: 0,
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
        &self.shelf.entries[self.chosen]
    }

    /// The run that is on screen.
    pub fn run(&self) -> Option<&Run> {
        self.entry().shown().filter(|_| self.is_on_run)
    }

    pub fn run_mut(&mut self) -> Option<&mut Run> {
        self.shelf.entries[self.chosen].shown_mut().filter(|_| self.is_on_run)
    }

    /// Of the one measurement that is under way.
    pub fn monitor(&self) -> Option<&Arc<Monitor>> {
        self.shelf.entries.iter().find_map(|entry| entry.run.as_ref()?.monitor())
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
        let entries = &self.shelf.entries;
        let mut numbers: Vec<usize> =
            (0..entries.len()).filter(|&number| entries[number].matches(&self.filter)).collect();
        numbers.sort_by_key(|&number| matches!(entries[number].content, Content::Record(_)));
        numbers
    }

    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        let listed = self.listed();
        self.chosen = listed
            .first()
            .filter(|_| !listed.contains(&self.chosen))
            .map_or(self.chosen, |&first| first);
    }

    /// Takes in the jobs' news, and returns whether there is any.
    pub fn follow(&mut self) -> Result<bool> {
        let runs = self
            .shelf
            .entries
            .iter_mut()
            .flat_map(|entry| entry.run.iter_mut().chain(&mut entry.preview));
        let has_news = runs.fold(false, |any, run| run.follow() | any) | self.shelf.follow();
        self.start_next();
        if has_news && !self.is_on_run && !self.filter.is_empty() {
            self.set_filter(&self.filter.clone());
        }
        match self.run() {
            Some(Run { state: State::Failed(error), record: None, .. }) if self.is_untouched => {
                Err(error.clone())
            }
            _ => Ok(has_news),
        }
    }

    /// Looks at the disk, and returns whether anything has changed there.
    pub fn refresh(&mut self) -> bool {
        let changed = self.shelf.refresh();
        if changed.contains(&self.chosen) && self.is_on_run {
            self.notice =
                Some("The file has changed, and this is its theory. Press r to measure it.".into());
            let entry = &mut self.shelf.entries[self.chosen];
            entry.preview = entry
                .scenario()
                .map(|scenario| Run::start(&self.lab, scenario, true, entry.shown()));
            self.is_untouched = false;
            if self.editor.is_some() {
                self.open_editor();
            }
        }
        !changed.is_empty()
    }

    pub fn press(&mut self, key: KeyEvent) -> Result<()> {
        let action = bindings::action(self.screen(), key);
        (self.notice, self.is_untouched) = (None, false);
        self.dialog = match (action, self.dialog.take()) {
            (Some(Action::Interrupt), _) if self.monitor().is_some() => {
                return Err(Error::cancelled());
            }
            (Some(Action::Interrupt), Some(Dialog::Confirm(_, Deed::Quit))) => {
                return Err(Error::cancelled());
            }
            (Some(Action::Interrupt), _) => self.ask_before(Deed::Quit),
            (_, Some(dialog)) => self.answer(dialog, key),
            (action, None) => action.and_then(|action| self.act(action)),
        };
        Ok(())
    }

    /// Returns the dialog that this opens, if any.
    pub fn act(&mut self, action: Action) -> Option<Dialog> {
        let is_hidden = !self.is_on_run && !self.listed().contains(&self.chosen);
        match action {
            Action::Open | Action::Measure | Action::Edit if is_hidden => {}
            Action::Open => self.open(),
            Action::Measure => return self.ask_to_measure(),
            Action::Reseed => return self.next_seed().then(|| self.ask_to_measure())?,
            Action::MeasureAll => return self.ask_before(Deed::Measure(self.listed())),
            Action::Pause => self.monitor()?.toggle_pause(),
            Action::Cancel => return self.ask_before(Deed::Cancel),
            Action::Filter => {
                return Some(Dialog::Text(Question::Filter, Input::new(self.filter.clone())));
            }
            Action::Move(steps) => self.move_by(steps),
            Action::Turn(steps) => self.run_mut()?.turn(steps),
            Action::SwitchPanel(steps) => self.run_mut()?.switch_panel(steps),
            Action::MoveCursor(steps) => self.run_mut()?.move_cursor(steps),
            Action::Edit => {
                self.open_editor();
                self.run_mut()?.focus.panel = Default::default();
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
            Action::Quit | Action::Interrupt => return self.ask_before(Deed::Quit),
        }
        None
    }

    fn move_by(&mut self, steps: isize) {
        let listed = self.listed();
        if let Some(editor) = &mut self.editor {
            editor.chosen = editor
                .chosen
                .saturating_add_signed(steps)
                .min(editor.params.len().saturating_sub(1));
        } else if let Some(run) = self.run_mut() {
            run.move_by(steps);
        } else if let Some(place) = listed.iter().position(|&number| number == self.chosen) {
            self.chosen = listed[place.saturating_add_signed(steps).min(listed.len() - 1)];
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
        self.shelf.entries[self.chosen].preview = None;
    }

    fn open(&mut self) {
        let entry = &mut self.shelf.entries[self.chosen];
        match (&entry.content, &entry.path) {
            (Content::Record(_), Some(path)) => entry.run = Some(Run::opened(Record::load(path))),
            (Content::Scenario(Err(_)), _) => return,
            _ if entry
                .run
                .as_ref()
                .is_some_and(|run| run.monitor().is_some() || run.finished().is_some()) => {}
            _ => self.carry_out(Deed::Measure(vec![self.chosen])),
        }
        self.is_on_run = self.entry().shown().is_some();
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
        self.ask_before(Deed::Measure(vec![self.chosen]))
    }

    /// Does it at once, unless that would drop a long run.
    pub fn ask_before(&mut self, deed: Deed) -> Option<Dialog> {
        let at_stake = self.shelf.entries.iter().enumerate().find_map(|(number, entry)| {
            let (run, took) = entry.run.as_ref().and_then(|run| Some((run, run.at_stake()?)))?;
            let verb = match &deed {
                Deed::Quit => "Quit",
                Deed::Measure(numbers) if numbers.contains(&number) => "Run it again",
                Deed::Cancel if run.monitor().is_some() => "Cancel it",
                _ => return None,
            };
            let (name, took) = (text::fit(&entry.name, 40), text::duration(took));
            Some(match run.monitor() {
                Some(_) => format!("{name} has been running for {took}. {verb}, and lose that?"),
                None => format!("{name} took {took}, and was never exported. {verb}, and lose it?"),
            })
        });
        match at_stake {
            Some(question) => return Some(Dialog::Confirm(question, deed)),
            None => self.carry_out(deed),
        }
        None
    }

    pub fn carry_out(&mut self, deed: Deed) {
        match deed {
            Deed::Quit => self.is_done = true,
            Deed::Overwrite(path) => self.save(&path),
            Deed::Cancel => {
                self.queue.clear();
                self.monitor().into_iter().for_each(|monitor| monitor.cancel());
            }
            Deed::Measure(numbers) => {
                for &number in &numbers {
                    let entry = &self.shelf.entries[number];
                    entry.run.iter().filter_map(Run::monitor).for_each(|monitor| monitor.cancel());
                    if matches!(entry.content, Content::Scenario(_))
                        && !self.queue.contains(&number)
                    {
                        self.queue.push_back(number);
                    }
                }
                self.editor = None;
                self.start_next();
                self.is_on_run |= numbers.len() == 1 && !self.queue.contains(&self.chosen);
            }
        }
    }

    fn start_next(&mut self) {
        if self.monitor().is_none()
            && let Some(number) = self.queue.pop_front()
        {
            let entry = &mut self.shelf.entries[number];
            entry.run = entry
                .scenario()
                .map(|scenario| Run::start(&self.lab, scenario, self.predict, entry.shown()));
            entry.preview = None;
        }
    }
}
