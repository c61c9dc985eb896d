//! Weighted rendezvous hashing: every server scores every key, and the highest scores win it.

use std::hint::select_unpredictable;

use indexmap::IndexMap;

use super::{Placement, Server};
use crate::cpu::with_avx512;
use crate::hash::Hash;
use crate::keys::Indices;
use crate::mix::mix;

/// Keys that are scored side by side.
const LANES: usize = 32;

pub(super) struct Rendezvous {
    /// Servers of one weight compare by their draws alone, which spares a logarithm for each.
    by_weight: Vec<(f64, Vec<Bidder>)>,
    copies: usize,
}

#[derive(Clone, Copy)]
struct Bidder {
    seed: u64,
    owner: u32,
}

impl Bidder {
    /// Uniform from 0 to 2⁵².
    #[inline(always)]
    fn draw(self, digest: u64) -> i64 {
        (mix(digest ^ self.seed) >> 12) as i64
    }
}

/// `−weight / ln u`, by which a server wins in proportion to its weight.
fn score(weight: f64, draw: i64) -> f64 {
    -weight / libm::log((draw as f64 + 0.5) / (1u64 << 52) as f64)
}

impl Rendezvous {
    pub const BYTES_A_SERVER: u64 = size_of::<Bidder>() as u64;

    pub fn new(servers: &[Server], hash: Hash, copies: usize) -> Self {
        let mut groups = IndexMap::<u64, Vec<Bidder>>::new();
        for (owner, server) in (0..).zip(servers) {
            let seed = mix(hash.one(server.name.as_bytes()));
            groups.entry(server.weight.to_bits()).or_default().push(Bidder { seed, owner });
        }
        let groups = groups.into_iter().map(|(weight, bidders)| (f64::from_bits(weight), bidders));
        Self { by_weight: groups.collect(), copies }
    }

    #[inline(always)]
    fn winners(&self, digests: &[u64], owners: &mut [u32]) {
        let (mut lanes, mut best_scores) = ([0; LANES], [0.0; LANES]);
        lanes[..digests.len()].copy_from_slice(digests);
        for (weight, bidders) in &self.by_weight {
            let (mut draws, mut leaders) = ([-1; LANES], [0u64; LANES]);
            for bidder in bidders {
                for lane in 0..LANES {
                    let draw = bidder.draw(lanes[lane]);
                    let leads = draw > draws[lane];
                    leaders[lane] = select_unpredictable(leads, bidder.owner.into(), leaders[lane]);
                    draws[lane] = draw.max(draws[lane]);
                }
            }
            for (lane, owner) in owners.iter_mut().enumerate() {
                let score =
                    if self.by_weight.len() > 1 { score(*weight, draws[lane]) } else { 1.0 };
                if score > best_scores[lane] {
                    (best_scores[lane], *owner) = (score, leaders[lane] as u32);
                }
            }
        }
    }

    fn rankings(&self, digests: &[u64], owners: &mut [u32]) {
        let (mut leaders, mut best) = (Vec::new(), Vec::new());
        for (owners, &digest) in owners.chunks_mut(self.copies).zip(digests) {
            best.clear();
            for (weight, bidders) in &self.by_weight {
                for bidder in bidders {
                    self.enter(&mut leaders, bidder.draw(digest), bidder.owner);
                }
                for (draw, owner) in leaders.drain(..) {
                    self.enter(&mut best, score(*weight, draw), owner);
                }
            }
            owners.iter_mut().zip(&best).for_each(|(owner, best)| *owner = best.1);
        }
    }

    /// Keeps the `copies` highest, highest first.
    #[inline]
    fn enter<S: PartialOrd>(&self, leaders: &mut Vec<(S, u32)>, score: S, owner: u32) {
        if leaders.get(self.copies - 1).is_none_or(|last| score > last.0) {
            leaders.insert(leaders.partition_point(|leader| leader.0 >= score), (score, owner));
            leaders.truncate(self.copies);
        }
    }
}

impl Placement for Rendezvous {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        if self.copies > 1 {
            return self.rankings(digests, owners);
        }
        with_avx512(
            #[inline(always)]
            || {
                for (digests, owners) in digests.chunks(LANES).zip(owners.chunks_mut(LANES)) {
                    self.winners(digests, owners);
                }
            },
        );
    }
}
