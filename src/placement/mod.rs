//! The schemes under test that give each key a server. They know no statistics.

mod labels;
mod modulo;
mod ring;
mod servers;

pub(crate) use labels::Labels;
pub(crate) use modulo::Modulo;
pub(crate) use ring::Ring;
pub(crate) use servers::{Roster, Server};

pub(crate) trait Placement: Send + Sync {
    /// Writes, for each digest, its server's place in the list that this was built from.
    fn route(&self, digests: &[u64], owners: &mut [u32]);

    /// Each server's exact share of all digests, where the scheme has arcs or slots.
    fn exact_shares(&self) -> Option<Vec<f64>> {
        None
    }
}
