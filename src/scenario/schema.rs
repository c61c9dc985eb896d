//! What an experiment accepts and reports. Parsing, help and the reference all come from this.

use super::ParamSpec;
use super::tree::Field;
use crate::error::{Error, Result};
use crate::text;

/// The top-level keys of a scenario that are not parameters.
const SECTIONS: [&str; 7] =
    ["title", "description", "plot", "experiment", "case", "expect", "gate"];

#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub name: &'static str,
    pub params: Vec<&'static ParamSpec>,
    pub metrics: Vec<&'static str>,
}

impl Schema {
    /// Finds a parameter by its name, in any letter case.
    pub fn find(&self, name: &str) -> Option<&'static ParamSpec> {
        let folded = text::fold(name);
        self.params.iter().copied().find(|param| text::fold(param.name) == folded)
    }

    pub(super) fn param(&self, field: &Field) -> Result<&'static ParamSpec> {
        self.find(&field.name).ok_or_else(|| self.unknown_param(&field.name).at(&field.location))
    }

    fn unknown_param(&self, name: &str) -> Error {
        let params: Vec<_> = self.params.iter().map(|param| param.name).collect();
        let with_sections = [&params[..], &SECTIONS].concat();
        let known =
            if text::nearest(name, &with_sections).is_some() { with_sections } else { params };
        let error = Error::unknown(&format!("{} parameter", self.name), name, &known);
        match name.strip_prefix("keys.").filter(|inner| known.contains(inner)) {
            Some(inner) => error
                .help(format!("move `{inner}` above `[keys]`, which claims every line below it")),
            None if known.contains(&name) => {
                error.help("it can only stand at the top level of a scenario file")
            }
            None => error,
        }
    }
}
