//! Changing a scenario's parameters, and saving the result.

use std::path::Path;

use tui_input::Input;

use super::app::App;
use super::dialog::{Deed, Dialog, Question};
use super::run::Run;
use super::shelf::SCENARIOS;
use crate::error::Error;
use crate::export::Folder;
use crate::scenario::{Bounds, Fallback, Kind, ParamSpec, Written, quantity};
use crate::text;

pub(super) struct Editor {
    /// Those that the scenario uses.
    pub params: Vec<Written>,
    pub chosen: usize,
}

impl App {
    /// Lists the parameters as they now stand, and starts on their theory.
    pub fn open_editor(&mut self) {
        let entry = &mut self.shelf.entries[self.chosen];
        let Some(scenario) = entry.scenario() else { return self.refuse_record() };
        let mut params = scenario.as_ref().map(|scenario| scenario.written()).unwrap_or_default();
        params.retain(|written| {
            written.is_used || entry.edits.iter().any(|edit| edit.0 == written.param.name)
        });
        let was_on = self
            .editor
            .take()
            .and_then(|editor| Some(editor.params.get(editor.chosen)?.param.name));
        let chosen =
            params.iter().position(|written| Some(written.param.name) == was_on).unwrap_or(0);
        if was_on.is_some() || entry.shown().is_none() {
            entry.preview = Some(Run::start(&self.lab, scenario, true, entry.shown()));
        }
        (self.editor, self.is_on_run) = (Some(Editor { params, chosen }), true);
    }

    fn chosen_param(&self) -> Option<&Written> {
        self.editor.as_ref().and_then(|editor| editor.params.get(editor.chosen))
    }

    /// What a default that depends on other parameters comes to, if that is the same in every case.
    pub fn derived(&self, param: &ParamSpec) -> Option<String> {
        let cases = &self.entry().shown()?.record.as_ref()?.scenario.cases;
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
            let place = editor.params.iter().position(|written| written.param.name == name);
            self.notice = place.is_none().then(|| format!("This experiment has no `{name}`."));
            editor.chosen = place?;
        }
        self.chosen_param().map(|written| {
            Dialog::Text(Question::Value(written.param), Input::new(written.typed.clone()))
        })
    }

    /// Nothing typed undoes an earlier edit. Returns whether the parameter admits the value.
    pub fn edit(&mut self, param: &'static ParamSpec, typed: &str) -> bool {
        let entry = &mut self.shelf.entries[self.chosen];
        let earlier = entry.edits.clone();
        entry.edits.retain(|edit| edit.0 != param.name);
        entry.edits.extend((!typed.trim().is_empty()).then(|| (param.name, typed.into())));
        if let Some(Err(error)) = entry.scenario() {
            (entry.edits, self.notice) = (earlier, Some(error.in_one_line()));
            return false;
        }
        if self.editor.is_some() {
            self.open_editor();
        }
        true
    }

    pub fn reset_param(&mut self) {
        if let Some(&Written { param, .. }) = self.chosen_param() {
            self.edit(param, "");
        }
    }

    pub fn step_param(&mut self, steps: isize) {
        let Some(Written { param, typed, .. }) = self.chosen_param() else { return };
        let derived = self.derived(param).filter(|_| typed.is_empty());
        match stepped(param, derived.as_ref().unwrap_or(typed), steps) {
            Some(typed) => _ = self.edit(param, &typed),
            None => self.notice = Some("Press Enter to type a value.".into()),
        }
    }

    /// Returns whether it has a seed to change.
    pub fn next_seed(&mut self) -> bool {
        let Some(Ok(scenario)) = self.entry().scenario() else { return false };
        let seed = scenario.written().into_iter().find(|written| written.param.name == "seed");
        seed.is_some_and(|seed| {
            self.edit(
                seed.param,
                &quantity::count(&seed.typed).unwrap_or(0).wrapping_add(1).to_string(),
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

    pub fn save_as(&mut self, typed: &str) -> Option<Dialog> {
        let name = typed.trim().trim_end_matches(".toml");
        if name.is_empty() || name.contains(std::path::is_separator) {
            self.notice = Some("Give a name with no folder in it.".into());
            return Some(Dialog::Text(Question::Name, Input::new(typed.into())));
        }
        let path = Path::new(SCENARIOS).join(format!("{name}.toml"));
        if path.exists() {
            return Some(Dialog::Confirm(
                format!("{} exists. Replace it?", path.display()),
                Deed::Overwrite(path),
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
            let number = self.shelf.add_file(path);
            self.shelf.entries[number].edits.clear();
            if number == self.chosen && self.editor.is_some() {
                self.open_editor();
            }
        }
    }
}

/// The next choice, or half or twice a number.
fn stepped(param: &ParamSpec, typed: &str, steps: isize) -> Option<String> {
    if let (Fallback::Derived { example, .. }, "", Kind::Count { .. } | Kind::Number(_)) =
        (&param.fallback, typed, &param.kind)
    {
        return Some((*example).into());
    }
    let factor = if steps > 0 { 2.0 } else { 0.5 };
    match param.kind {
        Kind::Choice(names) => {
            let (names, place) = (names(), names().iter().position(|name| *name == typed));
            let next =
                place.map_or(0, |place| (place as isize + steps).rem_euclid(names.len() as isize));
            Some(names[next as usize].into())
        }
        Kind::Flag => Some((typed != "true").to_string()),
        Kind::Count { min, max } => {
            let count = quantity::count(typed)?;
            let next = if count < 8 {
                count.saturating_add_signed(steps as i64)
            } else {
                (count as f64 * factor) as u64
            };
            Some(next.clamp(min, max).to_string())
        }
        Kind::Size { min } => {
            Some(((param.parse(typed).ok()?.as_number()? * factor) as u64).max(min).to_string())
        }
        // A share, or a factor near 1, would soon leave its range by doubling.
        Kind::Number(Bounds::Within(0.0, 1.0) | Bounds::Above(1.0, _)) => Some(text::significant(
            ((quantity::number(typed)? + 0.1 * steps as f64) * 1e6).round() / 1e6,
            7,
        )),
        Kind::Number(_) | Kind::NumberOr(..) => {
            Some((quantity::number(typed)? * factor).to_string())
        }
        Kind::Text | Kind::Path | Kind::Servers => None,
    }
}
