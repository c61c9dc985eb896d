//! `[[expect]]`: a failure that a scenario exists to show, or a limit of the user's own.

use toml::{Table, Value as Toml};

use super::spec::choose;
use super::tree::{self, Node, take};
use super::write::insert;
use super::{Case, ParamSpec, Schema, Value, quantity};
use crate::error::{Error, Place, Result};
use crate::text;

#[derive(Clone, Debug)]
pub(crate) struct Expect {
    pub metric: Option<&'static str>,
    pub requirement: Requirement,
    /// Narrow a series to one of its rows.
    pub x: Option<f64>,
    pub label: Option<String>,
    /// What it selects, as in `chi_square where hash=crc32`.
    pub described: String,
    pub place: Place,
    case_names: Option<Vec<String>>,
    /// Each parameter must have one of its values.
    params: Vec<(&'static ParamSpec, Vec<Value>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Requirement {
    Fails,
    Within { min: Option<f64>, max: Option<f64> },
}

fn number(node: Option<Node>, name: &str) -> Result<Option<f64>> {
    let parse = |typed: &str| {
        quantity::number(typed).ok_or_else(|| {
            Error::input(format!("`{name}` must be a number, not `{}`", text::excerpt(typed)))
        })
    };
    node.map(|node| node.read(name, parse)).transpose()
}

impl Expect {
    pub(super) fn parse(node: Node, schema: &Schema) -> Result<Self> {
        const KEYS: [&str; 5] = ["metric", "where", "verdict", "min", "max"];
        let place = node.place.clone();
        let mut fields = node.into_fields("expect")?;
        let [metric, selector, verdict, min, max] = KEYS.map(|key| take(&mut fields, key));
        tree::expect_no_more(&fields, &KEYS)?;

        let metric = metric
            .map(|node| node.read("metric", |typed| choose("metric", typed, &schema.metrics)));
        let metric = metric.transpose()?;
        let verdict = verdict.map(|node| {
            node.read("verdict", |typed| choose("verdict to expect:", typed, &["fail"]))
        });
        let wrong = |message: &str| Err(Error::input(message).at(&place));
        let requirement = match (verdict.transpose()?, number(min, "min")?, number(max, "max")?) {
            (Some(_), None, None) => Requirement::Fails,
            (Some(_), ..) => {
                return wrong("an expectation has `verdict`, or `min` and `max`, but not both");
            }
            (None, None, None) => {
                return wrong("the expectation needs `verdict = \"fail\"`, `min` or `max`");
            }
            (None, ..) if metric.is_none() => return wrong("`min` and `max` need a `metric`"),
            (None, Some(min), Some(max)) if min > max => return wrong("`min` is above `max`"),
            (None, min, max) => Requirement::Within { min, max },
        };

        let place = selector.as_ref().map_or(place, |node| node.place.clone());
        let mut fields =
            selector.map(|node| node.into_fields("where")).transpose()?.unwrap_or_default();
        let x = number(take(&mut fields, "x"), "x")?;
        let label = take(&mut fields, "label").map(|node| node.text("label")).transpose()?;
        let case_names = take(&mut fields, "case").or_else(|| take(&mut fields, "name"));
        let case_names: Option<Vec<String>> = case_names
            .map(|node| node.items().iter().map(|item| item.text("case")).collect())
            .transpose()?;
        let mut params = Vec::new();
        for field in tree::flatten(fields) {
            let param = schema.param(&field)?;
            let items = field.value.items();
            let values = items.iter().map(|item| item.read(param.name, |typed| param.parse(typed)));
            params.push((param, values.collect::<Result<Vec<_>>>()?));
        }

        let either =
            |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>().join("|");
        let terms: Vec<String> = (case_names
            .iter()
            .map(|names| format!("case={}", names.join("|"))))
        .chain(params.iter().map(|(param, values)| format!("{}={}", param.name, either(values))))
        .chain(x.map(|x| format!("x={x}")))
        .chain(label.iter().map(|label| format!("label={label}")))
        .collect();
        let subject = metric.unwrap_or("a failure");
        let described = if terms.is_empty() {
            subject.into()
        } else {
            format!("{subject} where {}", terms.join(" "))
        };
        Ok(Self { metric, requirement, x, label, described, place, case_names, params })
    }

    pub(super) fn toml(&self) -> Table {
        let own = [
            ("case", self.case_names.clone().map(Toml::from)),
            ("x", self.x.map(Toml::from)),
            ("label", self.label.clone().map(Toml::from)),
        ];
        let params = self.params.iter().map(|(param, values)| {
            (param.name, Some(Toml::Array(values.iter().map(Value::toml).collect())))
        });
        let mut selector = Table::new();
        own.into_iter().chain(params).for_each(|(name, value)| {
            value.into_iter().for_each(|value| insert(&mut selector, name, value))
        });
        let (verdict, min, max) = match self.requirement {
            Requirement::Fails => (Some("fail".into()), None, None),
            Requirement::Within { min, max } => (None, min.map(Toml::from), max.map(Toml::from)),
        };
        let all = [
            ("metric", self.metric.map(Toml::from)),
            ("verdict", verdict),
            ("min", min),
            ("max", max),
            ("where", Some(selector.into())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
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
