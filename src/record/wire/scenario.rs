//! A record's scenario as it is stored.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::record::{self, ResolvedCase, ResolvedScenario, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scenario {
    name: String,
    title: String,
    description: String,
    experiment: String,
    toml: String,
    pub gate: Option<Vec<String>>,
    expect: Vec<Expectation>,
    cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Expectation {
    of: String,
    verdict: Option<Verdict>,
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(clippy::struct_field_names, reason = "the fields have the stored format's names")]
struct Case {
    case: String,
    verdict: Option<Verdict>,
    name: Option<String>,
    swept: Vec<String>,
    params: IndexMap<String, serde_json::Value>,
    inputs: IndexMap<String, Option<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    placement: Option<serde_json::Value>,
}

impl From<ResolvedScenario> for Scenario {
    fn from(scenario: ResolvedScenario) -> Self {
        let expectation = |record::Expectation { selector, verdict, min, max }| Expectation {
            of: selector,
            verdict,
            min,
            max,
        };
        let case = |ResolvedCase { id, verdict, name, swept, params, file_digests, placement }| {
            Case { placement, case: id, verdict, name, swept, params, inputs: file_digests }
        };
        Self {
            name: scenario.name,
            title: scenario.title,
            description: scenario.description,
            experiment: scenario.experiment,
            toml: scenario.toml,
            gate: scenario.gate,
            expect: scenario.expectations.into_iter().map(expectation).collect(),
            cases: scenario.cases.into_iter().map(case).collect(),
        }
    }
}

impl From<Scenario> for ResolvedScenario {
    fn from(stored: Scenario) -> Self {
        let expectation = |Expectation { of, verdict, min, max }| record::Expectation {
            selector: of,
            verdict,
            min,
            max,
        };
        let case = |Case { case, verdict, name, swept, params, inputs, placement }| ResolvedCase {
            placement,
            id: case,
            verdict,
            name,
            swept,
            params,
            file_digests: inputs,
        };
        Self {
            name: stored.name,
            title: stored.title,
            description: stored.description,
            experiment: stored.experiment,
            toml: stored.toml,
            gate: stored.gate,
            expectations: stored.expect.into_iter().map(expectation).collect(),
            cases: stored.cases.into_iter().map(case).collect(),
        }
    }
}
