//! Rust's own `HashMap`, with keys that are laid out as `String`s are. It hashes a key whenever it
//! looks for it or moves it.

use std::borrow::Borrow;
use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};

use bytemuck::TransparentWrapper;

use crate::error::Result;
use crate::hash::Hash;
use crate::scenario::Case;
use crate::table::{
    CAPACITY, Footprint, Key, Layout, Policy, Resizing, SearchModel, Table, TableSpec, VALUE_SIZE,
    Work,
};

pub(super) static TABLE: TableSpec = TableSpec {
    name: "std",
    params: &[],
    default_hash: Some("siphash13"),
    hashes_keys: true,
    resizing: Resizing::AllAtOnce,
    searches: SearchModel::Unknown,
    is_deterministic: true,
    is_portable: false,
    rehashes_after_removals: true,
    configure,
    build: |policy, hash| Ok(build(policy, hash)),
    key_memory,
    footprint: |policy, schedule, key_memory| {
        Footprint::all_at_once(schedule, |entries, buckets| {
            memory(buckets, policy.value_size).saturating_add(entries * key_memory)
        })
    },
    comparisons_per_operation: |policy, _| 1.0 + policy.max_load,
};

const MAX_LOAD: f64 = 0.875;
const MIN_BUCKETS: u64 = 8;
/// A value's size is part of the map's type, so only these sizes are compiled.
const VALUE_SIZES: [u64; 8] = [0, 8, 16, 32, 64, 128, 256, 1024];

/// Rounds the sizes up to those that the map can have here.
fn configure(case: &mut Case, keys: u64, warnings: &mut Vec<String>) -> Result<Policy> {
    let asked = case.required(&VALUE_SIZE);
    let value_size = VALUE_SIZES.into_iter().find(|&size| size >= asked).ok_or_else(|| {
        case.reject(&[&VALUE_SIZE], "the std table takes values of at most 1024 bytes")
    })?;
    if value_size != asked {
        warnings.push(format!("the std table's values are {value_size} bytes, not {asked}"));
    }
    let capacity = case.required(&CAPACITY).next_power_of_two().max(MIN_BUCKETS);
    case.resolve(&VALUE_SIZE, value_size);
    case.resolve(&CAPACITY, capacity);
    Ok(Policy { capacity, growth: 2.0, max_load: MAX_LOAD, value_size, max_entries: keys })
}

thread_local! {
// The map reports nothing of its work, so the hasher and the comparison count their calls.
    static HASHED: Cell<u64> = const { Cell::new(0) };
    static COMPARED: Cell<u64> = const { Cell::new(0) };
}

#[derive(TransparentWrapper)]
#[repr(transparent)]
struct Bytes([u8]);

struct Owned(Vec<u8>);

impl Borrow<Bytes> for Owned {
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

impl PartialEq for Owned {
    fn eq(&self, other: &Self) -> bool {
        Bytes::wrap_ref(&self.0) == Bytes::wrap_ref(&other.0)
    }
}

impl Eq for Bytes {}
impl Eq for Owned {}

impl std::hash::Hash for Bytes {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(&self.0);
    }
}

impl std::hash::Hash for Owned {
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

/// The counters are thread-local, so the map must stay on the thread that made it.
struct Standard<'a, const SIZE: usize> {
    map: HashMap<Owned, [u8; SIZE], Digester<'a>>,
    compared_before: u64,
    key_bytes: u64,
    buckets: u64,
    work: Work,
}

fn build(policy: Policy, hash: &Hash) -> Box<dyn Table + '_> {
    fn with_size<const SIZE: usize>(policy: Policy, hash: &Hash) -> Box<dyn Table + '_> {
        let entries = policy.threshold(policy.capacity) as usize;
        Box::new(Standard::<SIZE> {
            map: HashMap::with_capacity_and_hasher(entries, Digester(hash, 0)),
            compared_before: COMPARED.get(),
            key_bytes: 0,
            buckets: policy.capacity,
            work: Work::default(),
        })
    }
    match policy.value_size {
        0 => with_size::<0>(policy, hash),
        1..=8 => with_size::<8>(policy, hash),
        9..=16 => with_size::<16>(policy, hash),
        17..=32 => with_size::<32>(policy, hash),
        33..=64 => with_size::<64>(policy, hash),
        65..=128 => with_size::<128>(policy, hash),
        129..=256 => with_size::<256>(policy, hash),
        _ => with_size::<1024>(policy, hash),
    }
}

/// The bytes of this many buckets, each with its control byte.
fn memory(buckets: u64, value_size: u64) -> u64 {
    buckets.saturating_mul(size_of::<Owned>() as u64 + value_size + 1)
}

/// glibc adds 8 bytes to each allocation, rounds up to 16, and gives at least 32.
fn key_memory(key: &[u8]) -> u64 {
    (key.len() as u64 + 8).next_multiple_of(16).max(32)
}

impl<const SIZE: usize> Table for Standard<'_, SIZE> {
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()> {
        let hashed = HASHED.get();
        let is_new = self.map.insert(Owned(key.bytes.into()), [value; SIZE]).is_none();
        let moved = HASHED.get() - hashed - 1;
        if moved > 0 {
            // After many removals it may rehash in place, into the buckets that it has.
            let buckets = self.map.capacity().next_power_of_two() as u64;
            let alive = if buckets == self.buckets { buckets } else { buckets + self.buckets };
            self.work = self.work.with_bytes_held(self.key_bytes + memory(alive, SIZE as u64));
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

    fn finish_resize(&mut self) {}

    fn layout(&self) -> Layout<'_> {
        Layout::Opaque
    }

    fn work(&self) -> Work {
        let work = Work { comparisons: COMPARED.get() - self.compared_before, ..self.work };
        work.with_bytes_held(self.key_bytes + memory(self.buckets, SIZE as u64))
    }
}
