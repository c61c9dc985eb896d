//! How evenly do these servers share the keys, and how many keys move when one comes or goes?

mod advice;
mod audit;
mod balance;
mod changes;
mod checks;
mod cluster;
mod laws;
mod measure;
mod metrics;
mod moves;
mod params;
mod picture;
mod requests;
mod results;
mod router;
mod routes;
mod takeover;

pub(crate) use router::Router;

use self::changes::Changes;
use self::cluster::{Cluster, LISTS};
use self::laws::BalanceModel;
use self::results::Results;
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::experiment::common::params::CommonParams;
use crate::experiment::common::study::{Study, Trial};
use crate::experiment::common::traffic::Traffic;
use crate::scenario::Case;
use crate::theory::Alpha;

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "ring",
    title: "Consistent-hash ring balance",
    about: "Shares keys among servers, then adds one and removes one. \
            Look for every share to lie in its band, and for few keys to move.",
    params: || params::ALL.to_vec(),
    has_traffic: true,
    metrics: metrics::ALL,
    prepare,
};

struct RingStudy {
    common: CommonParams,
    traffic: Option<Traffic>,
    cluster: Cluster,
    changes: Changes,
    laws: BalanceModel,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let mut cluster = Cluster::of(case, context)?;
    let changes = Changes::of(&mut cluster, case)?;
    if cluster.size() < 2 {
        let error = case.reject(LISTS, "one server has no balance to measure, and none to remove");
        return Err(error.help("give at least two"));
    }
    let fixed_hash = (!cluster.kind.takes_any_hash()).then_some(cluster.hash);
    let mut common = CommonParams::new(case, context, fixed_hash)?.cut_to_n_keys(case)?;
    common.warnings.append(&mut cluster.warnings);
    if !cluster.varies_with_seed() {
        common.require_varying_keys(case)?;
    }
    let (traffic, laws) =
        (Traffic::of(case, &common), BalanceModel::of(&cluster, &cluster.servers, common.n));
    Ok(Box::new(RingStudy { common, traffic, cluster, changes, laws }))
}

impl RingStudy {
    /// How many of these trials have shares of their own. Named servers make one ring in all.
    fn rings_in(&self, trials: u64) -> u64 {
        let is_drawn_anew = self.cluster.varies_with_seed() || self.laws.has_routed_shares();
        if is_drawn_anew { trials } else { 1 }
    }
}

impl Study for RingStudy {
    type Sample = measure::Sample;

    fn common(&self) -> &CommonParams {
        &self.common
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn why_so_large(&self) -> Option<String> {
        self.cluster.scheme.circle().map(|_| self.cluster.why_so_large(&self.cluster.servers))
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        measure::run(self, &trial)
    }

    fn report(&self, samples: &[Self::Sample], alpha: Alpha) -> Report {
        let (results, mut report) = (Results::new(self, samples, alpha), Report::default());
        balance::add(&mut report, &results);
        picture::add(&mut report, &results);
        audit::add(&mut report, &results);
        requests::add(&mut report, &results);
        moves::add(&mut report, &results);
        takeover::add(&mut report, &results);
        results.add_costs(&mut report);
        advice::add(&mut report, &results);
        report
    }
}
