//! Chaining with a stop-the-world resize: one insert moves every entry, as in Java's `HashMap`.

use super::{Chains, Policy, Table, Work};
use crate::error::Result;

pub(crate) struct Chained(Chains);

impl Table for Chained {
    fn new(policy: Policy, most_entries: u64) -> Result<Self> {
        Chains::new(policy, most_entries).map(Self)
    }

    #[inline]
    fn insert(&mut self, digest: u64, key: u32, value: u8) -> Result<()> {
        let chains = &mut self.0;
        let link = match chains.find(chains.buckets.head(digest), digest, key) {
            Some(link) => link,
            None => {
                while chains.room() == 0 {
                    let old = chains.grow()?;
                    chains.relink(&old, 0..old.len());
                }
                chains.add(digest, key)
            }
        };
        chains.value(link).fill(value);
        Ok(())
    }

    fn get(&mut self, digest: u64, key: u32) -> Option<&[u8]> {
        let link = self.0.find(self.0.buckets.head(digest), digest, key)?;
        Some(self.0.value(link))
    }

    fn settle(&mut self) -> &Chains {
        &self.0
    }

    fn work(&self) -> Work {
        self.0.work
    }
}
