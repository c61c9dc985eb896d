//! Chaining with a stop-the-world resize: one insert moves every entry, as in Java's `HashMap`.

use super::chains::Buckets;
use super::{Chains, Key, Layout, Policy, Table, Work};
use crate::error::Result;

pub(crate) struct Chained {
    policy: Policy,
    chains: Chains,
    work: Work,
}

impl Chained {
    pub fn new(policy: Policy) -> Result<Self> {
        Ok(Self { chains: policy.chains(policy.capacity)?, policy, work: Work::default() })
    }
}

impl Table for Chained {
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()> {
        let Self { policy, chains, work } = self;
        let link = match chains.find(None, key, work) {
            Some(link) => link,
            None => {
                while let Some(capacity) = policy.grows(chains.buckets.len(), chains.len) {
                    let old = std::mem::replace(&mut chains.buckets, Buckets::new(capacity)?);
                    chains.relink(&old, 0..old.len(), work);
                    work.resizes += 1;
                    *work = work.holding(chains.bytes(old.len()));
                }
                chains.add(key)
            }
        };
        chains.value_mut(link).fill(value);
        Ok(())
    }

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]> {
        self.chains.find(None, key, &mut self.work).map(|link| self.chains.value(link))
    }

    fn update(&mut self, key: Key<'_>, value: u8) -> bool {
        let link = self.chains.find(None, key, &mut self.work);
        link.inspect(|&link| self.chains.value_mut(link).fill(value)).is_some()
    }

    fn remove(&mut self, key: Key<'_>) -> bool {
        self.chains.remove(None, key, &mut self.work)
    }

    fn settle(&mut self) -> Layout<'_> {
        Layout::Chains(&self.chains)
    }

    fn work(&self) -> Work {
        self.work.holding(self.chains.bytes(0))
    }
}
