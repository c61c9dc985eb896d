//! `--set NAME=VALUE`.

use std::path::Path;

use toml::de::DeValue;

use super::tree::{Content, Field, Node};
use super::{Override, Scenario, parse};
use crate::error::{Error, Place, Result};
use crate::text;

impl Scenario {
    /// Overrides a parameter in every case, as `--set NAME=VALUE` does.
    ///
    /// `value` is TOML, in which bare text is a string, so `"[xxh3, crc32]"` is a sweep.
    ///
    /// # Errors
    ///
    /// If the experiment has no such parameter, or the parameter does not admit the value.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        self.apply(&Override { name: name.into(), value: value.into(), is_toml: true })
    }

    /// The same for text that is never TOML.
    pub(crate) fn set_literal(&mut self, name: &str, value: &str) -> Result<()> {
        self.apply(&Override { name: name.into(), value: value.into(), is_toml: false })
    }

    pub(crate) fn apply(&mut self, given: &Override) -> Result<()> {
        let Override { name, value, is_toml } = given;
        let place = Place::Override(format!("{name}={value}").into());
        let value = if *is_toml { typed(value.trim(), &place) } else { scalar(value, &place) };
        if text::fold(name) == "gate" {
            self.gate = Some(parse::gate(value, &self.schema)?);
        } else {
            let field = Field { name: name.trim().to_owned(), place, value };
            self.overrides.push(parse::layer(vec![field], &self.schema, Path::new(""))?);
        }
        self.recipe.overrides.push(given.clone());
        Ok(())
    }

    pub(crate) fn has_param(&self, name: &str) -> bool {
        self.schema.params.iter().any(|param| text::fold(param.name) == text::fold(name))
    }

    pub(crate) fn is_overridden(&self) -> bool {
        !self.overrides.is_empty()
    }
}

fn scalar(text: &str, place: &Place) -> Node {
    Node { content: Content::Scalar(text.to_owned()), place: place.clone() }
}

fn typed(text: &str, place: &Place) -> Node {
    if text.starts_with(['"', '\'', '[', '{'])
        && let Ok(value) = DeValue::parse(text)
        // As a table `{}` would set nothing, and as text it is the usual `hash_tag`.
        && !value.get_ref().as_table().is_some_and(|table| table.is_empty())
    {
        return Node::new(&value, &|_| place.clone());
    }
    let Some(items) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return scalar(text, place);
    };
    let items = items.split(',').map(|item| item.trim().trim_matches(['"', '\'']));
    let items = items.filter(|item| !item.is_empty()).map(|item| scalar(item, place));
    Node { content: Content::List(items.collect()), place: place.clone() }
}
