//! Asks the scheme which of its program's traps the case has.

use super::changes::{Change, Changes};
use super::cluster::Cluster;
use super::movement::movement_between;
use super::params::{REMOVE, REMOVE_SERVER};
use crate::scenario::Case;
use crate::scheme::{Removal, Trap, TrapInputs};
use crate::servers::fair_shares;

/// The search for a removal that moves other servers' keys stops after this many.
const MAX_REMOVALS: usize = 3;

/// `means` are the servers' mean shares.
pub(super) fn find(case: &Case, cluster: &Cluster, changes: &Changes, means: &[f64]) -> Vec<Trap> {
    let over_fair = means.iter().zip(fair_shares(&cluster.servers)).map(|(mean, fair)| mean / fair);
    let is_asked_for = case.is_given(&REMOVE) || case.has(&REMOVE_SERVER);
    let disruptive = |removal: &Change| {
        let first = removal.changed(cluster.size())[0];
        let (movement, _) = movement_between(cluster, removal);
        (!movement.is_minimal)
            .then(|| Removal { name: &cluster.servers[first].name, share: means[first] })
    };
    (cluster.spec.traps)(&TrapInputs {
        case,
        servers: &cluster.servers,
        hash: cluster.hash,
        peak: over_fair.fold(0.0, f64::max),
        disruptive_removal: changes
            .removals
            .iter()
            .filter(|_| is_asked_for)
            .take(MAX_REMOVALS)
            .find_map(disruptive),
    })
}
