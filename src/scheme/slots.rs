//! A table of slots, each with an owner. A key's slot is its digest modulo their number.

use super::Placement;
use crate::hash::Reducer;
use crate::keys::Indices;

pub(super) struct Slots {
    owners: Vec<u32>,
    reducer: Reducer,
    servers: usize,
}

impl Slots {
    pub fn new(owners: Vec<u32>, servers: usize) -> Self {
        Self { reducer: Reducer::modulo(owners.len() as u64), owners, servers }
    }

    pub fn counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.servers];
        self.owners.iter().for_each(|&owner| counts[owner as usize] += 1);
        counts
    }
}

impl Placement for Slots {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        for (owner, &digest) in owners.iter_mut().zip(digests) {
            *owner = self.owners[self.reducer.bucket(digest) as usize];
        }
    }

    fn exact_shares(&self) -> Option<Vec<f64>> {
        let all = self.owners.len() as f64;
        Some(self.counts().into_iter().map(|slots| slots as f64 / all).collect())
    }
}
