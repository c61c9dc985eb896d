//! One point of a scenario: a single value for each parameter that it uses.

use std::fmt;
use std::path::PathBuf;

use super::{Param, ParamSpec, ParamType, Setting, Value};
use crate::error::Error;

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

    pub fn value(&self, param: &ParamSpec) -> Option<&Value> {
        self.setting(param.name).map(|setting| &setting.values[0])
    }

    pub fn has(&self, param: &ParamSpec) -> bool {
        self.value(param).is_some()
    }

    /// Whether the user wrote it, as opposed to a default.
    pub fn is_given(&self, param: &ParamSpec) -> bool {
        self.setting(param.name).is_some_and(|setting| setting.place.is_some())
    }

    /// The parameter's value. It is `None` if it was not given and has no fixed default, or if this
    /// case does not use it.
    pub fn get<T: ParamType>(&self, param: &Param<T>) -> Option<T> {
        self.read(param)
    }

    /// The value of a parameter that has a fixed default, and that this case uses.
    pub fn required<T: ParamType>(&self, param: &Param<T>) -> T {
        self.get(param).unwrap_or_else(|| panic!("`{}` has no value in this case", param.name))
    }

    pub(super) fn read<T: ParamType>(&self, param: &ParamSpec) -> Option<T> {
        let setting = self.setting(param.name)?;
        T::from_value(&setting.values[0], &setting.folder)
    }

    /// Records the value that the experiment worked out, or puts another in a given one's place.
    pub fn resolve<T: Into<Value>>(&mut self, param: &'static Param<T>, value: T) {
        self.set_value(param, value.into());
    }

    pub fn set_value(&mut self, param: &'static ParamSpec, value: Value) {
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

    pub fn note_input(&mut self, param: &ParamSpec, digest: Option<u64>) {
        self.inputs.push((param.name, digest));
    }

    /// Takes the values that an experiment worked out for it elsewhere.
    pub fn restore(&mut self, resolved: Vec<(&'static ParamSpec, Value)>) {
        self.settings.retain(|own| resolved.iter().any(|(param, _)| param.name == own.param.name));
        resolved.into_iter().for_each(|(param, value)| self.set_value(param, value));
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
    pub fn blame(&self, params: &[&ParamSpec], error: Error) -> Error {
        error.at(params.iter().find_map(|param| self.setting(param.name)?.place.as_ref()))
    }

    pub fn reject(&self, params: &[&ParamSpec], message: impl fmt::Display) -> Error {
        self.blame(params, Error::input(message))
    }
}
