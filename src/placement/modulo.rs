//! `hash mod N`.

use super::Placement;
use crate::hash::Reducer;

pub(crate) struct Modulo(Reducer);

impl Modulo {
    pub fn new(servers: usize) -> Self {
        Self(Reducer::modulo(servers as u64))
    }
}

impl Placement for Modulo {
    fn route(&self, digests: &[u64], owners: &mut [u32]) {
        for (owner, &digest) in owners.iter_mut().zip(digests) {
            *owner = self.0.bucket(digest) as u32;
        }
    }
}
