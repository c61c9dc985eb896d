//! Counts a partition in a fixed amount of memory. One that does not fit is split again.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::ledger::{Lease, Ledger};
use super::records::{self, Record, SHORT};
use super::{Size, Spill, Splitter, Top};
use crate::error::Result;
use crate::keys::MAX_LINE_BYTES;
use crate::memory::{Zeroed, prefetch};
use crate::mix::{GOLDEN, mix, scale};

/// A short key's bytes and length; or a long one's digest, and its length and place among the
/// long keys. Then the count, which is 0 in an empty slot.
type Slot = [u64; 3];
const IS_LONG: u64 = 0xff << 56;
/// Slots for each record: as many as it would like, and the fewest that it can do with.
const AMPLE: f64 = 2.0;
const FEWEST: f64 = 1.25;
const SUBPARTITIONS: usize = 16;
/// Records whose slots are fetched together.
const GROUP: usize = 32;

pub(crate) struct Tally<'a> {
    /// The slots, and then the long keys.
    memory: Zeroed<u8>,
    room: usize,
    block: Vec<u8>,
    pub top: Top,
    ledger: &'a Ledger,
    lease: Lease<'a>,
    touched: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Counted {
    pub distinct: u64,
    pub occurrences: u64,
    /// Partitions, its own included, that had to be split again.
    pub splits: u64,
}

struct Table<'t> {
    slots: &'t mut [Slot],
    long_keys: &'t mut [u8],
    long_bytes: usize,
    free_slots: usize,
}

impl<'a> Tally<'a> {
    /// A long key's place has 32 bits.
    const LARGEST: u64 = 1 << 31;

    /// The distinct keys of this length that fit in `bytes`.
    pub fn holds(bytes: u64, key_len: usize) -> u64 {
        let each =
            FEWEST * size_of::<Slot>() as f64 + if key_len > SHORT { key_len as f64 } else { 0.0 };
        (Self::room_in(bytes) as f64 / each) as u64
    }

    /// The rest is for the block that is being read, and those of a further split.
    fn room_in(bytes: u64) -> u64 {
        (bytes / 16 * 15).min(Self::LARGEST)
    }

    /// The bytes in which a partition is counted fastest.
    pub fn ample(size: Size) -> u64 {
        ((size.records as f64 * AMPLE) as u64 * size_of::<Slot>() as u64 + size.long_bytes + 64)
            / 15
            * 16
    }

    pub fn new(bytes: u64, top: usize, ledger: &'a Ledger) -> Result<Self> {
        let room = Self::room_in(bytes);
        // Room for the longest key there can be, which costs nothing unless one comes.
        let memory = if room >= 8 << 20 { Zeroed::on_huge_pages } else { Zeroed::new }(
            room + MAX_LINE_BYTES,
        )?;
        let lease = ledger.lease(0);
        Ok(Self {
            memory,
            room: room as usize,
            block: Vec::new(),
            top: Top::new(top),
            ledger,
            lease,
            touched: 0,
        })
    }

    /// `progress` is told of the records that are read at the first depth, and may stop the count.
    pub fn count(
        &mut self,
        spills: &[Spill],
        partition: usize,
        depth: u64,
        progress: &dyn Fn(u64) -> Result<()>,
    ) -> Result<Counted> {
        if let Some(counted) = self.count_whole(spills, partition, progress)? {
            return Ok(counted);
        }
        let mut splitter =
            Splitter::new(SUBPARTITIONS, (self.room as u64 / 32).min(4 << 20), self.ledger)?;
        for spill in spills {
            spill.each_block(partition, &mut self.block, |block| {
                for record in records::read(block) {
                    let part =
                        scale(xxh3_64_with_seed(record.key(), depth + 1), SUBPARTITIONS as u64);
                    splitter.add(part as usize, record.from, record.len, record.count)?;
                }
                progress(0).map(|()| true)
            })?;
        }
        let (spill, mut all) = ([splitter.finish()?], Counted { splits: 1, ..Counted::default() });
        for part in 0..SUBPARTITIONS {
            let one = self.count(&spill, part, depth + 1, progress)?;
            all.distinct += one.distinct;
            all.occurrences = all.occurrences.saturating_add(one.occurrences);
            all.splits += one.splits;
        }
        Ok(all)
    }

    /// `None` if the table fills up.
    fn count_whole(
        &mut self,
        spills: &[Spill],
        partition: usize,
        progress: &dyn Fn(u64) -> Result<()>,
    ) -> Result<Option<Counted>> {
        let size: Size = spills.iter().map(|spill| spill.sizes[partition]).sum();
        // If not all records could be distinct, slots and long keys shrink together.
        let (records, slot) = (size.records as f64, size_of::<Slot>() as f64);
        let fitting =
            (self.room as f64 / (records * FEWEST * slot + size.long_bytes as f64)).min(1.0);
        let long_room = (size.long_bytes as f64 * fitting).ceil() as usize;
        let slots = (self.room.saturating_sub(long_room) / size_of::<Slot>())
            .min((records * AMPLE) as usize)
            .max(2);
        let (slot_bytes, long_keys) = self.memory.split_at_mut(slots * size_of::<Slot>());
        slot_bytes.fill(0);
        let mut table = Table {
            slots: bytemuck::cast_slice_mut(slot_bytes),
            long_keys,
            long_bytes: 0,
            free_slots: (slots as f64 / FEWEST).ceil().min(slots as f64 - 1.0) as usize,
        };
        let mut fits = true;
        for spill in spills {
            let add = |block: &[u8]| {
                table
                    .add_block(block, long_room)
                    .map_or(Ok(false), |added| progress(added).map(|()| true))
            };
            fits = fits && spill.each_block(partition, &mut self.block, add)?;
        }
        self.touched = self.touched.max(slots * size_of::<Slot>() + table.long_bytes);
        self.lease.raise_to(self.touched + self.block.len());
        Ok(fits.then(|| table.offer_to(&mut self.top)))
    }
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    mix(a ^ b.wrapping_mul(GOLDEN).rotate_left(32))
}

/// The first two words of a record's slot, less a long key's place.
#[inline(always)]
fn name_of(record: &Record<'_>) -> [u64; 2] {
    let len = record.len as u64;
    match record.from.first_chunk() {
        Some(&wide) if record.len <= SHORT => {
            let key = u128::from_le_bytes(wide) & !(u128::MAX << (8 * len));
            [key as u64, (key >> 64) as u64 | len << 56]
        }
        _ => [xxh3_64_with_seed(record.key(), GOLDEN), IS_LONG | len << 32],
    }
}

impl Table<'_> {
    fn long_key(&self, word: u64) -> &[u8] {
        &self.long_keys[word as u32 as usize..][..((word & !IS_LONG) >> 32) as usize]
    }

    /// Returns how many records there were, unless it fills up.
    fn add_block(&mut self, block: &[u8], long_room: usize) -> Option<u64> {
        let (mut records, mut added) = (records::read(block), 0);
        let mut group = [(Record::default(), [0; 2], 0); GROUP];
        loop {
            let mut len = 0;
            for (entry, record) in group.iter_mut().zip(&mut records) {
                let name = name_of(&record);
                let home = scale(fold(name[0], name[1]), self.slots.len() as u64) as usize;
                prefetch(self.slots, home);
                prefetch(self.slots, home + 2);
                (*entry, len) = ((record, name, home), len + 1);
            }
            for &(record, name, home) in &group[..len] {
                self.add(record, name, home, long_room)?;
            }
            added += len as u64;
            if len < GROUP {
                return Some(added);
            }
        }
    }

    #[inline(always)]
    fn add(
        &mut self,
        record: Record<'_>,
        mut name: [u64; 2],
        mut at: usize,
        long_room: usize,
    ) -> Option<()> {
        let is_long = record.len > SHORT;
        while let [first, second, count @ (1..)] = self.slots[at] {
            let is_same = || match is_long {
                true => second >> 32 == name[1] >> 32 && self.long_key(second) == record.key(),
                false => second == name[1],
            };
            if first == name[0] && is_same() {
                self.slots[at][2] = count.saturating_add(record.count);
                return Some(());
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        self.free_slots = self.free_slots.checked_sub(1)?;
        if is_long {
            // The first always goes in, or a split could never end.
            if self.long_bytes > 0 && self.long_bytes + record.len > long_room {
                return None;
            }
            self.long_keys[self.long_bytes..][..record.len].copy_from_slice(record.key());
            name[1] |= self.long_bytes as u64;
            self.long_bytes += record.len;
        }
        self.slots[at] = [name[0], name[1], record.count];
        Some(())
    }

    fn offer_to(&self, top: &mut Top) -> Counted {
        let (mut counted, mut least) = (Counted::default(), top.least_count());
        for &[first, second, count] in &*self.slots {
            counted.distinct += u64::from(count > 0);
            counted.occurrences = counted.occurrences.saturating_add(count);
            if count >= least {
                let short = (u128::from(second) << 64 | u128::from(first)).to_le_bytes();
                let key = if second >= IS_LONG {
                    self.long_key(second)
                } else {
                    &short[..short[SHORT].into()]
                };
                top.offer(key, count);
                least = top.least_count();
            }
        }
        counted
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn counts_are_those_of_a_plain_map_however_little_memory_there_is() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(4);
        for (bytes, has_splits) in [(4 << 10, true), (100 << 10, true), (50 << 20, false)] {
            let (ledger, mut model) = (Ledger::default(), HashMap::<Vec<u8>, u64>::new());
            let mut splitter = Splitter::new(1, 2000, &ledger).unwrap();
            for _ in 0..20_000 {
                // Lengths on each side of every limit, and keys that differ only by zeros at their end.
                let len = [1, 2, 14, 15, 16, 17, 254, 255, 256, 9000][rng.random_range(0..10)];
                let mut key = rng.random_range(0..300u16).to_le_bytes().to_vec();
                key.resize(len + rng.random_range(0..2) * 20, 0);
                let count = [1, 1, 5][rng.random_range(0..3)];
                splitter.add(0, &key, len, count).unwrap();
                *model.entry(key[..len].to_vec()).or_default() += count;
            }
            let mut tally = Tally::new(bytes, 500, &ledger).unwrap();
            let counted = tally.count(&[splitter.finish().unwrap()], 0, 0, &|_| Ok(())).unwrap();
            let mut expected: Vec<_> = model.into_iter().collect();
            expected.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
            assert_eq!((counted.distinct, counted.splits > 0), (expected.len() as u64, has_splits));
            assert!(tally.top.ranked() == expected[..500]);
        }
    }
}
