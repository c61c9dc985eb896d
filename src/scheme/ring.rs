//! A consistent-hash ring. A key belongs to the first point at or after its digest.

use std::ops::Range;

use rayon::slice::ParallelSliceMut;
use strength_reduce::StrengthReducedU64;

use super::Placement;
use crate::cpu::with_avx2;
use crate::error::Result;
use crate::keys::Indices;
use crate::memory::{Zeroed, prefetch};

/// One cache line of the index.
type Line = [u32; 16];
/// Half of what a line holds, so that few of them overflow.
const POINTS_A_LINE: u64 = 8;
const KEYS_AHEAD: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Point {
    pub position: u64,
    pub owner: u32,
}

/// How digests become positions.
#[derive(Clone, Copy)]
pub(super) struct Span {
    digests: u128,
    modulus: Option<StrengthReducedU64>,
}

impl Span {
    pub fn new(width: u32, positions: Option<u64>) -> Self {
        Self { digests: 1 << width, modulus: positions.map(StrengthReducedU64::new) }
    }

    fn positions(self) -> u128 {
        self.modulus.map_or(self.digests, |modulus| modulus.get().into())
    }

    #[inline(always)]
    pub fn position(self, digest: u64) -> u64 {
        self.modulus.map_or(digest, |modulus| digest % modulus)
    }

    /// How many digests fall on this position or an earlier one, modulo bias included.
    fn digests_through(self, position: u64) -> u128 {
        let through = u128::from(position) + 1;
        match self.modulus {
            None => through,
            Some(_) => {
                self.digests / self.positions() * through
                    + through.min(self.digests % self.positions())
            }
        }
    }
}

/// Cuts the ring into equal stretches, each with a line of the index.
#[derive(Clone, Copy)]
struct Grid {
    /// Spreads positions over all of `u64`.
    stretch: u64,
    lines: u64,
    owner_mask: u32,
}

impl Grid {
    /// A position's line, and its place within that line, in the bits above an owner's.
    #[inline(always)]
    fn locate(self, position: u64) -> (usize, u32) {
        let product = u128::from(position * self.stretch) * u128::from(self.lines);
        ((product >> 64) as usize, (product >> 32) as u32 & !self.owner_mask)
    }
}

/// Spelled out, because the compiler makes half of the plain loop scalar.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn count_below(line: &Line, place: u32) -> u32 {
    use std::arch::x86_64::*;
    let [a, b, c, d]: [__m128i; 4] = bytemuck::cast(*line);
    // SAFETY: every x86-64 CPU has SSE2, and none of these touches memory.
    unsafe {
        // It compares signed numbers only, so both sides have their top bit flipped.
        let (top, place) = (_mm_set1_epi32(i32::MIN), _mm_set1_epi32(place as i32 ^ i32::MIN));
        let below = |entries| _mm_cmpgt_epi32(place, _mm_xor_si128(entries, top));
        let halves = (_mm_packs_epi32(below(a), below(b)), _mm_packs_epi32(below(c), below(d)));
        _mm_movemask_epi8(_mm_packs_epi16(halves.0, halves.1)).count_ones()
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn count_below(line: &Line, place: u32) -> u32 {
    line.iter().map(|&entry| u32::from(entry < place)).sum()
}

pub(crate) struct Ring {
    /// Sorted. A point that lost a tie stays behind the winner, with an arc of nothing.
    points: Vec<Point>,
    /// For each stretch, the places and owners of its first points, and then the next owner.
    /// A lookup reads one cache line, where a binary search of a large ring waits for a dozen.
    index: Zeroed<Line>,
    /// For each stretch, its first point; and last, the number of points.
    starts: Vec<u32>,
    grid: Grid,
    pub(super) span: Span,
    pub(super) servers: usize,
}

impl Ring {
    pub const MAX_POINTS: u64 = 100_000_000;

    /// From at least one point. The server of lower rank wins a tie.
    pub(super) fn new(mut points: Vec<Point>, ranks: &[u32], span: Span) -> Result<Self> {
        points.par_sort_unstable_by_key(|point| point.position);
        for tied in points.chunk_by_mut(|a, b| { a.position } == { b.position }) {
            tied.sort_unstable_by_key(|point| ranks[point.owner as usize]);
        }
        let grid = Grid {
            stretch: ((1 << 64) / span.positions()) as u64,
            lines: (points.len() as u64).div_ceil(POINTS_A_LINE),
            owner_mask: ranks.len().next_power_of_two() as u32 - 1,
        };
        let mut index = Zeroed::<Line>::on_huge_pages(grid.lines)?;
        let (mut starts, mut next) = (Vec::with_capacity(index.len() + 1), 0);
        for (number, line) in index.iter_mut().enumerate() {
            starts.push(next as u32);
            let mut entries = line.iter_mut();
            while let Some(point) = points.get(next)
                && let (at, place) = grid.locate(point.position)
                && at == number
            {
                entries.next().into_iter().for_each(|entry| *entry = place | point.owner);
                next += 1;
            }
            let following = points.get(next).unwrap_or(&points[0]).owner;
            entries.for_each(|entry| *entry = !grid.owner_mask | following);
        }
        starts.push(next as u32);
        Ok(Self { points, index, starts, grid, span, servers: ranks.len() })
    }

    pub fn memory(points: u64) -> u64 {
        let line = (size_of::<Line>() + size_of::<u32>()) as u64;
        points * size_of::<Point>() as u64 + points.div_ceil(POINTS_A_LINE) * line
    }

    pub(super) fn points(&self) -> &[Point] {
        &self.points
    }

    /// The line that a position is on, how many of its points come before, and the next one's entry.
    /// `None` if the line overflowed, or the position is too near a point for its entry to tell.
    #[inline(always)]
    fn look_up(index: &[Line], grid: Grid, position: u64) -> Option<(usize, u32, u32)> {
        let (line, place) = grid.locate(position);
        let passed = count_below(&index[line], place);
        let entry = *index[line].get(passed as usize)?;
        (entry & !grid.owner_mask != place).then_some((line, passed, entry))
    }

    /// The number of the point that owns a digest.
    #[inline(always)]
    pub(super) fn successor(&self, digest: u64) -> usize {
        let position = self.span.position(digest);
        let at = match Self::look_up(&self.index, self.grid, position) {
            Some((line, passed, _)) => (self.starts[line] + passed) as usize,
            None => self.search(position),
        };
        if at == self.points.len() { 0 } else { at }
    }

    /// How many points come before a position.
    #[cold]
    fn search(&self, position: u64) -> usize {
        let line = self.grid.locate(position).0;
        let near: Range<usize> = self.starts[line] as usize..self.starts[line + 1] as usize;
        near.start + self.points[near].partition_point(|point| point.position < position)
    }

    /// Each server's share, if every point's arc goes in full to each of its `holders`.
    pub(super) fn shares<H: IntoIterator<Item = u32>>(
        &self,
        holders: impl Fn(usize) -> H,
    ) -> Vec<f64> {
        let through = |point: &Point| self.span.digests_through(point.position);
        let mut arcs = vec![0u128; self.servers];
        let (mut passed, mut wrapped) =
            (0, self.span.digests - through(&self.points[self.points.len() - 1]));
        for (number, point) in self.points.iter().enumerate() {
            let arc = through(point) - passed + std::mem::take(&mut wrapped);
            holders(number).into_iter().for_each(|holder| arcs[holder as usize] += arc);
            passed = through(point);
        }
        let total = arcs.iter().sum::<u128>() as f64;
        arcs.into_iter().map(|arc| arc as f64 / total).collect()
    }

    /// The share of the digests that come first to each server.
    pub fn arcs(&self) -> Vec<f64> {
        self.shares(|point| [self.points[point].owner])
    }

    #[inline(always)]
    fn route_by(&self, digests: &[u64], owners: &mut [u32], position: impl Fn(u64) -> u64) {
        let (index, grid) = (&*self.index, self.grid);
        let fetch = |&digest: &u64| prefetch(index, grid.locate(position(digest)).0);
        digests.iter().take(KEYS_AHEAD).for_each(fetch);
        for (key, (owner, &digest)) in owners.iter_mut().zip(digests).enumerate() {
            digests.get(key + KEYS_AHEAD).into_iter().for_each(fetch);
            *owner = match Self::look_up(index, grid, position(digest)) {
                Some((_, _, entry)) => entry & grid.owner_mask,
                None => self.points[self.search(position(digest)) % self.points.len()].owner,
            };
        }
    }
}

impl Placement for Ring {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        match self.span.modulus {
            Some(modulus) => self.route_by(digests, owners, |digest| digest % modulus),
            None => with_avx2(
                #[inline(always)]
                || self.route_by(digests, owners, |digest| digest),
            ),
        }
    }

    fn exact_shares(&self) -> Option<Vec<f64>> {
        Some(self.arcs())
    }

    fn ring(&self) -> Option<&Ring> {
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    const RANKS: [u32; 7] = [0, 1, 2, 3, 4, 5, 6];

    fn owners(ring: &Ring, digests: &[u64]) -> Vec<u32> {
        let mut owners = vec![0; digests.len()];
        ring.route(digests, Indices::Run(0..0), &mut owners);
        owners
    }

    fn scanned(points: &[Point], position: u64) -> u32 {
        let all = || points.iter().map(|point| (point.position, point.owner));
        all().filter(|point| point.0 >= position).min().or_else(|| all().min()).unwrap().1
    }

    #[test]
    fn routes_and_shares_agree_with_a_plain_scan_of_every_digest() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
        let digests: Vec<u64> = (0..1 << 16).collect();
        // Points spread over the ring, crowded into a corner of it, tied, and on fewer positions.
        for (count, spread, positions) in [
            (1u32, 1 << 16, None),
            (5, 1 << 16, None),
            (300, 1 << 16, None),
            (40, 60, None),
            (300, 200, None),
            (100, 360, Some(360)),
            (100, 50_000, Some(50_000)),
        ] {
            let point = |i| Point { position: rng.random_range(0..spread), owner: i * 7 / count };
            let points: Vec<Point> = (0..count).map(point).collect();
            let ring = Ring::new(points.clone(), &RANKS, Span::new(16, positions)).unwrap();
            let mut shares = [0.0; 7];
            for (digest, owner) in digests.iter().zip(owners(&ring, &digests)) {
                assert_eq!(owner, scanned(&points, digest % positions.unwrap_or(1 << 16)));
                assert_eq!(owner, ring.points[ring.successor(*digest)].owner);
                shares[owner as usize] += 1.0 / 65536.0;
            }
            assert_eq!(ring.arcs(), shares);
        }
    }

    #[test]
    fn points_too_close_for_the_index_to_tell_apart_keep_their_keys() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
        let centres = [0, 1 << 40, (1 << 63) - 5, 1 << 63, u64::MAX - 9];
        let near = |rng: &mut Xoshiro256PlusPlus| {
            centres[rng.random_range(0..5)].wrapping_add(rng.random_range(0..10))
        };
        for count in [2, 9, 16, 40] {
            let point = |_| Point { position: near(&mut rng), owner: rng.random_range(0..7) };
            let points: Vec<Point> = (0..count).map(point).collect();
            let ring = Ring::new(points.clone(), &RANKS, Span::new(64, None)).unwrap();
            let digests: Vec<u64> = (0..500).flat_map(|_| [near(&mut rng), rng.random()]).collect();
            let expected: Vec<u32> = digests.iter().map(|&at| scanned(&points, at)).collect();
            assert_eq!(owners(&ring, &digests), expected);
        }
    }
}
