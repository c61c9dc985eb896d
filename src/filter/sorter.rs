//! Positions held back and sorted by region of a bit array.
//!
//! Setting a bit at random waits for memory. Setting a region's bits together stays in the cache,
//! and gives each region one writer, so that threads need no atomics.

use crate::cpu::tuned;
use crate::error::Result;
use crate::memory::{Line, Zeroed, store_uncached};

/// A region of 256 KiB fits the second-level cache beside the next one.
const CACHED_SHIFT: u32 = 21;
/// With more regions, the sorter's own lines would fall out of that cache.
const MOST_CACHED_REGIONS: u64 = 2048;
const COARSE_REGIONS: u64 = 256;
const PER_LINE: usize = 16;

/// A region of this array holds `2^shift` bits.
pub(super) fn region_shift(bits: u64) -> u32 {
    let for_regions = |regions: u64| bits.div_ceil(regions).next_power_of_two().ilog2();
    if bits >> CACHED_SHIFT < MOST_CACHED_REGIONS {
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
    /// Each region's newest positions. Memory is written a whole line at a time.
    staged: Vec<Line>,
    counts: Vec<u32>,
    /// Each region's earlier positions, in `lane` lines.
    lanes: Zeroed<Line>,
    lane: usize,
}

impl Sorter {
    pub fn new(bits: u64, shift: u32, bytes: u64) -> Result<Self> {
        let regions = bits.div_ceil(1 << shift);
        // An odd length keeps the lanes from falling into the same sets of the cache.
        let lane = ((bytes / regions / size_of::<Line>() as u64).clamp(4, 1 << 27) - 2) | 1;
        Ok(Self {
            shift,
            staged: vec![Line([0; PER_LINE]); regions as usize],
            counts: vec![0; regions as usize],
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
        let (shift, lane, lanes) = (self.shift, self.lane, &mut *self.lanes);
        let (counts, staged) = (&mut self.counts[..], &mut self.staged[..]);
        let (staged, within) = (&mut staged[..counts.len()], (1 << shift) - 1);
        store_uncached(|store| {
            tuned(
                #[inline(always)]
                || {
                    for &position in positions {
                        let region = (position.into() >> shift) as usize;
                        let count = counts[region] as usize;
                        staged[region].0[count % PER_LINE] = position.into() as u32 & within;
                        counts[region] = count as u32 + 1;
                        if count % PER_LINE == PER_LINE - 1 {
                            let own = &mut lanes[region * lane..][..lane];
                            // SAFETY: a line is next touched by an overflow or a later call, both after a fence.
                            unsafe { store.line(&mut own[count / PER_LINE], &staged[region]) };
                            if count / PER_LINE == lane - 1 {
                                store.finish();
                                overflow(region, bytemuck::cast_slice(own));
                                counts[region] = 0;
                            }
                        }
                    }
                },
            )
        });
    }

    /// A region's positions, counted from its start.
    pub fn sorted(&self, region: usize) -> [&[u32]; 2] {
        let count = self.counts[region] as usize;
        let whole_lines = &self.lanes[region * self.lane..][..count / PER_LINE];
        [bytemuck::cast_slice(whole_lines), &self.staged[region].0[..count % PER_LINE]]
    }

    pub fn clear(&mut self) {
        self.counts.fill(0);
    }
}
