//! What an experiment declares about itself.

use indexmap::IndexMap;

use super::{Context, Prepared, key_params, params};
use crate::error::Result;
use crate::record::Metric;
use crate::scenario::{Case, ParamSpec, Schema};

pub(crate) struct Experiment {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    /// Lists the experiment's own parameters, apart from those that every experiment has.
    pub params: fn() -> Vec<&'static ParamSpec>,
    /// More of its own, which come last so that the CSV's earlier columns keep their positions.
    pub trailing_params: &'static [&'static ParamSpec],
    /// True if the experiment measures requests as well as distinct keys.
    pub has_traffic: bool,
    pub metrics: &'static [&'static Metric],
    pub prepare: Prepare,
}

/// Checks a case, reads its files, and records in the case the values that were worked out.
pub(crate) type Prepare = fn(&mut Case, &Context<'_>) -> Result<Box<dyn Prepared>>;

impl Experiment {
    pub fn schema(&self) -> Schema {
        let traffic = if self.has_traffic { key_params::TRAFFIC_PARAMS } else { &[] };
        let all = [
            params::PARAMS,
            &(self.params)(),
            key_params::PARAMS,
            traffic,
            params::TRAILING_PARAMS,
            key_params::TRAILING_PARAMS,
            self.trailing_params,
        ]
        .concat();
        // An experiment's own parameter replaces a common one of the same name.
        let by_name: IndexMap<_, _> = all.into_iter().map(|param| (param.name, param)).collect();
        Schema {
            name: self.name,
            params: by_name.into_values().collect(),
            metrics: self.metrics.iter().map(|metric| metric.name).collect(),
        }
    }
}
