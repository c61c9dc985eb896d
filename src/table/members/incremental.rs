//! Chaining with an incremental resize, as in Redis: each operation moves a few of the old buckets.

use crate::error::Result;
use crate::table::parts::chains::{Buckets, Chains, Link};
use crate::table::parts::params::{GROWTH_PARAMS, chosen_policy};
use crate::table::{Footprint, Key, Layout, Policy, Resizing, SearchModel, Table, TableSpec, Work};
use crate::theory::resize::Schedule;

pub(super) static TABLE: TableSpec = TableSpec {
    name: "incremental",
    params: GROWTH_PARAMS,
    default_hash: None,
    hashes_keys: false,
    resizing: Resizing::Gradual,
    searches: SearchModel::Chaining,
    is_deterministic: true,
    is_portable: true,
    rehashes_after_removals: false,
    configure: |case, keys, _| Ok(chosen_policy(case, keys)),
    build: |policy, _| Ok(Box::new(Incremental::new(policy)?)),
    key_memory: |_| 0,
    footprint: |policy, schedule, _| footprint(policy, schedule),
    comparisons_per_operation: |policy, _| 1.0 + policy.max_load,
};

/// The run may end while part of the old array has yet to be moved.
fn footprint(policy: &Policy, schedule: &Schedule) -> Footprint {
    let &Schedule { inserts, final_capacity: new, previous_capacity: old, .. } = schedule;
    let bytes = |entries, buckets| Chains::memory(entries, buckets, policy.value_size);
    let held = schedule.entries_at_last_resize();
    let inserts_until_due = policy.threshold(new).saturating_sub(held);
    let unmoved = old.saturating_sub(old.div_ceil(inserts_until_due.max(1)) * (inserts - held));
    Footprint { peak: bytes(held, new + old).max(bytes(inserts, new + unmoved)), margin: 0 }
}

/// The old array is freed 64 KiB at a time. Freeing it at once would be a pause of its own.
const BUCKETS_PER_RELEASE: usize = 1 << 14;

struct Incremental {
    policy: Policy,
    chains: Chains,
    migration: Option<Migration>,
    work: Work,
}

struct Migration {
    old: Buckets,
    /// The old buckets before this one have been moved.
    cursor: usize,
    released: usize,
    /// This is just enough to finish before the next resize is due.
    buckets_per_step: usize,
}

impl Incremental {
    fn new(policy: Policy) -> Result<Self> {
        Ok(Self { chains: Chains::new(&policy)?, policy, migration: None, work: Work::default() })
    }

    /// Takes a step of any migration, and then looks in both arrays.
    #[inline]
    fn find(&mut self, key: Key<'_>) -> Option<Link> {
        self.migrate();
        let old = Self::unmoved(&mut self.migration, key);
        let in_old = old.and_then(|old| self.chains.find(Some(old), key, &mut self.work));
        in_old.or_else(|| self.chains.find(None, key, &mut self.work))
    }

    /// Returns the old array, if the key's bucket in it has yet to be moved.
    #[inline]
    fn unmoved<'a>(migration: &'a mut Option<Migration>, key: Key<'_>) -> Option<&'a mut Buckets> {
        let Migration { old, cursor, .. } = migration.as_mut()?;
        (old.index(key.digest) >= *cursor).then_some(old)
    }

    #[inline]
    fn migrate(&mut self) {
        let Some(Migration { old, cursor, released, buckets_per_step }) = &mut self.migration
        else {
            return;
        };
        let end = old.len().min(*cursor + *buckets_per_step);
        self.chains.relink(old, std::mem::replace(cursor, end)..end, &mut self.work);
        self.work = self.work.with_bytes_held(self.chains.bytes(old.len() - *released));
        while *released + BUCKETS_PER_RELEASE <= end {
            old.release(*released..*released + BUCKETS_PER_RELEASE);
            *released += BUCKETS_PER_RELEASE;
        }
        if end == old.len() {
            self.migration = None;
        }
    }
}

impl Table for Incremental {
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()> {
        let link = if let Some(link) = self.find(key) {
            link
        } else {
            while let Some(capacity) =
                self.policy.next_capacity(self.chains.buckets.len(), self.chains.len)
            {
                self.finish_resize();
                let old = std::mem::replace(&mut self.chains.buckets, Buckets::new(capacity)?);
                let inserts_until_due = self.policy.threshold(capacity) - self.chains.len;
                let buckets_per_step = old.len().div_ceil(inserts_until_due.max(1) as usize);
                self.migration = Some(Migration { old, cursor: 0, released: 0, buckets_per_step });
                self.work.resizes += 1;
            }
            self.chains.add(key)
        };
        self.chains.value_mut(link).fill(value);
        Ok(())
    }

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]> {
        self.find(key).map(|link| self.chains.value(link))
    }

    fn update(&mut self, key: Key<'_>, value: u8) -> bool {
        let Some(link) = self.find(key) else { return false };
        self.chains.value_mut(link).fill(value);
        true
    }

    fn remove(&mut self, key: Key<'_>) -> bool {
        self.migrate();
        let old = Self::unmoved(&mut self.migration, key);
        let is_spared = old.is_some_and(|old| self.chains.remove(Some(old), key, &mut self.work));
        self.work.entries_spared += u64::from(is_spared);
        is_spared || self.chains.remove(None, key, &mut self.work)
    }

    fn finish_resize(&mut self) {
        while self.migration.is_some() {
            self.migrate();
        }
    }

    fn layout(&self) -> Layout<'_> {
        Layout::Chains(&self.chains)
    }

    fn work(&self) -> Work {
        self.work.with_bytes_held(self.chains.bytes(0))
    }
}
