//! `[[expect]]`: a failure that a scenario exists to show, or a limit of the user's own.

use super::tree::{self, Field, Node, take};
use super::{Case, ParamSpec, Schema, Value, choose, quantity};
use crate::error::{Error, Location, Result};
use crate::text;

#[derive(Clone, Debug)]
pub(crate) struct Expect {
    pub metric: Option<&'static str>,
    pub requirement: Requirement,
    /// True for a declared failure that need not occur, because an override has changed its cases.
    pub is_optional: bool,
    /// Selects one row of a numeric series.
    pub x: Option<f64>,
    /// Selects one row of a series of names.
    pub label: Option<String>,
    /// The selection in words, as in `chi_square where hash=crc32`.
    pub selector: String,
    pub location: Location,
    pub(super) case_names: Option<Vec<String>>,
    /// A selected case has one of the listed values for each of these parameters.
    pub(super) params: Vec<(&'static ParamSpec, Vec<Value>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Requirement {
    Fails,
    Within { min: Option<f64>, max: Option<f64> },
}

impl Expect {
    pub(super) fn parse(node: Node, schema: &Schema) -> Result<Self> {
        const KEYS: [&str; 5] = ["metric", "where", "verdict", "min", "max"];
        let location = node.location.clone();
        let mut fields = node.into_fields("expect")?;
        let [metric, filter, verdict, min, max] = KEYS.map(|key| take(&mut fields, key));
        tree::expect_no_more(&fields, &KEYS)?;

        let metric = metric
            .map(|node| node.read("metric", |name| choose("metric", name, &schema.metrics)))
            .transpose()?;
        let verdict = verdict
            .map(|node| node.read("verdict", |name| choose("verdict to expect:", name, &["fail"])))
            .transpose()?;
        let reject = |message: &str| Err(Error::input(message).at(&location));
        let requirement = match (verdict, number(min, "min")?, number(max, "max")?) {
            (Some(_), None, None) => Requirement::Fails,
            (Some(_), ..) => {
                return reject("an expectation has `verdict`, or `min` and `max`, but not both");
            }
            (None, None, None) => {
                return reject("the expectation needs `verdict = \"fail\"`, `min` or `max`");
            }
            (None, ..) if metric.is_none() => return reject("`min` and `max` need a `metric`"),
            (None, Some(min), Some(max)) if min > max => return reject("`min` is above `max`"),
            (None, min, max) => Requirement::Within { min, max },
        };

        let location = filter.as_ref().map_or(location, |node| node.location.clone());
        let mut fields =
            filter.map(|node| node.into_fields("where")).transpose()?.unwrap_or_default();
        let x = number(take(&mut fields, "x"), "x")?;
        let label = take(&mut fields, "label").map(|node| node.text("label")).transpose()?;
        let case_names = take(&mut fields, "case")
            .or_else(|| take(&mut fields, "name"))
            .map(|node| node.items().iter().map(|item| item.text("case")).collect())
            .transpose()?;
        let params = param_values(fields, schema)?;
        let selector = String::new();
        let expect = Self {
            metric,
            requirement,
            is_optional: false,
            x,
            label,
            selector,
            location,
            case_names,
            params,
        };
        Ok(Self { selector: expect.describe_selection(), ..expect })
    }

    fn describe_selection(&self) -> String {
        let mut terms = Vec::new();
        if let Some(names) = &self.case_names {
            terms.push(format!("case={}", names.join("|")));
        }
        for (param, values) in &self.params {
            terms.push(format!("{}={}", param.name, text::join(values, "|")));
        }
        if let Some(x) = self.x {
            terms.push(format!("x={x}"));
        }
        if let Some(label) = &self.label {
            terms.push(format!("label={label}"));
        }
        let subject = self.metric.unwrap_or("a failure");
        if terms.is_empty() {
            subject.into()
        } else {
            format!("{subject} where {}", terms.join(" "))
        }
    }

    pub fn covers(&self, case: &Case) -> bool {
        let is_named = |names: &Vec<String>| {
            names.contains(&case.id())
                || case.name.as_ref().is_some_and(|name| names.contains(name))
        };
        let has_value = |(param, values): &(&ParamSpec, Vec<Value>)| {
            case.value(param).is_some_and(|value| values.contains(value))
        };
        self.case_names.as_ref().is_none_or(is_named) && self.params.iter().all(has_value)
    }
}

fn number(node: Option<Node>, name: &str) -> Result<Option<f64>> {
    let parse = |written: &str| {
        quantity::number(written).ok_or_else(|| {
            Error::input(format!("`{name}` must be a number, not `{}`", text::excerpt(written)))
        })
    };
    node.map(|node| node.read(name, parse)).transpose()
}

fn param_values(
    fields: Vec<Field>,
    schema: &Schema,
) -> Result<Vec<(&'static ParamSpec, Vec<Value>)>> {
    let mut params = Vec::new();
    for field in tree::flatten(fields) {
        let param = schema.param(&field)?;
        let items = field.value.items();
        let values = items.iter().map(|item| item.read(param.name, |written| param.parse(written)));
        params.push((param, values.collect::<Result<_>>()?));
    }
    Ok(params)
}
