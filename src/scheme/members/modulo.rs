//! `hash mod N`: a key's server is its digest modulo the number of servers.

use crate::error::Result;
use crate::hash::Reducer;
use crate::keys::Indices;
use crate::scheme::{
    BuildParams, CheckParams, FormulaInputs, KeyHash, Movement, MovementModel, Naming, Placement,
    Remedy, Ring, RingLayout, Scheme, SchemeCost, SchemeSpec, ShareModel, SizeChange, Weights,
};
use crate::servers::Server;
use crate::theory::ring::{BalanceGoal, moved_by_modulo};

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "modulo",
    params: &[],
    key_hash: KeyHash::Any,
    weights: Weights::Equal,
    naming: Naming::Ignored,
    has_replicas: false,
    config_format: None,
    configure: |_| Box::new(Modulo),
};

/// Any partitioner that takes a remainder is this scheme with a hash of its own.
pub(super) struct Modulo;

impl Scheme for Modulo {
    fn check(&self, _: &CheckParams<'_>) -> Result<()> {
        Ok(())
    }

    fn cost(&self, servers: &[Server], _: usize) -> SchemeCost {
        SchemeCost::new(0, servers.len() as u64, 2)
    }

    fn build(&self, params: &BuildParams<'_>) -> Result<Box<dyn Placement>> {
        Ok(Box::new(Remainder(Reducer::modulo(params.servers.len() as u64))))
    }

    fn ring_layout(&self) -> Option<&RingLayout> {
        None
    }

    fn share_model(&self, _: &[Server], _: u64) -> ShareModel {
        ShareModel::IndependentKeys
    }

    fn balance_formula(&self, inputs: &FormulaInputs<'_>) -> String {
        inputs.independent_keys_formula()
    }

    fn movement(&self, change: &SizeChange<'_>) -> Movement {
        let larger = change.larger.len() as u64;
        let smaller = change.smaller.len();
        Movement {
            model: MovementModel::IndependentKeys(moved_by_modulo(larger, change.stayers)),
            is_minimal: false,
            formula: format!(
                "those whose digest mod {larger} and mod {smaller} name different servers"
            ),
        }
    }

    fn remedy(&self, _: &[Server], _: BalanceGoal) -> Option<Remedy> {
        None
    }
}

struct Remainder(Reducer);

impl Placement for Remainder {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        for (owner, &digest) in owners.iter_mut().zip(digests) {
            *owner = self.0.bucket(digest) as u32;
        }
    }

    fn exact_shares(&self) -> Option<Vec<f64>> {
        None
    }

    fn ring(&self) -> Option<&Ring> {
        None
    }
}
