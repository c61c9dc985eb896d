//! The schemes under test that give each key a server. They know no statistics.

mod audit;
mod bounded;
mod by_number;
mod circle;
mod list;
mod maglev;
mod multi_probe;
pub(crate) mod profiles;
mod redis;
mod rendezvous;
mod replicated;
mod ring;
mod scheme;
mod servers;
mod slots;
mod upstream;

pub(crate) use crate::servers::{Roster, Server};
pub(crate) use audit::Audit;
pub(crate) use bounded::capacities;
pub(crate) use circle::{NGINX_POINTS, Points, RingConfig};
pub(crate) use maglev::next_prime;
pub(crate) use redis::SLOTS as REDIS_SLOTS;
pub(crate) use ring::Ring;
pub(crate) use scheme::{Arrivals, BuildParams, Scheme};
pub(crate) use servers::ServerFile;

use crate::keys::Indices;

pub(crate) trait Placement: Send + Sync {
    /// Writes each key's servers, the first copy first, as places in the list that this was built from.
    ///
    /// `numbers` is the order in which the keys arrived, on which bounded loads depend.
    fn route(&self, digests: &[u64], numbers: Indices<'_>, owners: &mut [u32]);

    /// Each server's exact share of all copies, where the scheme has arcs or slots.
    fn exact_shares(&self) -> Option<Vec<f64>> {
        None
    }

    /// The ring that it is built on, if any.
    fn ring(&self) -> Option<&Ring> {
        None
    }
}
