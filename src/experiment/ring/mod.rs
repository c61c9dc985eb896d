//! How evenly do these servers share the keys, and how many keys move when one comes or goes?

mod answer;
mod balance_model;
mod changes;
mod cluster;
mod diagnose;
mod figures;
mod forecast;
mod health;
mod measure;
mod metrics;
mod naming;
mod params;
mod results;
mod router;
mod routes;
mod rows;
mod sample;
mod setup;

pub(crate) use router::Router;

use self::results::Results;
use self::sample::Sample;
use self::setup::Setup;
use super::common::observed::OBSERVED;
use super::common::spread::MAX_PEAK;
use super::common::{Assessment, CommonParams, Cost, Experiment, Report, Study, Trial};
use crate::error::Result;
use crate::record::Finding;
use crate::theory::Alpha;

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "ring",
    title: "Consistent-hash ring balance",
    about: "Shares keys among servers, then adds one and removes one. \
        Look for every share to lie in its band, and for few keys to move.",
    params: params::all,
    trailing_params: &[&OBSERVED.spec, &MAX_PEAK.spec, &params::WEIGHT_FACTOR.spec],
    has_traffic: true,
    metrics: metrics::ALL,
    prepare: |case, context| Ok(Box::new(Setup::new(case, context)?)),
};

impl Study for Setup {
    type Sample = Sample;

    fn common(&self) -> &CommonParams {
        &self.common
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn measure(&self, trial: Trial<'_, Sample>) -> Result<Sample> {
        measure::run(self, &trial)
    }

    fn report(&self, samples: &[Sample], alpha: Alpha) -> Report {
        let results = Results::new(self, samples, alpha);
        let mut report = rows::report(&results);
        report.figures = figures::all(&report, &results);
        report
    }

    fn findings(&self, report: &Report, samples: &[Sample], alpha: Alpha) -> Vec<Finding> {
        answer::findings(report, &Results::new(self, samples, alpha))
    }

    fn assess(&self, report: &Report, samples: &[Sample], alpha: Alpha) -> Assessment {
        health::assess(report, &Results::new(self, samples, alpha))
    }

    fn locate(&self, numbers: &[u64]) -> Result<Option<Vec<u64>>> {
        Setup::locate(self, numbers)
    }
}
