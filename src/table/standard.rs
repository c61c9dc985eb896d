//! Rust's own `HashMap`, with boxed keys as a map of `String`s has. It hashes a key whenever it
//! looks for it or moves it.

use std::borrow::Borrow;
use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};

use bytemuck::TransparentWrapper;

use super::{Key, Layout, Policy, Table, Work};
use crate::error::Result;
use crate::hash::Hash;

thread_local! {
    // The map tells nothing of its work, but it does call these.
    static HASHED: Cell<u64> = const { Cell::new(0) };
    static COMPARED: Cell<u64> = const { Cell::new(0) };
}

#[derive(TransparentWrapper)]
#[repr(transparent)]
struct Bytes([u8]);

struct Boxed(Box<[u8]>);

impl Borrow<Bytes> for Boxed {
    fn borrow(&self) -> &Bytes {
        Bytes::wrap_ref(&self.0)
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        COMPARED.set(COMPARED.get() + 1);
        self.0 == other.0
    }
}

impl PartialEq for Boxed {
    fn eq(&self, other: &Self) -> bool {
        Bytes::wrap_ref(&self.0) == Bytes::wrap_ref(&other.0)
    }
}

impl Eq for Bytes {}
impl Eq for Boxed {}

impl std::hash::Hash for Bytes {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(&self.0);
    }
}

impl std::hash::Hash for Boxed {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(&self.0);
    }
}

/// The hash under test, and its last digest.
#[derive(Clone, Copy)]
struct Digester<'a>(&'a Hash, u64);

impl BuildHasher for Digester<'_> {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        *self
    }
}

impl Hasher for Digester<'_> {
    fn write(&mut self, key: &[u8]) {
        HASHED.set(HASHED.get() + 1);
        self.1 = self.0.one(key);
    }

    fn finish(&self) -> u64 {
        self.1
    }
}

/// It must stay on the thread that made it.
struct Standard<'a, const VALUE_SIZE: usize> {
    map: HashMap<Boxed, [u8; VALUE_SIZE], Digester<'a>>,
    compared_before: u64,
    key_bytes: u64,
    buckets: u64,
    work: Work,
}

pub(crate) const MAX_LOAD: f64 = 0.875;
pub(crate) const MIN_BUCKETS: u64 = 8;
pub(crate) const VALUE_SIZES: [u64; 8] = [0, 8, 16, 32, 64, 128, 256, 1024];

/// `policy` must be one that the map has: its own load, growth of 2, and a power of two of buckets.
pub(crate) fn new(policy: Policy, hash: &Hash) -> Box<dyn Table + '_> {
    fn of_size<const VALUE_SIZE: usize>(policy: Policy, hash: &Hash) -> Box<dyn Table + '_> {
        let room = policy.threshold(policy.capacity) as usize;
        Box::new(Standard::<VALUE_SIZE> {
            map: HashMap::with_capacity_and_hasher(room, Digester(hash, 0)),
            compared_before: COMPARED.get(),
            key_bytes: 0,
            buckets: policy.capacity,
            work: Work::default(),
        })
    }
    match policy.value_size {
        0 => of_size::<0>(policy, hash),
        1..=8 => of_size::<8>(policy, hash),
        9..=16 => of_size::<16>(policy, hash),
        17..=32 => of_size::<32>(policy, hash),
        33..=64 => of_size::<64>(policy, hash),
        65..=128 => of_size::<128>(policy, hash),
        129..=256 => of_size::<256>(policy, hash),
        _ => of_size::<1024>(policy, hash),
    }
}

/// The bytes of this many buckets, each with its control byte.
pub(crate) fn memory(buckets: u64, value_size: u64) -> u64 {
    buckets.saturating_mul(size_of::<Boxed>() as u64 + value_size + 1)
}

/// What a typical allocator takes for a key.
pub(crate) fn key_memory(key: &[u8]) -> u64 {
    (key.len() as u64 + 8).next_multiple_of(16).max(32)
}

impl<const VALUE_SIZE: usize> Table for Standard<'_, VALUE_SIZE> {
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()> {
        let hashed = HASHED.get();
        let is_new = self.map.insert(Boxed(key.bytes.into()), [value; VALUE_SIZE]).is_none();
        let moved = HASHED.get() - hashed - 1;
        if moved > 0 {
            // After many removals it may rehash in place, into the buckets that it has.
            let buckets = self.map.capacity().next_power_of_two() as u64;
            let alive = if buckets == self.buckets { buckets } else { buckets + self.buckets };
            self.work = self.work.holding(self.key_bytes + memory(alive, VALUE_SIZE as u64));
            self.work.resizes += 1;
            self.work.entries_moved += moved;
            self.buckets = buckets;
        }
        self.key_bytes += u64::from(is_new) * key_memory(key.bytes);
        Ok(())
    }

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]> {
        self.map.get(Bytes::wrap_ref(key.bytes)).map(|value| &value[..])
    }

    fn update(&mut self, key: Key<'_>, value: u8) -> bool {
        self.map.get_mut(Bytes::wrap_ref(key.bytes)).map(|held| held.fill(value)).is_some()
    }

    fn remove(&mut self, key: Key<'_>) -> bool {
        let was_there = self.map.remove(Bytes::wrap_ref(key.bytes)).is_some();
        self.key_bytes -= u64::from(was_there) * key_memory(key.bytes);
        was_there
    }

    fn settle(&mut self) -> Layout<'_> {
        Layout::Hidden
    }

    fn work(&self) -> Work {
        let work = Work { comparisons: COMPARED.get() - self.compared_before, ..self.work };
        work.holding(self.key_bytes + memory(self.buckets, VALUE_SIZE as u64))
    }
}
