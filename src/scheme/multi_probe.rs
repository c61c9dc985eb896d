//! Multi-probe consistent hashing: one point a server, and a key goes to the nearest of its probes.

use std::hint::select_unpredictable;

use super::Placement;
use super::ring::Ring;
use crate::cpu::with_avx2;
use crate::keys::Indices;
use crate::mix::split_mix;

pub(super) struct MultiProbe {
    pub ring: Ring,
    pub probes: u32,
    /// The bits in a digest.
    pub width: u32,
}

impl Placement for MultiProbe {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        let unused = 64 - self.width;
        with_avx2(
            #[inline(always)]
            || {
                for (owner, &digest) in owners.iter_mut().zip(digests) {
                    let mut nearest = (u64::MAX, 0);
                    for probe in 0..self.probes {
                        let position = split_mix(digest, probe.into()) >> unused;
                        let point = self.ring.points()[self.ring.successor(position)];
                        let found = (point.position.wrapping_sub(position) << unused, point.owner);
                        nearest = select_unpredictable(found.0 < nearest.0, found, nearest);
                    }
                    *owner = nearest.1;
                }
            },
        );
    }

    /// The nearest probe is more than x from its point with chance `beyond^probes`, where `beyond` is
    /// all of the ring that is. Each arc longer than x is as likely to hold a probe at just x.
    fn exact_shares(&self) -> Option<Vec<f64>> {
        let mut shares = self.ring.arcs();
        let mut by_length: Vec<usize> = (0..shares.len()).collect();
        by_length.sort_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let (mut reached, mut beyond, mut share) = (0.0, 1.0f64, 0.0);
        for (rank, &server) in by_length.iter().enumerate() {
            let (arc, arcs_left) = (shares[server], (by_length.len() - rank) as f64);
            let further = (beyond - (arc - reached) * arcs_left).max(0.0);
            share +=
                (beyond.powi(self.probes as i32) - further.powi(self.probes as i32)) / arcs_left;
            (shares[server], reached, beyond) = (share, arc, further);
        }
        Some(shares)
    }

    fn ring(&self) -> Option<&Ring> {
        Some(&self.ring)
    }
}
