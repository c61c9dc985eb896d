//! A case of the ring experiment, checked and ready to measure.

use super::balance_model::BalanceModel;
use super::changes::Changes;
use super::cluster::Cluster;
use super::params::SERVER_SOURCES;
use crate::error::Result;
use crate::experiment::common::observed::{OBSERVED, Observed};
use crate::experiment::common::traffic::Traffic;
use crate::experiment::common::{CommonParams, Context};
use crate::scenario::Case;

pub(super) struct Setup {
    pub common: CommonParams,
    pub traffic: Option<Traffic>,
    pub cluster: Cluster,
    pub changes: Changes,
    pub model: BalanceModel,
    /// The counts from production, in the servers' order.
    pub observed: Option<Observed>,
}

impl Setup {
    pub fn new(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        let observed = Observed::read(case, context)?;
        let mut cluster = Cluster::new(case, context)?;
        let changes = Changes::new(&mut cluster, case)?;
        if cluster.size() < 2 {
            let message = "one server has no balance to measure, and none to remove";
            return Err(case.reject(SERVER_SOURCES, message).help("give at least two"));
        }
        let fixed_hash = (!cluster.takes_any_hash()).then_some(cluster.hash);
        let mut common = CommonParams::new(case, context, fixed_hash)?.limit_to_n_keys(case)?;
        cluster.hash = context.hash_to_run(cluster.hash);
        common.warnings.append(&mut cluster.warnings);
        if !cluster.varies_with_seed() {
            common.require_varying_keys(case)?;
        }
        let traffic = Traffic::new(case, &common);
        let model = BalanceModel::new(&cluster, &cluster.servers, common.n);
        if observed.is_some()
            && cluster.scheme.cost(&cluster.servers, cluster.copies).needs_all_keys
        {
            let message = format!(
                "under {} the shares depend on the keys, so `observed` has none to be judged by",
                cluster.spec.name
            );
            return Err(case.reject(&[&OBSERVED], message));
        }
        let names: Vec<&str> = cluster.servers.iter().map(|server| server.name.as_str()).collect();
        let observed = observed
            .map(|observed| observed.matched_to(&names, case, &mut common.warnings))
            .transpose()?;
        Ok(Self { common, traffic, cluster, changes, model, observed })
    }

    /// Counts the trials that have shares of their own. Named servers make the same ring each time.
    pub fn independent_shares_in(&self, trials: u64) -> u64 {
        let varies = self.cluster.varies_with_seed() || self.model.has_routed_shares();
        if varies { trials } else { 1 }
    }

    /// The number of copies of keys that the servers hold in all.
    pub fn total_copies(&self) -> f64 {
        (self.common.n * self.cluster.copies as u64) as f64
    }

    /// The number of requests, or without traffic the number of copies of keys.
    pub fn total_load(&self) -> f64 {
        self.traffic.as_ref().map_or(self.total_copies(), Traffic::total)
    }

    /// The word for what [`Self::total_load`] counts.
    pub fn load_noun(&self) -> &'static str {
        if self.traffic.is_some() { "requests" } else { "keys" }
    }
}
