//! Changing a scenario's parameters, and saving the result.

use std::path::Path;

use tui_input::Input;

use super::app::{App, Editor};
use super::catalog::SCENARIOS;
use super::dialog::{Dialog, PendingAction, Question};
use super::run::Run;
use crate::error::Error;
use crate::export::Folder;
use crate::scenario::{Bounds, Fallback, Kind, ParamSpec, ParamSummary, quantity};
use crate::text;

impl App {
    /// Lists the parameters as they now stand, and starts on their theory.
    pub fn open_editor(&mut self) {
        let entry = &mut self.catalog.entries[self.selected];
        let Some(scenario) = entry.scenario() else { return self.refuse_record() };
        let mut params =
            scenario.as_ref().map(|scenario| scenario.param_summaries()).unwrap_or_default();
        params.retain(|summary| {
            summary.is_used || entry.edits.iter().any(|edit| edit.0 == summary.param.name)
        });
        let was_on = self
            .editor
            .take()
            .and_then(|editor| Some(editor.params.get(editor.selected)?.param.name));
        let selected =
            params.iter().position(|summary| Some(summary.param.name) == was_on).unwrap_or(0);
        if was_on.is_some() || entry.current().is_none() {
            entry.preview = Some(Run::start(&self.lab, scenario, true, entry.current()));
        }
        self.editor = Some(Editor { params, selected });
        self.is_on_run = true;
    }

    fn selected_param(&self) -> Option<&ParamSummary> {
        self.editor.as_ref().and_then(|editor| editor.params.get(editor.selected))
    }

    /// What a default that depends on other parameters comes to, if that is the same in every case.
    pub fn derived(&self, param: &ParamSpec) -> Option<String> {
        let cases = &self.entry().current()?.record.as_ref()?.scenario.cases;
        let value = cases.first()?.params.get(param.name)?;
        cases.iter().all(|case| case.params.get(param.name) == Some(value)).then(|| {
            match (value.as_u64(), value.as_str()) {
                (Some(count), _) => text::count(count),
                (_, Some(word)) => word.into(),
                _ => value.to_string(),
            }
        })
    }

    pub fn start_typing(&mut self, name: Option<&str>) -> Option<Dialog> {
        let editor = self.editor.as_mut()?;
        if let Some(name) = name {
            let position = editor.params.iter().position(|summary| summary.param.name == name);
            self.notice = position.is_none().then(|| format!("This experiment has no `{name}`."));
            editor.selected = position?;
        }
        self.selected_param().map(|summary| {
            Dialog::Text(Question::Value(summary.param), Input::new(summary.value.clone()))
        })
    }

    /// Sets a parameter. An empty value undoes an earlier edit. Returns false if the value is refused.
    pub fn edit(&mut self, param: &'static ParamSpec, entered: &str) -> bool {
        let entry = &mut self.catalog.entries[self.selected];
        let earlier = entry.edits.clone();
        entry.edits.retain(|edit| edit.0 != param.name);
        if !entered.trim().is_empty() {
            entry.edits.push((param.name, entered.into()));
        }
        if let Some(Err(error)) = entry.scenario() {
            entry.edits = earlier;
            self.notice = Some(error.in_one_line());
            return false;
        }
        if self.editor.is_some() {
            self.open_editor();
        }
        true
    }

    pub fn reset_param(&mut self) {
        if let Some(&ParamSummary { param, .. }) = self.selected_param() {
            self.edit(param, "");
        }
    }

    pub fn step_param(&mut self, steps: isize) {
        let Some(ParamSummary { param, value: entered, .. }) = self.selected_param() else {
            return;
        };
        let derived = self.derived(param).filter(|_| entered.is_empty());
        match stepped(param, derived.as_ref().unwrap_or(entered), steps) {
            Some(entered) => _ = self.edit(param, &entered),
            None => self.notice = Some("Press Enter to type a value.".into()),
        }
    }

    /// Returns false if the entry has no seed to change.
    pub fn next_seed(&mut self) -> bool {
        let Some(Ok(scenario)) = self.entry().scenario() else { return false };
        let seed =
            scenario.param_summaries().into_iter().find(|summary| summary.param.name == "seed");
        seed.is_some_and(|seed| {
            self.edit(
                seed.param,
                &quantity::count(&seed.value).unwrap_or(0).wrapping_add(1).to_string(),
            )
        })
    }

    pub fn start_saving(&mut self) -> Option<Dialog> {
        if self.entry().scenario().is_none() {
            self.refuse_record();
            return None;
        }
        Some(Dialog::Text(
            Question::Name,
            Input::new(format!("my-{}", self.entry().name.trim_start_matches("my-"))),
        ))
    }

    pub fn save_as(&mut self, entered: &str) -> Option<Dialog> {
        let name = entered.trim().trim_end_matches(".toml");
        if name.is_empty() || name.contains(std::path::is_separator) {
            self.notice = Some("Give a name with no folder in it.".into());
            return Some(Dialog::Text(Question::Name, Input::new(entered.into())));
        }
        let path = Path::new(SCENARIOS).join(format!("{name}.toml"));
        if path.exists() {
            return Some(Dialog::Confirm(
                format!("{} exists. Replace it?", path.display()),
                PendingAction::Overwrite(path),
            ));
        }
        self.save(&path);
        None
    }

    pub fn save(&mut self, path: &Path) {
        let Some(scenario) = self.entry().scenario() else { return };
        let saved = scenario.and_then(|mut scenario| {
            if self.entry().path.as_deref() != Some(path) {
                scenario.title =
                    format!("{}: {}", crate::engine::catalog::stem(path), scenario.title);
            }
            let toml = scenario.to_toml(Path::new(SCENARIOS));
            Folder::open(Path::new(SCENARIOS))?.replace(path, |out| out.write_all(toml.as_bytes()))
        });
        self.notice = Some(
            saved
                .as_ref()
                .map_or_else(Error::in_one_line, |()| format!("Saved {}", path.display())),
        );
        if saved.is_ok() {
            // The file holds the edits now, and they must not outlast its next change.
            let number = self.catalog.add_file(path);
            self.catalog.entries[number].edits.clear();
            if number == self.selected && self.editor.is_some() {
                self.open_editor();
            }
        }
    }
}

/// Gives the next choice, or half or twice a number.
fn stepped(param: &ParamSpec, entered: &str, steps: isize) -> Option<String> {
    if let (Fallback::Derived { example, .. }, "", Kind::Count { .. } | Kind::Number(_)) =
        (&param.fallback, entered, &param.kind)
    {
        return Some((*example).into());
    }
    let factor = if steps > 0 { 2.0 } else { 0.5 };
    match param.kind {
        Kind::Choice(names) => {
            let position = names().iter().position(|name| *name == entered);
            let names = names();
            let next = position
                .map_or(0, |position| (position as isize + steps).rem_euclid(names.len() as isize));
            Some(names[next as usize].into())
        }
        Kind::Flag => Some((entered != "true").to_string()),
        Kind::Count { min, max } => {
            let count = quantity::count(entered)?;
            let next = if count < 8 {
                count.saturating_add_signed(steps as i64)
            } else {
                (count as f64 * factor) as u64
            };
            Some(next.clamp(min, max).to_string())
        }
        Kind::Size { min } => {
            Some(((param.parse(entered).ok()?.as_number()? * factor) as u64).max(min).to_string())
        }
        // A share, or a factor near 1, would soon leave its range by doubling.
        Kind::Number(Bounds::Within(0.0, 1.0) | Bounds::Above(1.0, _)) => Some(text::significant(
            ((quantity::number(entered)? + 0.1 * steps as f64) * 1e6).round() / 1e6,
            7,
        )),
        Kind::Number(_) | Kind::NumberOr(..) => {
            Some((quantity::number(entered)? * factor).to_string())
        }
        Kind::Milliseconds => {
            Some(format!("{}ms", param.parse(entered).ok()?.as_number()? * factor))
        }
        Kind::Text | Kind::TextOrNothing | Kind::Path | Kind::Servers => None,
    }
}
