//! Positions held back and sorted by region of a bit array.
//!
//! Setting a bit at random waits for memory. Setting a region's bits together stays in the cache,
//! and gives each region one writer, so that threads need no atomics.

use crate::cpu::tuned;
use crate::error::Result;
use crate::memory::{Line, Zeroed, store_uncached};

/// A region of 512 KiB fits the second-level cache.
const CACHED_SHIFT: u32 = 22;
/// With more regions, the sorter's own lines would fall out of that cache.
const MOST_REGIONS: usize = 2048;
const COARSE_REGIONS: u64 = 256;
const PER_LINE: usize = size_of::<Line>() / size_of::<u32>();
const STAGED: usize = MOST_REGIONS * PER_LINE;
/// The largest array that it can sort for.
pub(super) const MOST_BITS: u64 = (MOST_REGIONS as u64) << 31;

/// A region of this array holds `2^shift` bits.
pub(super) fn region_shift(bits: u64) -> u32 {
    let for_regions = |regions: u64| bits.div_ceil(regions).next_power_of_two().ilog2();
    if bits >> CACHED_SHIFT < MOST_REGIONS as u64 {
        // A small array still has a region for each thread.
        for_regions(32).clamp(9, CACHED_SHIFT)
    } else {
        for_regions(COARSE_REGIONS).min(31)
    }
}

/// Whether such regions are too large for the cache, so that each is to be sorted again.
pub(super) fn is_coarse(shift: u32) -> bool {
    shift > CACHED_SHIFT
}

pub(super) struct Sorter {
    shift: u32,
    /// A line for each region's newest positions, since memory is best written a line at a time.
    staged: Zeroed<u32>,
    /// For each region, where in `staged` its next position goes.
    cursors: Box<[u32; MOST_REGIONS]>,
    /// Each region's earlier positions: `filled` of its `lane` lines.
    filled: Vec<u32>,
    lanes: Zeroed<Line>,
    lane: usize,
}

impl Sorter {
    const FIRST_CURSORS: [u32; MOST_REGIONS] = {
        let (mut cursors, mut region) = ([0; MOST_REGIONS], 0);
        while region < MOST_REGIONS {
            cursors[region] = (region * PER_LINE) as u32;
            region += 1;
        }
        cursors
    };

    pub fn new(bits: u64, shift: u32, bytes: u64) -> Result<Self> {
        let regions = bits.div_ceil(1 << shift);
        // An odd length keeps the lanes from falling into the same sets of the cache.
        let lane = ((bytes / regions / size_of::<Line>() as u64).clamp(4, 1 << 27) - 2) | 1;
        Ok(Self {
            shift,
            staged: Zeroed::new(STAGED as u64)?,
            cursors: Box::new(Self::FIRST_CURSORS),
            filled: vec![0; regions as usize],
            lanes: Zeroed::on_huge_pages(regions * lane)?,
            lane: lane as usize,
        })
    }

    /// How many positions, spread evenly over `bits`, it takes with little risk of an overflow.
    pub fn room(&self, bits: u64) -> f64 {
        let lane = (self.lane * PER_LINE) as f64;
        (lane - 4.0 * lane.sqrt()).max(1.0) * (bits as f64 / f64::from(1u32 << self.shift)).max(1.0)
    }

    /// A region that runs out of room is handed to `overflow`, and starts again empty.
    pub fn add<P: Copy + Into<u64>>(
        &mut self,
        positions: &[P],
        mut overflow: impl FnMut(usize, &[u32]),
    ) {
        let (shift, lane, lanes, filled) =
            (self.shift, self.lane, &mut *self.lanes, &mut *self.filled);
        let (cursors, staged) = (&mut *self.cursors, &mut self.staged[..STAGED]);
        store_uncached(|store| {
            tuned(
                #[inline(always)]
                move || {
                    // The remainders change nothing, but let the compiler drop its bounds checks.
                    let (staged, within) = (&mut staged[..STAGED], (1 << shift) - 1);
                    for &position in positions {
                        let region = (position.into() >> shift) as usize % MOST_REGIONS;
                        let cursor = cursors[region] as usize;
                        staged[cursor % STAGED] = position.into() as u32 & within;
                        cursors[region] = cursor as u32 + 1;
                        if (cursor + 1).is_multiple_of(PER_LINE) {
                            let (first, own) =
                                (region * PER_LINE, &mut lanes[region * lane..][..lane]);
                            let line = bytemuck::cast_slice(&staged[first..first + PER_LINE]);
                            // SAFETY: a line is next touched by an overflow or a later call, both after a fence.
                            unsafe { store.line(&mut own[filled[region] as usize], &line[0]) };
                            cursors[region] = first as u32;
                            filled[region] += 1;
                            if filled[region] as usize == lane {
                                store.finish();
                                overflow(region, bytemuck::cast_slice(own));
                                filled[region] = 0;
                            }
                        }
                    }
                },
            )
        });
    }

    /// A region's positions, counted from its start.
    pub fn sorted(&self, region: usize) -> [&[u32]; 2] {
        let lines = &self.lanes[region * self.lane..][..self.filled[region] as usize];
        [
            bytemuck::cast_slice(lines),
            &self.staged[region * PER_LINE..self.cursors[region] as usize],
        ]
    }

    pub fn clear(&mut self) {
        *self.cursors = Self::FIRST_CURSORS;
        self.filled.fill(0);
    }
}
