//! Distinct keys in memory, in order of first appearance, each with the sum of its loads.

use xxhash_rust::xxh3::xxh3_64;

use super::list::KeyList;
use crate::error::{Error, Result};
use crate::keys::{DIGEST_BYTES, FileSpec};
use crate::memory::{Zeroed, prefetch};
use crate::mix::{GOLDEN, mix};
use crate::text;

const MIN_SLOTS: u64 = 1 << 10;
/// A slot has 32 bits to say where it belongs.
const MAX_SLOTS: u64 = 1 << 32;

/// This is not a `HashMap`, because prefetching a batch's slots makes a large file several times faster.
pub(super) struct Distinct<'a> {
    pub list: KeyList,
    spec: &'a FileSpec,
    /// A slot holds the high half of a key's fingerprint, and its number counted from 1. Probing is linear.
    slots: Zeroed<u64>,
}

/// A given digest stands before its key, and is no part of it.
fn key_part<'k>(spec: &FileSpec, key: &'k [u8]) -> &'k [u8] {
    &key[if spec.digests.is_some() { DIGEST_BYTES } else { 0 }..]
}

/// Keys are told apart by their bytes. This only finds them, and is never the hash under test.
pub(super) fn fingerprint(spec: &FileSpec, key: &[u8]) -> u64 {
    mix(xxh3_64(key_part(spec, key)) ^ GOLDEN)
}

#[inline]
fn home(slots: &[u64], fingerprint: u64) -> usize {
    (((fingerprint >> 32) * slots.len() as u64) >> 32) as usize
}

impl<'a> Distinct<'a> {
    pub fn new(spec: &'a FileSpec) -> Result<Self> {
        Ok(Self { list: KeyList::default(), spec, slots: Zeroed::new(MIN_SLOTS)? })
    }

    /// Makes room for this many more keys, unless that would take over `memory`.
    pub fn reserve(&mut self, keys: usize, memory: u64) -> Result<bool> {
        let old = self.slots.len() as u64;
        let must_grow = 8 * (self.list.len() + keys as u64) > 5 * old;
        let slots = if must_grow { 3 * old } else { old };
        if self.list.memory() + 8 * slots > memory || (must_grow && old == MAX_SLOTS) {
            return Ok(false);
        }
        if must_grow {
            let mut grown = Zeroed::<u64>::on_huge_pages(2 * old)?;
            let new = &mut *grown;
            for &slot in self.slots.iter().filter(|&&slot| slot != 0) {
                let mut index = home(new, slot);
                while new[index] != 0 {
                    index = (index + 1) & (new.len() - 1);
                }
                new[index] = slot;
            }
            self.slots = grown;
        }
        Ok(true)
    }

    #[inline]
    pub fn prefetch(&self, fingerprint: u64) {
        prefetch(&self.slots, home(&self.slots, fingerprint));
    }

    /// Returns the key's number, or else the free slot where it belongs.
    #[inline]
    pub fn find(&self, key: &[u8], fingerprint: u64) -> Result<u64, usize> {
        let slots = &*self.slots;
        let (bytes, span) = self.list.in_memory();
        let mut index = home(slots, fingerprint);
        while let slot @ 1.. = slots[index] {
            let number = u64::from(slot as u32) - 1;
            if slot >> 32 == fingerprint >> 32
                && key_part(self.spec, &bytes[span(number)]) == key_part(self.spec, key)
            {
                return Ok(number);
            }
            index = (index + 1) & (slots.len() - 1);
        }
        Err(index)
    }

    /// Returns whether the key is new. Room for it must have been reserved.
    #[inline]
    pub fn add(&mut self, key: &[u8], fingerprint: u64, load: f64) -> Result<bool> {
        match self.find(key, fingerprint) {
            Ok(number) if self.spec.digests.is_some() && self.differs(number, key) => {
                let key = text::excerpt(&text::from_bytes(
                    &self.spec.encoding.encode(key_part(self.spec, key)),
                ));
                Err(Error::input(format!("{} gives the key `{key}` two digests", self.spec.inputs)))
            }
            Ok(number) => {
                self.list.loads.tail[number as usize] += load;
                Ok(false)
            }
            Err(index) => {
                self.list.push(key, load);
                self.slots[index] = fingerprint >> 32 << 32 | self.list.len();
                Ok(true)
            }
        }
    }

    fn differs(&self, number: u64, key: &[u8]) -> bool {
        let (bytes, span) = self.list.in_memory();
        bytes[span(number)] != *key
    }
}
