//! A scenario's settings as people see them, and as TOML again.

use std::path::Path;

use toml::{Table, Value as Toml};

use super::{Case, Fallback, Kind, Layer, ParamSpec, Scenario, Setting, Value};

/// A parameter as the scenario has it.
pub(crate) struct Written {
    pub param: &'static ParamSpec,
    /// As `--set` would take it; empty if there is no one value.
    pub typed: String,
    pub origin: Origin,
    pub is_used: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Default,
    File,
    Cases,
    Override,
}

fn overridden(layer: &Layer, overrides: &[&Setting]) -> Layer {
    let stays =
        |setting: &&Setting| !overrides.iter().any(|later| later.param.displaces(setting.param));
    layer.iter().filter(stays).cloned().collect()
}

fn is_used(param: &ParamSpec, cases: &[Case]) -> bool {
    cases.is_empty() || param.condition.as_ref().is_none_or(|only| cases.iter().any(only.holds))
}

impl Scenario {
    /// The top level with the overrides in it, and each case less what they displace.
    fn merged(&self) -> (Layer, Vec<(&String, Layer)>) {
        let (mut top, overrides) =
            (self.top.clone(), Vec::from_iter(self.overrides.iter().flatten()));
        for &setting in &overrides {
            match top.iter().position(|earlier| setting.param.displaces(earlier.param)) {
                Some(place) => top[place] = setting.clone(),
                None => top.push(setting.clone()),
            }
        }
        (
            top,
            self.named_cases
                .iter()
                .map(|(name, own)| (name, overridden(own, &overrides)))
                .collect(),
        )
    }

    pub(crate) fn written(&self) -> Vec<Written> {
        let ((top, named), cases) = (self.merged(), self.cases().unwrap_or_default());
        let describe = |&param: &&'static ParamSpec| {
            let is_own = |setting: &&Setting| setting.param.name == param.name;
            let is_displaced = top.iter().any(|setting| setting.param.displaces(param));
            let (typed, origin) = match (top.iter().find(is_own), &param.fallback) {
                _ if named.iter().any(|(_, own)| own.iter().any(|setting| is_own(&setting))) => {
                    (String::new(), Origin::Cases)
                }
                (Some(setting), _)
                    if self.overrides.iter().flatten().any(|setting| is_own(&setting)) =>
                {
                    (setting.typed(), Origin::Override)
                }
                (Some(setting), _) => (setting.typed(), Origin::File),
                (None, Fallback::Value(typed)) if !is_displaced => {
                    ((*typed).into(), Origin::Default)
                }
                (None, _) => (String::new(), Origin::Default),
            };
            Written { param, typed, origin, is_used: is_used(param, &cases) }
        };
        self.schema.params.iter().map(describe).collect()
    }

    /// The scenario with its overrides, for a file in `folder`, less what they have made useless.
    pub(crate) fn to_toml(&self, folder: &Path) -> String {
        let ((top, named), cases) = (self.merged(), self.cases().unwrap_or_default());
        let settings = |mut table: Table, layer: &Layer| {
            let used = layer.iter().filter(|setting| is_used(setting.param, &cases));
            used.for_each(|setting| insert(&mut table, setting.param.name, setting.toml(folder)));
            table
        };
        let words = [
            ("title", &*self.title),
            ("description", &self.description),
            ("experiment", self.schema.name),
        ];
        let words = words.into_iter().chain(self.plot.as_deref().map(|plot| ("plot", plot)));
        let mut all: Table = words
            .filter(|word| !word.1.is_empty())
            .map(|(key, text)| (key.into(), text.into()))
            .collect();
        all.extend(self.gate.clone().map(|gate| ("gate".into(), gate.into())));
        all = settings(all, &top);
        let named = named.iter().map(|(name, own)| {
            settings(Table::from_iter([("name".into(), name.as_str().into())]), own)
        });
        let expects =
            self.expects.iter().filter(|expect| cases.iter().any(|case| expect.covers(case)));
        for (key, tables) in [
            ("case", Vec::from_iter(named)),
            ("expect", expects.map(super::Expect::toml).collect()),
        ] {
            all.extend((!tables.is_empty()).then(|| (key.into(), tables.into())));
        }
        all.to_string()
    }
}

/// A dotted name goes into an inner table.
pub(super) fn insert(table: &mut Table, name: &str, value: Toml) {
    match name.split_once('.') {
        Some((outer, name)) => {
            if let Toml::Table(inner) = table.entry(outer).or_insert(Table::new().into()) {
                inner.insert(name.into(), value);
            }
        }
        None => _ = table.insert(name.into(), value),
    }
}

impl Value {
    /// A count beyond TOML's integers is written as text, which reads back the same.
    pub(super) fn toml(&self) -> Toml {
        Toml::try_from(self).unwrap_or_else(|_| self.to_string().into())
    }

    fn typed(&self) -> String {
        match self {
            Self::Count(count) if *count >= 10_000 => [count.to_string(), format!("{count:e}")]
                .into_iter()
                .min_by_key(String::len)
                .unwrap_or_default(),
            Self::Servers(_) => self.toml().to_string(),
            _ => self.to_string(),
        }
    }
}

impl Setting {
    fn typed(&self) -> String {
        let path = |value: &Value| self.folder.join(value.to_string()).display().to_string();
        let each = self.values.iter().map(|value| {
            if matches!(self.param.kind, Kind::Path) { path(value) } else { value.typed() }
        });
        let list = each.collect::<Vec<_>>().join(", ");
        if self.is_sweep { format!("[{list}]") } else { list }
    }

    fn toml(&self, folder: &Path) -> Toml {
        let mut each = self.values.iter().map(|value| match (&self.param.kind, value) {
            (Kind::Path, Value::Text(path)) if path != "-" => {
                let path = self.folder.join(path);
                let from_there = pathdiff::diff_paths(&path, folder).filter(|_| path.is_relative());
                from_there.unwrap_or(path).display().to_string().into()
            }
            _ => value.toml(),
        });
        if self.is_sweep {
            Toml::Array(each.collect())
        } else {
            each.next().expect("a setting has a value")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::catalog;

    #[test]
    fn a_saved_scenario_has_the_cases_and_expectations_that_it_had() {
        let essence = |scenario: &Scenario| {
            let values = |case: &Case| {
                scenario
                    .schema
                    .params
                    .iter()
                    .map(|param| case.value(param).cloned())
                    .collect::<Vec<_>>()
            };
            let cases: Vec<_> =
                scenario.cases().unwrap().iter().map(|case| (case.id(), values(case))).collect();
            (
                cases,
                scenario
                    .expects
                    .iter()
                    .map(|expect| (expect.described.clone(), expect.requirement))
                    .collect::<Vec<_>>(),
            )
        };
        for mut scenario in catalog::built_ins().unwrap() {
            scenario.set("seed", &format!("[1, {}]", u64::MAX)).unwrap();
            let saved = Scenario::parse("saved", &scenario.to_toml(Path::new("")))
                .unwrap_or_else(|error| panic!("{error}"));
            let (mut before, mut after) = (essence(&scenario), essence(&saved));
            // An id lists swept values in the order in which they were written.
            for cases in [&mut before.0, &mut after.0] {
                cases.iter_mut().for_each(|case| {
                    case.0 = std::collections::BTreeSet::from_iter(case.0.split(' '))
                        .into_iter()
                        .collect()
                });
                cases.sort_by(|a, b| a.0.cmp(&b.0));
            }
            assert!(before == after, "{}", scenario.name);
        }
    }
}
