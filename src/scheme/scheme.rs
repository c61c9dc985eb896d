//! Every scheme with its settings, and what each takes to build and to ask.

use super::bounded::{Bounded, capacities};
use super::by_number::{Jump, Modulo};
use super::multi_probe::MultiProbe;
use super::rendezvous::Rendezvous;
use super::replicated::Replicated;
use super::slots::Slots;
use super::{Placement, Points, Ring, RingConfig, Server, maglev, redis};
use crate::error::Result;
use crate::hash::{Hash, Reducer};
use crate::keys::Template;

#[derive(Clone)]
pub(crate) enum Scheme {
    Ring(RingConfig),
    Bounded { circle: RingConfig, epsilon: f64 },
    MultiProbe { circle: RingConfig, probes: u32 },
    Modulo,
    Jump,
    Rendezvous,
    Maglev { table_size: u64 },
    RedisCluster,
}

/// The distinct keys, for a scheme that must see them all.
pub(crate) trait Arrivals {
    fn count(&self) -> u64;

    /// Calls `visit` with the digests of one run of keys after another.
    fn in_order(&self, visit: &mut dyn FnMut(&[u64])) -> Result<()>;
}

/// What a placement is built from.
pub(crate) struct BuildParams<'a> {
    pub servers: &'a [Server],
    /// The servers before a change, if these are the ones after it.
    pub earlier: Option<&'a [Server]>,
    pub hash: Hash,
    /// More than one only for a ring or rendezvous.
    pub copies: usize,
    pub keys: &'a dyn Arrivals,
}

impl Scheme {
    pub fn multi_probe(probes: u32) -> Self {
        let points = Points::Labels { template: Template::parse("{name}", &["name"]), vnodes: 1 };
        Self::MultiProbe { circle: RingConfig { points, positions: None }, probes }
    }

    pub fn circle(&self) -> Option<&RingConfig> {
        match self {
            Self::Ring(circle) | Self::Bounded { circle, .. } | Self::MultiProbe { circle, .. } => {
                Some(circle)
            }
            _ => None,
        }
    }

    pub fn has_weights(&self) -> bool {
        matches!(self, Self::Ring(_) | Self::Bounded { .. } | Self::Rendezvous)
    }

    /// Whether it hashes the servers' names.
    pub fn uses_names(&self) -> bool {
        !matches!(self, Self::Modulo | Self::Jump | Self::RedisCluster)
    }

    /// Whether a key leaves a server only for a newcomer, or because that server goes.
    pub fn is_stable(&self) -> bool {
        match self {
            Self::Ring(circle) => !matches!(circle.points, Points::Ketama | Points::Twemproxy),
            _ => matches!(self, Self::MultiProbe { .. } | Self::Rendezvous),
        }
    }

    /// Whether a key's server depends on the keys that came before it.
    pub fn sees_all_keys(&self) -> bool {
        matches!(self, Self::Bounded { .. })
    }

    pub fn vnodes(&self) -> Option<u64> {
        match self.circle()?.points {
            Points::Labels { vnodes, .. } | Points::Hashes { vnodes } => Some(vnodes),
            _ => None,
        }
    }

    /// Each server's slots, where there is a table. They do not depend on the hash.
    pub fn slots(&self, servers: &[Server]) -> Option<Vec<u64>> {
        let size = servers.len() as u64;
        match *self {
            Self::Maglev { table_size } => {
                Some((0..size).map(|turn| (table_size - turn).div_ceil(size)).collect())
            }
            Self::RedisCluster => Some(Slots::new(redis::created(servers), servers.len()).counts()),
            _ => None,
        }
    }

    /// Each server's points, which are 0 where there is no ring.
    pub fn points(&self, servers: &[Server]) -> Vec<u64> {
        self.circle().map_or_else(|| vec![0; servers.len()], |circle| circle.points.counts(servers))
    }

    pub fn total_points(&self, servers: &[Server]) -> u64 {
        self.points(servers).into_iter().fold(0, u64::saturating_add)
    }

    /// The bytes of its lookup structure.
    pub fn memory(&self, servers: &[Server], copies: usize) -> u64 {
        let (points, owner) = (self.total_points(servers), size_of::<u32>() as u64);
        let per_server = |bytes: u64| servers.len() as u64 * bytes;
        match *self {
            Self::Ring(_) if copies > 1 => Ring::memory(points) + points * copies as u64 * owner,
            Self::Ring(_) | Self::MultiProbe { .. } => Ring::memory(points),
            Self::Bounded { .. } => Ring::memory(points) + per_server(8),
            Self::Modulo | Self::Jump => 0,
            Self::Rendezvous => per_server(Rendezvous::BYTES_A_SERVER),
            Self::Maglev { table_size } => table_size * owner,
            Self::RedisCluster => redis::SLOTS * owner,
        }
    }

    /// Rough nanoseconds to build it, less any pass over the keys.
    pub fn build_work(&self, servers: &[Server]) -> u64 {
        match *self {
            Self::Maglev { table_size } => table_size * 30,
            _ => (self.total_points(servers) + servers.len() as u64) * 50,
        }
    }

    /// Rough nanoseconds to route a digest.
    pub fn lookup_work(&self, servers: usize) -> u64 {
        match *self {
            Self::Rendezvous => 2 + servers as u64 / 2,
            Self::MultiProbe { probes, .. } => 5 * u64::from(probes),
            Self::Jump | Self::Bounded { .. } => 15,
            _ => 2,
        }
    }

    pub fn build(&self, site: &BuildParams<'_>) -> Result<Box<dyn Placement>> {
        let &BuildParams { servers, earlier, hash, copies, keys } = site;
        let slots = |owners| Box::new(Slots::new(owners, servers.len()));
        Ok(match self {
            Self::Ring(circle) if copies > 1 => {
                Box::new(Replicated::new(circle.ring(servers, hash)?, copies))
            }
            Self::Ring(circle) => Box::new(circle.ring(servers, hash)?),
            Self::Bounded { circle, epsilon } => {
                let room = capacities(servers, &self.points(servers), keys.count(), *epsilon);
                Box::new(Bounded::new(circle.ring(servers, hash)?, room, keys)?)
            }
            Self::MultiProbe { circle, probes } => {
                let ring = circle.ring(servers, hash)?;
                Box::new(MultiProbe { ring, probes: *probes, width: hash.width })
            }
            Self::Modulo => Box::new(Modulo(Reducer::modulo(servers.len() as u64))),
            Self::Jump => Box::new(Jump { servers: servers.len() as u32 }),
            Self::Rendezvous => Box::new(Rendezvous::new(servers, hash, copies)),
            Self::Maglev { table_size } => slots(maglev::table(servers, hash, *table_size)),
            Self::RedisCluster => slots(match earlier {
                Some(earlier) => redis::rebalanced(earlier, servers),
                None => redis::created(servers),
            }),
        })
    }
}
