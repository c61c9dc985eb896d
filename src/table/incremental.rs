//! Chaining with an incremental resize, as in Redis: each operation moves a few of the old buckets.

use super::chains::{Buckets, Link};
use super::{Chains, Key, Layout, Policy, Table, Work};
use crate::error::Result;

/// The old array is freed 64 KiB at a time. Freeing it at once would be a pause of its own.
const BUCKETS_PER_RELEASE: usize = 1 << 14;

pub(crate) struct Incremental {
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
    /// Just enough to finish before the next resize is due.
    buckets_a_step: usize,
}

impl Incremental {
    pub fn new(policy: Policy) -> Result<Self> {
        Ok(Self {
            chains: policy.chains(policy.capacity)?,
            policy,
            migration: None,
            work: Work::default(),
        })
    }

    /// Takes a step of any migration, and then looks in both arrays.
    #[inline]
    fn find(&mut self, key: Key<'_>) -> Option<Link> {
        self.migrate();
        let old = Self::unmoved(&mut self.migration, key);
        let in_old = old.and_then(|old| self.chains.find(Some(old), key, &mut self.work));
        in_old.or_else(|| self.chains.find(None, key, &mut self.work))
    }

    /// The old array, if the key's bucket in it has yet to be moved.
    #[inline]
    fn unmoved<'a>(migration: &'a mut Option<Migration>, key: Key<'_>) -> Option<&'a mut Buckets> {
        let Migration { old, cursor, .. } = migration.as_mut()?;
        (old.index(key.digest) >= *cursor).then_some(old)
    }

    #[inline]
    fn migrate(&mut self) {
        let Some(Migration { old, cursor, released, buckets_a_step }) = &mut self.migration else {
            return;
        };
        let end = old.len().min(*cursor + *buckets_a_step);
        self.chains.relink(old, std::mem::replace(cursor, end)..end, &mut self.work);
        self.work = self.work.holding(self.chains.bytes(old.len() - *released));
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
        let link = match self.find(key) {
            Some(link) => link,
            None => {
                while let Some(capacity) =
                    self.policy.grows(self.chains.buckets.len(), self.chains.len)
                {
                    self.settle();
                    let old = std::mem::replace(&mut self.chains.buckets, Buckets::new(capacity)?);
                    let room = self.policy.threshold(capacity) - self.chains.len;
                    let buckets_a_step = old.len().div_ceil(room.max(1) as usize);
                    self.migration =
                        Some(Migration { old, cursor: 0, released: 0, buckets_a_step });
                    self.work.resizes += 1;
                }
                self.chains.add(key)
            }
        };
        self.chains.value_mut(link).fill(value);
        Ok(())
    }

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]> {
        self.find(key).map(|link| self.chains.value(link))
    }

    fn update(&mut self, key: Key<'_>, value: u8) -> bool {
        self.find(key).inspect(|&link| self.chains.value_mut(link).fill(value)).is_some()
    }

    fn remove(&mut self, key: Key<'_>) -> bool {
        self.migrate();
        let old = Self::unmoved(&mut self.migration, key);
        let is_spared = old.is_some_and(|old| self.chains.remove(Some(old), key, &mut self.work));
        self.work.entries_spared += u64::from(is_spared);
        is_spared || self.chains.remove(None, key, &mut self.work)
    }

    fn settle(&mut self) -> Layout<'_> {
        while self.migration.is_some() {
            self.migrate();
        }
        Layout::Chains(&self.chains)
    }

    fn work(&self) -> Work {
        self.work.holding(self.chains.bytes(0))
    }
}
