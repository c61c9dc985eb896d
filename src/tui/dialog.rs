//! Questions that take the keyboard until they are answered.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::app::App;
use super::bindings::{self, Action};
use crate::export::Format;
use crate::scenario::{Kind, ParamSpec};

pub(super) enum Dialog {
    /// With its first line that is shown.
    Help(usize),
    Text(Question, Input),
    Confirm(String, Deed),
    /// With the chosen one's place.
    Formats(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Question {
    Filter,
    Value(&'static ParamSpec),
    Name,
}

/// What is done only once the user agrees.
pub(super) enum Deed {
    Quit,
    Measure(Vec<usize>),
    Cancel,
    Overwrite(PathBuf),
}

impl App {
    /// Returns the dialog that is open afterwards.
    pub fn answer(&mut self, dialog: Dialog, key: KeyEvent) -> Option<Dialog> {
        let moved = |from: usize| match bindings::action(self.screen(), key) {
            Some(Action::Move(steps)) => Some(from.saturating_add_signed(steps)),
            _ => None,
        };
        match (dialog, key.code) {
            (Dialog::Text(Question::Filter, _), KeyCode::Esc) => self.set_filter(""),
            (_, KeyCode::Esc) => {}
            (Dialog::Help(_), KeyCode::Char('q')) => return self.ask_before(Deed::Quit),
            (Dialog::Help(line), _) => return moved(line).map(Dialog::Help),
            (Dialog::Confirm(_, deed), KeyCode::Char('y' | 'Y')) => self.carry_out(deed),
            (Dialog::Confirm(..), _) => {}
            (Dialog::Formats(chosen), KeyCode::Enter) => {
                self.export(&Format::value_variants()[chosen..=chosen])
            }
            (Dialog::Formats(chosen), _) => {
                return moved(chosen)
                    .map(|chosen| Dialog::Formats(chosen.min(Format::value_variants().len() - 1)));
            }
            (Dialog::Text(Question::Filter, _), KeyCode::Enter | KeyCode::Down | KeyCode::Up) => {}
            (Dialog::Text(Question::Name, name), KeyCode::Enter) => {
                return self.save_as(name.value());
            }
            (Dialog::Text(question @ Question::Value(param), typed), KeyCode::Enter) => {
                return (!self.edit(param, typed.value())).then_some(Dialog::Text(question, typed));
            }
            (
                Dialog::Text(question @ Question::Value(ParamSpec { kind: Kind::Path, .. }), typed),
                KeyCode::Tab,
            ) => {
                return Some(Dialog::Text(
                    question,
                    completed(typed.value()).map_or(typed, Input::new),
                ));
            }
            (Dialog::Text(question, mut typed), _) => {
                typed.handle_event(&Event::Key(key));
                if matches!(question, Question::Filter) {
                    self.set_filter(typed.value());
                }
                return Some(Dialog::Text(question, typed));
            }
        }
        None
    }
}

/// As much of a path as all the files that start like this have in common.
fn completed(typed: &str) -> Option<String> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let files = Path::new(".").join(folder).read_dir().ok()?.flatten();
    let names = files.filter_map(|file| {
        Some(file.file_name().into_string().ok()? + if file.path().is_dir() { "/" } else { "" })
    });
    let shared = |a: String, b: String| {
        a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|pair| pair.0).collect()
    };
    Some(folder.to_owned() + &names.filter(|name| name.starts_with(start)).reduce(shared)?)
}
