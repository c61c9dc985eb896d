//! The experiments. Each drives a structure, asks theory, and emits rows, figures and findings.

mod bloom;
mod cache;
pub(crate) mod common;
mod frequency;
mod resize;
mod ring;
mod uniformity;

pub(crate) use common::control::{Control, Throttle};
pub(crate) use common::key_params::Context;
pub(crate) use common::listing::Listing;
pub(crate) use common::report::Report;
pub(crate) use common::study::{Cost, Prepared, Runner};
#[cfg(test)]
pub(crate) use resize::leaky::prepare as prepare_leaky_table;
pub(crate) use ring::Router;

use common::{key_params, params, traffic};

use crate::error::Result;
use crate::record::Metric;
use crate::scenario::{Case, ParamSpec, Scenario, Schema};

pub(crate) static EXPERIMENTS: &[&Experiment] = &[
    &uniformity::EXPERIMENT,
    &bloom::EXPERIMENT,
    &resize::EXPERIMENT,
    &ring::EXPERIMENT,
    &frequency::EXPERIMENT,
    &cache::EXPERIMENT,
];

pub(crate) struct Experiment {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    /// Its own, beside those that every experiment has.
    pub params: fn() -> Vec<&'static ParamSpec>,
    /// Whether it measures requests as well as distinct keys, and so takes the skew parameters.
    pub has_traffic: bool,
    pub metrics: &'static [&'static Metric],
    pub prepare: Prepare,
}

/// Checks a case, reads its files, and records in it the values that it worked out.
pub(crate) type Prepare = fn(&mut Case, &Context<'_>) -> Result<Box<dyn Prepared>>;

impl Experiment {
    pub fn schemas() -> Vec<Schema> {
        EXPERIMENTS.iter().map(|experiment| experiment.schema()).collect()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        EXPERIMENTS.iter().copied().find(|experiment| experiment.name == name)
    }

    pub fn of(scenario: &Scenario) -> &'static Self {
        Self::named(scenario.schema.name).expect("a schema comes from an experiment")
    }

    pub fn schema(&self) -> Schema {
        let traffic = if self.has_traffic { traffic::PARAMS } else { &[] };
        // One of its own takes the place of a common one of that name.
        let all = [params::PARAMS, &(self.params)(), key_params::PARAMS, traffic].concat();
        let by_name: indexmap::IndexMap<_, _> =
            all.into_iter().map(|param| (param.name, param)).collect();
        Schema {
            name: self.name,
            params: by_name.into_values().collect(),
            metrics: self.metrics.iter().map(|metric| metric.name).collect(),
        }
    }
}
