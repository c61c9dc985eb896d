//! The input of a run: a scenario file and its overrides, checked and multiplied into cases.

mod case;
mod expand;
mod expect;
mod json_schema;
mod overrides;
mod param;
mod parse;
pub(crate) mod quantity;
mod spec;
mod tree;
mod write;

use std::path::PathBuf;

pub(crate) use case::Case;
pub(crate) use expect::{Expect, Requirement};
pub(crate) use json_schema::json_schema;
pub(crate) use param::{Choice, Domain, NumberOrWord, Param, ParamType, impl_choice};
pub(crate) use parse::MAX_SCENARIO_BYTES;
pub(crate) use spec::{Bounds, Fallback, Kind, ParamSpec, Value, choose};
pub(crate) use write::{Origin, Written};

use crate::error::Place;

/// What an experiment accepts and reports. Parsing, help and the reference all come from it.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub name: &'static str,
    pub params: Vec<&'static ParamSpec>,
    pub metrics: Vec<&'static str>,
}

/// An experiment with its parameters, ready to [run](crate::Lab::run).
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) description: String,
    /// Words from the title, or the name of the metric, of the plot to show first.
    pub(crate) plot: Option<String>,
    /// The file that it was read from.
    pub(crate) path: Option<PathBuf>,
    pub(crate) schema: Schema,
    pub(crate) expects: Vec<Expect>,
    /// The metrics that set the exit status; all of them if `None`.
    pub(crate) gate: Option<Vec<&'static str>>,
    top: Layer,
    named_cases: Vec<(String, Layer)>,
    overrides: Vec<Layer>,
    pub(crate) recipe: Recipe,
}

/// All that the user wrote, from which another process can make the very same scenario.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Recipe {
    pub text: String,
    pub folder: String,
    pub overrides: Vec<Override>,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Override {
    pub name: String,
    pub value: String,
    /// Otherwise it is plain text, such as a path that the shell has already unquoted.
    pub is_toml: bool,
}

impl Scenario {
    /// One with every default, for a command that takes parameters but runs no experiment.
    pub(crate) fn blank(schema: Schema) -> Self {
        Self {
            name: schema.name.into(),
            title: String::new(),
            description: String::new(),
            plot: None,
            path: None,
            schema,
            expects: Vec::new(),
            gate: None,
            top: Layer::new(),
            named_cases: Vec::new(),
            overrides: Vec::new(),
            recipe: Recipe::default(),
        }
    }
}

/// Settings that were written together: the top level, one `[[case]]`, or one `--set`.
type Layer = Vec<Setting>;

#[derive(Clone, Debug)]
struct Setting {
    param: &'static ParamSpec,
    values: Vec<Value>,
    is_sweep: bool,
    /// `None` for a default.
    place: Option<Place>,
    /// The folder that a path is relative to.
    folder: PathBuf,
}
