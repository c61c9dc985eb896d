//! From layers of settings to cases: overrides, sweeps, and the parameters that a case ignores.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Case, Fallback, Kind, Layer, Scenario, Setting};
use crate::error::{Error, Result};
use crate::keys::Input;
use crate::text;

const MAX_CASES: u64 = 10_000;

impl Scenario {
    pub(crate) fn cases(&self) -> Result<Vec<Case>> {
        let cases = self.expand(&self.overrides)?;
        // A setting of the file may lose its use through an override; that is no mistake.
        let as_written = self.cases_as_written();
        let written = self.named_cases.iter().flat_map(|(_, layer)| layer).chain(&self.top);
        let overrides = self.overrides.iter().flatten().map(|setting| (setting, &[][..]));
        for (Setting { param, place, .. }, also) in
            written.map(|setting| (setting, &as_written[..])).chain(overrides)
        {
            if let Some(condition) = &param.condition
                && !cases.iter().chain(also).any(condition.holds)
            {
                return Err(Error::input(format!("no case uses `{}`", param.name))
                    .at(place.as_ref())
                    .help(format!("it applies only with {}", condition.described)));
            }
        }
        Ok(cases)
    }

    /// Every file that a run of it reads.
    pub(crate) fn files(&self) -> Result<HashSet<PathBuf>> {
        let paths = self.schema.params.iter().filter(|param| matches!(param.kind, Kind::Path));
        let cases = self.cases()?;
        let inputs = paths.flat_map(|param| {
            cases.iter().filter_map(|case| case.read::<crate::keys::Input>(param))
        });
        let files = inputs
            .filter_map(|input| if let Input::File(path) = input { Some(path) } else { None });
        Ok(files.chain(self.path.clone()).collect())
    }

    /// The cases that there would be without any override.
    pub(crate) fn cases_as_written(&self) -> Vec<Case> {
        self.expand(&[]).unwrap_or_default()
    }

    fn defaults(&self) -> Result<Layer> {
        let fixed = self.schema.params.iter().filter_map(|&param| match param.fallback {
            Fallback::Value(typed) => Some((param, typed)),
            Fallback::Derived { .. } => None,
        });
        fixed
            .map(|(param, typed)| {
                let values = vec![param.parse(typed)?];
                Ok(Setting { param, values, is_sweep: false, place: None, folder: PathBuf::new() })
            })
            .collect()
    }

    fn expand(&self, overrides: &[Layer]) -> Result<Vec<Case>> {
        let (defaults, nothing) = (self.defaults()?, Layer::new());
        let mut variants: Vec<_> =
            self.named_cases.iter().map(|(name, layer)| (Some(name), layer)).collect();
        if variants.is_empty() {
            variants.push((None, &nothing));
        }
        let (mut cases, mut ids, mut total) = (Vec::new(), HashSet::new(), 0u64);
        for (name, own) in variants {
            let mut settings: Vec<&Setting> = Vec::new();
            for setting in [&defaults, &self.top, own].into_iter().chain(overrides).flatten() {
                // An override keeps the place of what it overrides, so that ids keep their order.
                match settings.iter().position(|earlier| setting.param.displaces(earlier.param)) {
                    Some(index) if settings[index].place.is_some() => settings[index] = setting,
                    Some(index) => {
                        settings.remove(index);
                        settings.push(setting);
                    }
                    None => settings.push(setting),
                }
            }
            let count = settings
                .iter()
                .fold(1u64, |count, setting| count.saturating_mul(setting.values.len() as u64));
            total = total.saturating_add(count);
            if total > MAX_CASES {
                let longest = settings.iter().max_by_key(|setting| setting.values.len());
                return Err(Error::input(format!(
                    "the lists multiply into more than {} cases",
                    text::count(MAX_CASES)
                ))
                .at(longest.and_then(|setting| setting.place.as_ref()))
                .help("shorten them, or name the combinations that you want in [[case]] tables"));
            }
            // Cases that differ only in a parameter that they ignore are one case.
            let all = (0..count as usize).map(|index| nth_case(name.cloned(), &settings, index));
            cases.extend(all.filter(|case| ids.insert(case.id())));
        }
        Ok(cases)
    }
}

/// Counts through the lists like an odometer: the last one turns fastest.
fn nth_case(name: Option<String>, settings: &[&Setting], mut index: usize) -> Case {
    let mut chosen = Vec::new();
    for &Setting { param, values, is_sweep, place, folder } in settings.iter().rev() {
        let (place, folder) = (place.clone(), folder.clone());
        let value = values[index % values.len()].clone();
        chosen.push(Setting { param, values: vec![value], is_sweep: *is_sweep, place, folder });
        index /= values.len();
    }
    chosen.reverse();
    let all = Case { name, settings: chosen, inputs: Vec::new() };
    let is_used = |setting: &&Setting| {
        setting.param.condition.as_ref().is_none_or(|condition| (condition.holds)(&all))
    };
    Case { settings: all.settings.iter().filter(is_used).cloned().collect(), ..all }
}
