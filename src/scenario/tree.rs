//! TOML as a tree of text that remembers where each piece was written.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Location, Result};
use crate::text;

pub(super) struct Node {
    pub content: Content,
    pub location: Location,
}

pub(super) enum Content {
    /// Any single value. Its parameter, not TOML, decides what type it has.
    Scalar(String),
    List(Vec<Node>),
    Table(Vec<Field>),
}

pub(super) struct Field {
    pub name: String,
    pub location: Location,
    pub value: Node,
}

type Locate<'a> = &'a dyn Fn(Range<usize>) -> Location;

pub(super) fn fields(table: &DeTable<'_>, locate: Locate<'_>) -> Vec<Field> {
    let field = |(key, value): (&Spanned<toml::de::DeString<'_>>, _)| Field {
        name: key.get_ref().to_string(),
        location: locate(key.span()),
        value: Node::new(value, locate),
    };
    table.iter().map(field).collect()
}

/// Names the fields of inner tables with dots, as in `keys.kind`.
pub(super) fn flatten(fields: Vec<Field>) -> Vec<Field> {
    let spread = |field: Field| match field.value.content {
        Content::Table(inner) => flatten(inner)
            .into_iter()
            .map(|inner| Field { name: format!("{}.{}", field.name, inner.name), ..inner })
            .collect(),
        _ => vec![field],
    };
    fields.into_iter().flat_map(spread).collect()
}

impl Node {
    pub fn new(value: &Spanned<DeValue<'_>>, locate: Locate<'_>) -> Self {
        let content = match value.get_ref() {
            DeValue::String(text) => Content::Scalar(text.to_string()),
            DeValue::Integer(integer) => Content::Scalar(
                i128::from_str_radix(integer.as_str(), integer.radix())
                    .map_or_else(|_| integer.to_string(), |value| value.to_string()),
            ),
            DeValue::Float(float) => Content::Scalar(float.as_str().into()),
            DeValue::Boolean(flag) => Content::Scalar(flag.to_string()),
            DeValue::Datetime(time) => Content::Scalar(time.to_string()),
            DeValue::Array(items) => {
                Content::List(items.iter().map(|item| Self::new(item, locate)).collect())
            }
            DeValue::Table(table) => Content::Table(fields(table, locate)),
        };
        Self { content, location: locate(value.span()) }
    }

    /// Reads a single value, and points any error at it.
    pub fn read<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        match &self.content {
            Content::Scalar(text) => parse(text),
            _ => Err(Error::input(format!("`{name}` needs a single value here"))),
        }
        .map_err(|error| error.at(&self.location))
    }

    pub fn text(&self, name: &str) -> Result<String> {
        self.read(name, |text| Ok(text.to_owned()))
    }

    /// A list's items, or a lone value as the only item.
    pub fn items(self) -> Vec<Self> {
        match self.content {
            Content::List(items) => items,
            _ => vec![self],
        }
    }

    pub fn into_fields(self, name: &str) -> Result<Vec<Field>> {
        match self.content {
            Content::Table(fields) => Ok(fields),
            _ => Err(Error::input(format!("`{name}` must be a table")).at(&self.location)),
        }
    }
}

/// Removes the field of this name, in any letter case.
pub(super) fn take(fields: &mut Vec<Field>, name: &str) -> Option<Node> {
    let index = fields.iter().position(|field| text::fold(&field.name) == name)?;
    Some(fields.remove(index).value)
}

/// Fails on any field that `take` has left.
pub(super) fn expect_no_more(fields: &[Field], known: &[&str]) -> Result<()> {
    fields
        .first()
        .map_or(Ok(()), |field| Err(Error::unknown("key", &field.name, known).at(&field.location)))
}
