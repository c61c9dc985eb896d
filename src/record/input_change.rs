//! The ways in which a case's inputs can differ from those of an earlier run.

use std::fmt;

use serde_json::Value;

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputChange {
    pub param: String,
    pub kind: InputChangeKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum InputChangeKind {
    /// The parameter has another value. `None` means that the case did not use the parameter.
    Value { old: Option<Value>, new: Option<Value> },
    /// The parameter is a list, such as the servers, and its items differ.
    List,
    /// The parameter names a file whose contents differ.
    FileContents,
    /// The parameter names a pipe, whose contents cannot be compared.
    UnknownContents,
}

impl InputChange {
    pub fn list(changes: &[Self]) -> String {
        text::join(changes, ", ")
    }
}

impl fmt::Display for InputChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = |value: &Option<Value>| match value {
            None => "none".into(),
            Some(Value::String(word)) => text::fit(word, 40),
            Some(other) => other.to_string(),
        };
        let param = &self.param;
        match &self.kind {
            InputChangeKind::Value { old, new } => {
                write!(out, "{param} {} → {}", format(old), format(new))
            }
            InputChangeKind::List => write!(out, "the list of {param}"),
            InputChangeKind::FileContents => write!(out, "the contents of {param}"),
            InputChangeKind::UnknownContents => write!(out, "perhaps the contents of {param}"),
        }
    }
}
