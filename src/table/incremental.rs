//! Chaining with an incremental resize, as in Redis: each insert moves a few of the old buckets.

use super::chains::Buckets;
use super::{Chains, Policy, Table, Work};
use crate::error::Result;

/// The old array is freed 64 KiB at a time. Freeing it at once would be a pause of its own.
const BUCKETS_PER_RELEASE: usize = 1 << 14;

pub(crate) struct Incremental {
    chains: Chains,
    migration: Option<Migration>,
}

struct Migration {
    old: Buckets,
    /// The old buckets before this one have been moved.
    cursor: usize,
    released: usize,
    /// Just enough to finish before the next resize is due.
    buckets_per_insert: usize,
}

impl Incremental {
    #[inline]
    fn find(&mut self, digest: u64, key: u32) -> Option<u32> {
        if let Some(Migration { old, cursor, .. }) = &self.migration
            && old.index(digest) >= *cursor
            && let Some(link) = self.chains.find(old.head(digest), digest, key)
        {
            return Some(link);
        }
        self.chains.find(self.chains.buckets.head(digest), digest, key)
    }

    #[inline]
    fn migrate(&mut self) {
        let Some(migration) = &mut self.migration else { return };
        let end = migration.old.len().min(migration.cursor + migration.buckets_per_insert);
        self.chains.relink(&migration.old, migration.cursor..end);
        migration.cursor = end;
        while migration.released + BUCKETS_PER_RELEASE <= end {
            migration.old.release(migration.released..migration.released + BUCKETS_PER_RELEASE);
            migration.released += BUCKETS_PER_RELEASE;
        }
        if end == migration.old.len() {
            self.migration = None;
        }
    }
}

impl Table for Incremental {
    fn new(policy: Policy, most_entries: u64) -> Result<Self> {
        Ok(Self { chains: Chains::new(policy, most_entries)?, migration: None })
    }

    #[inline]
    fn insert(&mut self, digest: u64, key: u32, value: u8) -> Result<()> {
        let link = match self.find(digest, key) {
            Some(link) => link,
            None => {
                while self.chains.room() == 0 {
                    self.settle();
                    let old = self.chains.grow()?;
                    let buckets_per_insert = old.len().div_ceil(self.chains.room().max(1) as usize);
                    self.migration =
                        Some(Migration { old, cursor: 0, released: 0, buckets_per_insert });
                }
                self.chains.add(digest, key)
            }
        };
        self.chains.value(link).fill(value);
        self.migrate();
        Ok(())
    }

    fn get(&mut self, digest: u64, key: u32) -> Option<&[u8]> {
        let link = self.find(digest, key)?;
        Some(self.chains.value(link))
    }

    fn settle(&mut self) -> &Chains {
        while self.migration.is_some() {
            self.migrate();
        }
        &self.chains
    }

    fn work(&self) -> Work {
        self.chains.work
    }
}
