//! What each key does while a dialog is open.

use std::path::Path;

use clap::ValueEnum;
use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::app::App;
use super::bindings::{self, Action};
use super::dialog::{Dialog, PendingAction, Question};
use crate::export::Format;
use crate::scenario::{Kind, ParamSpec};

impl App {
    /// Returns the dialog that is open afterwards.
    pub fn press_in_dialog(&mut self, dialog: Dialog, key: KeyEvent) -> Option<Dialog> {
        let moved = |from: usize| match bindings::action(self.screen(), key) {
            Some(Action::Move(steps)) => Some(from.saturating_add_signed(steps)),
            _ => None,
        };
        match (dialog, key.code) {
            (Dialog::Text(Question::Filter, _), KeyCode::Esc) => self.set_filter(""),
            (_, KeyCode::Esc) => return None,
            (Dialog::Help(_), KeyCode::Char('q')) => {
                return self.confirm_if_costly(PendingAction::Quit);
            }
            (Dialog::Help(line), _) => return moved(line).map(Dialog::Help),
            (Dialog::Confirm(_, pending), KeyCode::Char('y' | 'Y')) => self.perform(pending),
            (Dialog::Confirm(..), _)
            | (Dialog::Text(Question::Filter, _), KeyCode::Enter | KeyCode::Down | KeyCode::Up) => {
            }
            (Dialog::Formats(selected), KeyCode::Enter) => {
                self.export(&Format::value_variants()[selected..=selected]);
            }
            (Dialog::Formats(selected), _) => {
                return moved(selected).map(|selected| {
                    Dialog::Formats(selected.min(Format::value_variants().len() - 1))
                });
            }
            (Dialog::Text(Question::Name, name), KeyCode::Enter) => {
                return self.save_as(name.value());
            }
            (Dialog::Text(question @ Question::Value(param), entered), KeyCode::Enter) => {
                return (!self.edit(param, entered.value()))
                    .then_some(Dialog::Text(question, entered));
            }
            (
                Dialog::Text(
                    question @ Question::Value(ParamSpec { kind: Kind::Path, .. }),
                    entered,
                ),
                KeyCode::Tab,
            ) => {
                return Some(Dialog::Text(
                    question,
                    completed(entered.value()).map_or(entered, Input::new),
                ));
            }
            (Dialog::Text(question, mut entered), _) => {
                entered.handle_event(&Event::Key(key));
                if matches!(question, Question::Filter) {
                    self.set_filter(entered.value());
                }
                return Some(Dialog::Text(question, entered));
            }
        }
        None
    }
}

/// Extends a path as far as all the files that start with it agree.
fn completed(entered: &str) -> Option<String> {
    let (folder, start) = entered.split_at(entered.rfind('/').map_or(0, |slash| slash + 1));
    let files = Path::new(".").join(folder).read_dir().ok()?.flatten();
    let names = files.filter_map(|file| {
        Some(file.file_name().into_string().ok()? + if file.path().is_dir() { "/" } else { "" })
    });
    let shared = |a: String, b: String| {
        a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|pair| pair.0).collect()
    };
    Some(folder.to_owned() + &names.filter(|name| name.starts_with(start)).reduce(shared)?)
}
