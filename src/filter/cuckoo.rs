//! A cuckoo filter: fingerprints in buckets of four, each with two buckets that it may be in.

use super::{Filter, FilterStats, Marks, positions};
use crate::error::Result;
use crate::hash::Hash;
use crate::keys::{BATCH, Batch};
use crate::memory::{Zeroed, prefetch};
use crate::mix::{mix, scale};

const SLOTS: usize = 4;
const MAX_KICKS: usize = 5000;

pub(crate) struct Cuckoo {
    hash: Hash,
    buckets: u64,
    fingerprint_bits: u32,
    /// The slots, packed. An empty one is 0.
    bytes: Zeroed<u8>,
    offered: u64,
    full_after: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    fingerprint: u32,
    bucket: u64,
}

impl Cuckoo {
    /// Narrower fingerprints crowd too many keys into one pair of buckets.
    pub const FINGERPRINT_BITS: std::ops::RangeInclusive<u32> = 6..=32;
    /// About the load at which an insert first fails.
    pub const FULL_LOAD: f64 = 0.975;

    /// For a load of 95%, and some more in a small table, where chance plays a larger part.
    pub fn buckets_for(keys: f64) -> f64 {
        ((keys / 0.95 + 4.0 * keys.sqrt() + 8.0) / SLOTS as f64).ceil()
    }

    pub fn slots(buckets: f64) -> f64 {
        buckets * SLOTS as f64
    }

    pub fn new(hash: Hash, buckets: u64, fingerprint_bits: u32) -> Result<Self> {
        // A bucket is read as 16 bytes.
        let bytes = Zeroed::on_huge_pages(buckets * u64::from(fingerprint_bits) / 2 + 16)?;
        Ok(Self { hash, buckets, fingerprint_bits, bytes, offered: 0, full_after: None })
    }

    fn mask(&self) -> u32 {
        u32::MAX >> (32 - self.fingerprint_bits)
    }

    /// A bucket's first byte, and the bits of that byte that come before it.
    fn address(&self, bucket: u64) -> (usize, u32) {
        let bit = bucket * SLOTS as u64 * u64::from(self.fingerprint_bits);
        ((bit / 8) as usize, (bit % 8) as u32)
    }

    fn word(&self, byte: usize) -> u128 {
        u128::from_le(bytemuck::pod_read_unaligned(&self.bytes[byte..byte + 16]))
    }

    fn read(&self, bucket: u64) -> [u32; SLOTS] {
        let (byte, skipped) = self.address(bucket);
        let word = self.word(byte) >> skipped;
        std::array::from_fn(|slot| {
            (word >> (slot as u32 * self.fingerprint_bits)) as u32 & self.mask()
        })
    }

    /// Returns the fingerprint that was in the slot.
    fn swap(&mut self, Entry { fingerprint, bucket }: Entry, slot: usize) -> u32 {
        let ((byte, skipped), old) = (self.address(bucket), self.read(bucket)[slot]);
        let change =
            u128::from(old ^ fingerprint) << (skipped + slot as u32 * self.fingerprint_bits);
        let word = self.word(byte) ^ change;
        self.bytes[byte..byte + 16].copy_from_slice(&word.to_le_bytes());
        old
    }

    /// The two buckets add up to a hash of the fingerprint, which works for any number of them.
    fn twin(&self, entry: Entry) -> Entry {
        let sum = scale(mix(entry.fingerprint.into()), self.buckets);
        let wrap = if sum < entry.bucket { self.buckets } else { 0 };
        Entry { bucket: sum + wrap - entry.bucket, ..entry }
    }

    fn locate(&self, keys: Batch<'_>) -> impl Iterator<Item = [Entry; 2]> + use<> {
        let (mut digests, mut pairs) = ([0; BATCH], [[Entry::default(); 2]; BATCH]);
        for (pair, &mut digest) in pairs.iter_mut().zip(self.hash.batch(keys, &mut digests)) {
            let fingerprint = 1 + scale(positions::word(digest, 1), self.mask().into()) as u32;
            let entry =
                Entry { fingerprint, bucket: scale(positions::word(digest, 0), self.buckets) };
            *pair = [entry, self.twin(entry)];
            pair.iter().for_each(|entry| prefetch(&self.bytes, self.address(entry.bucket).0));
        }
        pairs.into_iter().take(keys.len())
    }

    fn holds(&self, [a, b]: [Entry; 2]) -> bool {
        self.read(a.bucket).contains(&a.fingerprint) | self.read(b.bucket).contains(&b.fingerprint)
    }

    fn put_if_free(&mut self, entry: Entry) -> bool {
        let free = self.read(entry.bucket).iter().position(|&held| held == 0);
        free.map(|slot| self.swap(entry, slot)).is_some()
    }

    /// If no room can be made, every move is undone, so that no earlier key is lost.
    fn add(&mut self, [mut entry, twin]: [Entry; 2]) -> bool {
        if self.put_if_free(entry) || self.put_if_free(twin) {
            return true;
        }
        let seed = self.offered;
        let slot = move |kick: usize| positions::word(seed, kick as u32) as usize % SLOTS;
        for kick in 0..MAX_KICKS {
            entry.fingerprint = self.swap(entry, slot(kick));
            entry = self.twin(entry);
            if self.put_if_free(entry) {
                return true;
            }
        }
        for kick in (0..MAX_KICKS).rev() {
            entry = self.twin(entry);
            entry.fingerprint = self.swap(entry, slot(kick));
        }
        false
    }
}

impl Filter for Cuckoo {
    /// A key that already tests as present is not stored again: nothing is ever removed.
    fn insert(&mut self, keys: Batch<'_>) -> Marks {
        Marks::of(self.locate(keys).map(|pair| {
            let is_new = self.full_after.is_some() || !self.holds(pair);
            if is_new && self.full_after.is_none() && !self.add(pair) {
                self.full_after = Some(self.offered);
            }
            self.offered += 1;
            is_new
        }))
    }

    fn query(&self, keys: Batch<'_>, absent: &mut Marks) {
        *absent = Marks::of(self.locate(keys).map(|pair| !self.holds(pair)));
    }

    fn census(&self) -> FilterStats {
        let bits = self.buckets * SLOTS as u64 * u64::from(self.fingerprint_bits);
        FilterStats { bits, full_after: self.full_after, ..FilterStats::default() }
    }
}
