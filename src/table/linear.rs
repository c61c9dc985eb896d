//! Open addressing with linear probing. A removal shifts later entries back, and leaves no marker.

use serde::{Deserialize, Serialize};

use super::{Key, Layout, Policy, Table, Work};
use crate::error::Result;
use crate::hash::Reducer;
use crate::memory::Zeroed;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed(4))]
struct Slot {
    digest: u64,
    /// The key's number from 1, or 0 if it is empty.
    key: u32,
}

pub(crate) struct Linear {
    policy: Policy,
    slots: Zeroed<Slot>,
    values: Zeroed<u8>,
    reducer: Reducer,
    len: u64,
    work: Work,
}

/// The slots that the average search visits.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Probes {
    pub keys: u64,
    pub slots: u64,
    pub hit: f64,
    pub miss: f64,
}

impl Linear {
    /// `max_load` must be below 1, so that a search always ends.
    pub fn new(policy: Policy) -> Result<Self> {
        Ok(Self {
            slots: Zeroed::new(policy.capacity)?,
            values: Zeroed::new(policy.capacity * policy.value_size)?,
            reducer: Reducer::modulo(policy.capacity),
            policy,
            len: 0,
            work: Work::default(),
        })
    }

    pub fn memory(slots: u64, value_size: u64) -> u64 {
        slots.saturating_mul(size_of::<Slot>() as u64 + value_size)
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    /// How far an entry lies past the slot that its digest names.
    #[inline]
    fn drift(&self, at: usize) -> usize {
        let home = self.reducer.bucket(self.slots[at].digest) as usize;
        if at >= home { at - home } else { at + self.slots.len() - home }
    }

    /// The entry's slot, or else the empty one where it would go.
    #[inline]
    fn search(&mut self, wanted: Slot) -> Result<usize, usize> {
        let mut at = self.reducer.bucket(wanted.digest) as usize;
        loop {
            self.work.comparisons += 1;
            let Slot { digest, key } = self.slots[at];
            if key == 0 {
                return Err(at);
            } else if (digest, key) == (wanted.digest, wanted.key) {
                return Ok(at);
            }
            at = self.after(at);
        }
    }

    #[inline]
    fn value(&mut self, at: usize) -> &mut [u8] {
        let size = self.policy.value_size as usize;
        &mut self.values[at * size..][..size]
    }

    fn grow(&mut self, capacity: u64) -> Result<()> {
        let mut old = std::mem::replace(self, Self::new(Policy { capacity, ..self.policy })?);
        (self.len, self.work) = (old.len, old.work);
        for from in 0..old.slots.len() {
            let slot = old.slots[from];
            if slot.key != 0
                && let Err(to) = self.search(slot)
            {
                self.slots[to] = slot;
                self.value(to).copy_from_slice(old.value(from));
                self.work.entries_moved += 1;
            }
        }
        self.work.resizes += 1;
        self.work =
            self.work.holding(Self::memory(capacity + old.policy.capacity, self.policy.value_size));
        Ok(())
    }

    pub fn probes(&self) -> Probes {
        let slots = self.slots.len();
        let last_empty = self.slots.iter().rposition(|slot| slot.key == 0).unwrap_or(0);
        let (mut hits, mut misses, mut run) = (0, 0, 0u64);
        for at in (last_empty + 1..slots).chain(0..=last_empty) {
            let is_full = self.slots[at].key != 0;
            run = if is_full { run + 1 } else { 0 };
            hits += if is_full { self.drift(at) as u64 + 1 } else { 0 };
            // Searches from each slot of the run so far pass this one, and all end on an empty one.
            misses += run + 1;
        }
        let (hit, miss) = (hits as f64 / self.len as f64, misses as f64 / slots as f64);
        Probes { keys: self.len, slots: slots as u64, hit, miss }
    }
}

fn slot_of(key: Key<'_>) -> Slot {
    Slot { digest: key.digest, key: key.number + 1 }
}

impl Table for Linear {
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()> {
        let at = loop {
            match (self.search(slot_of(key)), self.policy.grows(self.slots.len(), self.len)) {
                (Ok(at), _) => break at,
                (Err(_), Some(capacity)) => self.grow(capacity)?,
                (Err(at), None) => {
                    self.slots[at] = slot_of(key);
                    self.len += 1;
                    break at;
                }
            }
        };
        self.value(at).fill(value);
        Ok(())
    }

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]> {
        self.search(slot_of(key)).ok().map(|at| &*self.value(at))
    }

    fn update(&mut self, key: Key<'_>, value: u8) -> bool {
        self.search(slot_of(key)).inspect(|&at| self.value(at).fill(value)).is_ok()
    }

    fn remove(&mut self, key: Key<'_>) -> bool {
        let Ok(mut hole) = self.search(slot_of(key)) else { return false };
        let (mut at, mut gap, size) = (self.after(hole), 1, self.policy.value_size as usize);
        self.slots[hole].key = 0;
        while self.slots[at].key != 0 {
            self.work.comparisons += 1;
            if self.drift(at) >= gap {
                self.slots.swap(hole, at);
                self.values.copy_within(at * size..(at + 1) * size, hole * size);
                (hole, gap) = (at, 0);
            }
            (at, gap) = (self.after(at), gap + 1);
        }
        self.len -= 1;
        true
    }

    fn settle(&mut self) -> Layout<'_> {
        Layout::Slots(self)
    }

    fn work(&self) -> Work {
        self.work.holding(Self::memory(self.policy.capacity, self.policy.value_size))
    }
}
