//! Consistent hashing with bounded loads: a key that finds its server full goes on round the ring.

use super::ring::Ring;
use super::{Arrivals, Placement, Server};
use crate::error::Result;
use crate::keys::Indices;

pub(super) struct Bounded {
    ring: Ring,
    /// For each server, the number of the first key that found it full.
    full_from: Vec<u64>,
}

/// The most keys that each server may take: `1 + epsilon` times its fair share, rounded up.
pub(crate) fn capacities(servers: &[Server], points: &[u64], keys: u64, epsilon: f64) -> Vec<u64> {
    let weights = || {
        servers.iter().zip(points).map(|(server, &points)| server.weight * f64::from(points > 0))
    };
    let per_weight = (1.0 + epsilon) * keys as f64 / weights().sum::<f64>();
    // 1.1 × 100 is a hair over 110 in floating point, which must not round up to 111.
    weights().map(|weight| (weight * per_weight * (1.0 - 1e-15)).ceil() as u64).collect()
}

impl Bounded {
    pub fn new(ring: Ring, mut room: Vec<u64>, keys: &dyn Arrivals) -> Result<Self> {
        let mut bounded = Self { full_from: vec![u64::MAX; room.len()], ring };
        let mut number = 0;
        keys.in_order(&mut |digests| {
            for &digest in digests {
                let owner = bounded.owner(digest, number) as usize;
                number += 1;
                room[owner] = room[owner].saturating_sub(1);
                if room[owner] == 0 {
                    bounded.full_from[owner] = number;
                }
            }
        })?;
        Ok(bounded)
    }

    fn owner(&self, digest: u64, number: u64) -> u32 {
        let (before, after) = self.ring.points().split_at(self.ring.successor(digest));
        let mut owners = after.iter().chain(before).map(|point| point.owner);
        owners.find(|&owner| number < self.full_from[owner as usize]).unwrap_or(after[0].owner)
    }
}

impl Placement for Bounded {
    fn route(&self, digests: &[u64], numbers: Indices<'_>, owners: &mut [u32]) {
        let mut keys = owners.iter_mut().zip(digests);
        numbers.for_each(|number| {
            if let Some((owner, &digest)) = keys.next() {
                *owner = self.owner(digest, number);
            }
        });
    }

    fn ring(&self) -> Option<&Ring> {
        Some(&self.ring)
    }
}
