//! The scenario format as a JSON Schema, with which an editor completes and checks a file.

use serde_json::{Map, Value as Json, json};

use super::{Bounds, Fallback, Kind, ParamSpec, Schema};

pub(crate) fn json_schema(experiments: &[Schema]) -> Json {
    let names = Vec::from_iter(experiments.iter().map(|experiment| experiment.name));
    let branch = |experiment: &Schema| {
        json!({
            "if": { "properties": { "experiment": { "const": experiment.name } }, "required": ["experiment"] },
            "then": scenario(experiment),
        })
    };
    let definitions = experiments.iter().flat_map(|experiment| {
        experiment.params.iter().map(|param| (definition(experiment, param), values(param)))
    });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A hashlab scenario",
        "type": "object",
        "required": ["experiment"],
        "properties": { "experiment": { "description": "What to measure", "enum": names } },
        "allOf": Vec::from_iter(experiments.iter().map(branch)),
        "definitions": Map::from_iter(definitions),
    })
}

fn definition(experiment: &Schema, param: &ParamSpec) -> String {
    format!("{}.{}", experiment.name, param.name)
}

fn closed(properties: Json) -> Json {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn one_or_more(one: Json, description: &str) -> Json {
    json!({ "description": description, "anyOf": [one, { "type": "array", "items": one }] })
}

/// A table of the experiment's parameters, beside the keys that it has of its `own`.
fn settings(experiment: &Schema, mut own: Json) -> Json {
    for param in &experiment.params {
        let link = json!({ "$ref": format!("#/definitions/{}", definition(experiment, param)) });
        match param.name.split_once('.') {
            Some((table, name)) => {
                if own[table].is_null() {
                    own[table] = closed(json!({}));
                }
                own[table]["properties"][name] = link;
            }
            None => own[param.name] = link,
        }
    }
    closed(own)
}

fn scenario(experiment: &Schema) -> Json {
    let words = |description: &str| json!({ "type": "string", "description": description });
    let (metric, number) =
        (json!({ "enum": experiment.metrics }), json!({ "type": ["number", "string"] }));
    let mut case = settings(experiment, json!({ "name": words("The case's name") }));
    case["required"] = json!(["name"]);
    let case_names = one_or_more(json!({ "type": "string" }), "The names of cases");
    let selector = json!({
        "case": case_names,
        "name": case_names,
        "x": number,
        "label": words("A row of a series by name, such as a server"),
    });
    let expect = closed(json!({
        "metric": metric,
        "where": settings(experiment, selector),
        "verdict": { "enum": ["fail"] },
        "min": number,
        "max": number,
    }));
    let sections = json!({
        "experiment": true,
        "title": words("Its heading in the dashboard and in reports"),
        "description": words("What to look for"),
        "plot": words("The plot to show first: its metric, or words from its title"),
        "gate": one_or_more(metric, "The metrics that set the exit status"),
        "case": one_or_more(case, "Cases that override the top level"),
        "expect": one_or_more(expect, "Limits of your own, and failures that you expect"),
    });
    settings(experiment, sections)
}

fn values(param: &ParamSpec) -> Json {
    // Text stands for a number too, as in "10B" or "0.01%".
    let number = |mut limits: Json| {
        limits["type"] = json!(["number", "string"]);
        limits
    };
    let one = match &param.kind {
        Kind::Count { min, max } => number(json!({ "minimum": min, "maximum": max })),
        Kind::Size { min } => number(json!({ "minimum": min })),
        Kind::Number(bounds) | Kind::NumberOr(bounds, _) => number(match bounds {
            Bounds::Rate => json!({ "exclusiveMinimum": 0, "exclusiveMaximum": 1 }),
            Bounds::Above(low, high) => json!({ "exclusiveMinimum": low, "maximum": high }),
            Bounds::Within(low, high) => json!({ "minimum": low, "maximum": high }),
        }),
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Choice(names) => json!({ "enum": Vec::from_iter(names().into_iter().map(literal)) }),
        Kind::Text | Kind::Path => json!({ "type": ["string", "number"] }),
        Kind::Servers => closed(json!({
            "name": { "type": ["string", "number"] },
            "weight": number(json!({ "exclusiveMinimum": 0 })),
        })),
    };
    let mut values = one_or_more(one, &param.explained());
    if let Fallback::Value(default) = param.fallback {
        values["default"] = literal(default);
    }
    values
}

/// A number or a flag as itself, and anything else as text.
fn literal(typed: &str) -> Json {
    serde_json::from_str(typed).unwrap_or_else(|_| typed.into())
}
