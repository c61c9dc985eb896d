//! A ring on which each key goes to the first few distinct servers from its digest on.

use super::Ring;
use crate::keys::Indices;
use crate::scheme::Placement;

pub(super) struct ReplicatedRing {
    ring: Ring,
    copies: usize,
    /// For each point, the servers that hold its keys.
    holders: Vec<u32>,
}

impl ReplicatedRing {
    /// At least `copies` servers must have points.
    pub fn new(ring: Ring, copies: usize) -> Self {
        let mut holders = vec![0; ring.points().len() * copies];
        let mut ahead = Vec::new();
        // The walk goes backwards, and twice round, since the last points' holders are among the first.
        for _ in 0..2 {
            for (point, holders) in ring.points().iter().zip(holders.chunks_mut(copies)).rev() {
                ahead.retain(|&server| server != point.owner);
                ahead.insert(0, point.owner);
                ahead.truncate(copies);
                holders[..ahead.len()].copy_from_slice(&ahead);
            }
        }
        Self { ring, copies, holders }
    }

    fn holders(&self, point: usize) -> &[u32] {
        &self.holders[point * self.copies..][..self.copies]
    }
}

impl Placement for ReplicatedRing {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        for (owners, &digest) in owners.chunks_mut(self.copies).zip(digests) {
            owners.copy_from_slice(self.holders(self.ring.successor(digest)));
        }
    }

    fn exact_shares(&self) -> Option<Vec<f64>> {
        Some(self.ring.shares(|point| self.holders(point).iter().copied()))
    }

    fn ring(&self) -> Option<&Ring> {
        Some(&self.ring)
    }
}
