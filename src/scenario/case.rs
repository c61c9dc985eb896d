//! One point of a scenario: a single value for each parameter that it uses.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::{Param, Setting, Value};
use crate::error::Error;
use crate::keys::Input;

/// The getters return `None` for a parameter that was not given and has no fixed default.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    /// The name of its `[[case]]` table, if it has one.
    pub name: Option<String>,
    /// Each holds exactly one value.
    pub(super) settings: Vec<Setting>,
    /// For each parameter whose file was read, a digest of what it holds, if that is known.
    pub inputs: Vec<(&'static str, Option<u64>)>,
}

impl Case {
    /// Its name and swept values, as in `small hash=xxh3 vnodes=100`.
    pub fn id(&self) -> String {
        self.id_without("")
    }

    /// The same, less one swept parameter: what the cases along that sweep have in common.
    pub fn id_without(&self, left_out: &str) -> String {
        let swept = self.swept().filter(|(name, _)| *name != left_out);
        let words = swept.map(|(name, value)| format!("{name}={value}"));
        self.name.iter().cloned().chain(words).collect::<Vec<_>>().join(" ")
    }

    pub fn swept(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        let swept = self.settings.iter().filter(|setting| setting.is_sweep);
        swept.map(|setting| (setting.param.name, &setting.values[0]))
    }

    fn setting(&self, name: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.param.name == name)
    }

    pub fn value(&self, param: &Param) -> Option<&Value> {
        self.setting(param.name).map(|setting| &setting.values[0])
    }

    pub fn has(&self, param: &Param) -> bool {
        self.value(param).is_some()
    }

    /// Whether the user wrote it, as opposed to a default.
    pub fn is_given(&self, param: &Param) -> bool {
        self.setting(param.name).is_some_and(|setting| setting.place.is_some())
    }

    pub fn count(&self, param: &Param) -> Option<u64> {
        if let Value::Count(count) = self.value(param)? { Some(*count) } else { None }
    }

    pub fn number(&self, param: &Param) -> Option<f64> {
        self.value(param)?.as_number()
    }

    pub fn flag(&self, param: &Param) -> Option<bool> {
        if let Value::Flag(flag) = self.value(param)? { Some(*flag) } else { None }
    }

    pub fn text(&self, param: &Param) -> Option<&str> {
        if let Value::Text(text) = self.value(param)? { Some(text) } else { None }
    }

    pub fn choice<T: FromStr>(&self, param: &Param) -> Option<T> {
        self.text(param)?.parse().ok()
    }

    pub fn input(&self, param: &Param) -> Option<Input> {
        Some(match Input::new(self.text(param)?.as_ref()) {
            Input::File(path) => Input::File(self.setting(param.name)?.folder.join(path)),
            Input::Stdin => Input::Stdin,
        })
    }

    /// The value of a parameter that has a fixed default, read by one of the getters above.
    pub fn get<'a, T>(&'a self, param: &Param, getter: fn(&'a Self, &Param) -> Option<T>) -> T {
        getter(self, param)
            .unwrap_or_else(|| panic!("`{}` has no default of that type", param.name))
    }

    /// Records the value that the experiment worked out, or puts another in a given one's place.
    pub fn resolve(&mut self, param: &'static Param, value: Value) {
        match self.settings.iter_mut().find(|setting| setting.param.name == param.name) {
            Some(setting) => setting.values = vec![value],
            None => self.settings.push(Setting {
                param,
                values: vec![value],
                is_sweep: false,
                place: None,
                folder: PathBuf::new(),
            }),
        }
    }

    pub fn note_input(&mut self, param: &Param, digest: Option<u64>) {
        self.inputs.push((param.name, digest));
    }

    /// Takes the values that an experiment worked out for it elsewhere.
    pub fn restore(&mut self, resolved: Vec<(&'static Param, Value)>) {
        self.settings.retain(|own| resolved.iter().any(|(param, _)| param.name == own.param.name));
        resolved.into_iter().for_each(|(param, value)| self.resolve(param, value));
    }

    /// Drops what a resolved value has made useless. That is an error if the user gave it.
    pub fn drop_unused(&mut self) -> Option<Error> {
        let all = self.clone();
        let is_unused = |setting: &mut Setting| {
            setting.param.condition.as_ref().is_some_and(|condition| !(condition.holds)(&all))
        };
        let dropped: Vec<Setting> = self.settings.extract_if(.., is_unused).collect();
        let given = dropped.iter().find(|setting| setting.place.is_some())?;
        Some(Error::input(format!("no case uses `{}`", given.param.name)).at(given.place.as_ref()))
    }

    /// Points `error` at where the first of `params` that the user gave was written.
    pub fn blame(&self, params: &[&Param], error: Error) -> Error {
        error.at(params.iter().find_map(|param| self.setting(param.name)?.place.as_ref()))
    }

    pub fn reject(&self, params: &[&Param], message: impl fmt::Display) -> Error {
        self.blame(params, Error::input(message))
    }
}
