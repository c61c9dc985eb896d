//! A consistent-hash ring. A key belongs to the first point at or after its digest.

use rayon::slice::ParallelSliceMut;

use super::Placement;
use crate::error::Result;
use crate::keys::BATCH;
use crate::memory::{Zeroed, prefetch};

/// Set in a cell of the index that holds a point, and so has no single owner.
const SEARCH: u32 = 1 << 31;
/// The size, in cells, of an index that still fits the second-level cache.
const CACHED_CELLS: u64 = 1 << 17;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point {
    pub position: u64,
    pub owner: u32,
}

pub(crate) struct Ring {
    /// Sorted, and closed by a point at the very end that stands for the first.
    points: Vec<Point>,
    /// By a digest's top bits: its owner, or `SEARCH` and the first point that could own it.
    index: Zeroed<u32>,
    shift: u32,
    width: u32,
    servers: usize,
}

fn index_bits(points: u64) -> u32 {
    (points * 16).min(CACHED_CELLS).max(points * 2).next_power_of_two().ilog2()
}

impl Ring {
    pub const MOST_POINTS: u64 = SEARCH as u64 / 2;

    /// From at least one point, on digests of `width` bits. The server listed first wins a tie.
    pub fn new(mut points: Vec<Point>, servers: usize, width: u32) -> Result<Self> {
        points.par_sort_unstable();
        points.dedup_by_key(|point| point.position);
        let bits = index_bits(points.len() as u64).min(width);
        let shift = width - bits;
        points.reserve_exact(1);
        points.push(Point { position: u64::MAX, owner: points[0].owner });

        let mut index = Zeroed::on_huge_pages(1 << bits)?;
        let mut next = 0;
        for (cell, entry) in (0u64..).zip(index.iter_mut()) {
            while points[next].position >> shift < cell {
                next += 1;
            }
            let Point { position, owner } = points[next];
            *entry = if position >> shift > cell { owner } else { SEARCH | next as u32 };
        }
        Ok(Self { points, index, shift, width, servers })
    }

    pub fn memory(points: u64) -> u64 {
        points * size_of::<Point>() as u64 + (4 << index_bits(points))
    }
}

impl Placement for Ring {
    fn route(&self, digests: &[u64], owners: &mut [u32]) {
        let index = &*self.index;
        // First every key's cell, noting without a branch the few keys that need a search.
        let (mut unsettled, mut count) = ([0u16; BATCH], 0);
        for (key, (owner, &digest)) in (0..).zip(owners.iter_mut().zip(digests)) {
            *owner = index[(digest >> self.shift) as usize];
            unsettled[count % BATCH] = key;
            count += (*owner / SEARCH) as usize;
        }
        let unsettled = unsettled[..count].iter().map(|&key| usize::from(key));
        unsettled.clone().for_each(|key| prefetch(&self.points, (owners[key] - SEARCH) as usize));
        for key in unsettled {
            let (digest, mut at) = (digests[key], (owners[key] - SEARCH) as usize);
            at += usize::from(self.points[at].position < digest);
            at += usize::from(self.points[at].position < digest);
            if self.points[at].position < digest {
                // A poor hash can crowd every point into one cell, so this is no linear scan.
                let mut reach = 2;
                while self.points.get(at + reach).is_some_and(|point| point.position < digest) {
                    reach *= 2;
                }
                let near = &self.points[at..self.points.len().min(at + reach)];
                at += near.partition_point(|point| point.position < digest);
            }
            owners[key] = self.points[at].owner;
        }
    }

    fn exact_shares(&self) -> Option<Vec<f64>> {
        let range = 1u128 << self.width;
        let points = &self.points[..self.points.len() - 1];
        let mut arcs = vec![0u128; self.servers];
        for pair in points.windows(2) {
            arcs[pair[1].owner as usize] += u128::from(pair[1].position - pair[0].position);
        }
        let (first, last) = (points[0], points[points.len() - 1]);
        arcs[first.owner as usize] += range - u128::from(last.position - first.position);
        Some(arcs.into_iter().map(|arc| arc as f64 / range as f64).collect())
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn routes_and_shares_agree_with_a_plain_scan_of_every_digest() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
        // Points spread over the ring, crowded into a corner of it, and tied.
        for (count, span) in [(1u32, 1 << 16), (5, 1 << 16), (300, 1 << 16), (40, 60), (300, 200)] {
            let point = |i| Point { position: rng.random_range(0..span), owner: i * 7 / count };
            let points: Vec<Point> = (0..count).map(point).collect();
            let ring = Ring::new(points.clone(), 7, 16).unwrap();
            let mut loads = [0.0; 7];
            for digests in (0..1 << 16).collect::<Vec<u64>>().chunks(BATCH) {
                let mut owners = [0; BATCH];
                ring.route(digests, &mut owners);
                for (&digest, owner) in digests.iter().zip(owners) {
                    let after = points.iter().filter(|point| point.position >= digest).min();
                    assert_eq!(owner, after.or(points.iter().min()).unwrap().owner);
                    loads[owner as usize] += 1.0 / 65536.0;
                }
            }
            assert_eq!(ring.exact_shares().unwrap(), loads);
        }
    }

    #[test]
    fn the_largest_digest_finds_a_point_on_it_or_wraps() {
        for (last, expected) in [(u64::MAX, 1), (u64::MAX - 1, 0)] {
            let points = vec![Point { position: 5, owner: 0 }, Point { position: last, owner: 1 }];
            let mut owner = [9];
            Ring::new(points, 2, 64).unwrap().route(&[u64::MAX], &mut owner);
            assert_eq!(owner, [expected]);
        }
    }
}
