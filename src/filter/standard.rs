//! The textbook Bloom filter: k positions a key, anywhere in one bit array.

use rayon::prelude::*;

use super::bits::{Bits, Pending};
use super::positions;
use crate::error::Result;
use crate::keys::BATCH;

pub(crate) const MOST_POSITIONS: u32 = 64;

pub(crate) struct Standard {
    array: Bits,
    bits: u64,
    k: u32,
    pending: Vec<Pending>,
}

impl Standard {
    pub fn new(bits: u64, k: u32) -> Result<Self> {
        let array = Bits::new(bits)?;
        let pending = (0..rayon::current_num_threads()).map(|_| array.pending()).collect();
        Ok(Self { array, bits, k, pending })
    }

    /// The bytes it needs, when given `digests_at_once` at a time.
    pub fn memory(bits: u64, k: u32, digests_at_once: u64) -> u64 {
        // A list of pending positions may have twice the room that it uses.
        bits.div_ceil(8) + digests_at_once * u64::from(k) * 8
    }

    pub fn insert(&mut self, digests: &[u64]) {
        let (bits, k) = (self.bits, self.k);
        if self.pending.len() == 1 {
            return each_position(digests, bits, k, |positions| self.array.set(positions));
        }
        let share = digests.len().div_ceil(self.pending.len()).max(1);
        self.pending.par_iter_mut().zip(digests.par_chunks(share)).for_each(
            |(pending, digests)| {
                each_position(digests, bits, k, |positions| pending.add(positions));
            },
        );
        self.array.set_pending(&mut self.pending);
    }

    /// How many of a batch of digests test as present. Overwrites them.
    pub fn count_present(&self, digests: &mut [u64]) -> u64 {
        let mut positions = [0; BATCH];
        let mut left = digests.len();
        for n in 0..self.k {
            positions::nth_of_each(&digests[..left], n, self.bits, &mut positions);
            left = self.array.keep_set(digests, &positions[..left]);
            if left == 0 {
                break;
            }
        }
        left as u64
    }

    pub fn bits_set(&self) -> u64 {
        self.array.count_set()
    }
}

fn each_position(digests: &[u64], bits: u64, k: u32, mut visit: impl FnMut(&[u64])) {
    let mut positions = [0; 1024];
    for digests in digests.chunks(positions.len()) {
        for n in 0..k {
            positions::nth_of_each(digests, n, bits, &mut positions);
            visit(&positions[..digests.len()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::hash::mix;

    #[test]
    fn it_agrees_with_a_set_of_positions_on_any_number_of_threads() {
        for (threads, bits, keys) in [(1, 50_021, 5000), (3, 50_021, 5000), (3, 70, 5)] {
            let members: Vec<u64> = (0..keys).map(mix).collect();
            let positions = |digest| (0..5).map(move |n| positions::nth(digest, n, bits));
            let set: HashSet<u64> = members.iter().copied().flat_map(positions).collect();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let filter = pool.install(|| {
                let mut filter = Standard::new(bits, 5).unwrap();
                members.chunks(1500).for_each(|digests| filter.insert(digests));
                filter
            });
            assert_eq!(filter.bits_set(), set.len() as u64);
            for batch in (0..20_000).map(mix).collect::<Vec<_>>().chunks_mut(BATCH) {
                let present = |&&digest: &&u64| positions(digest).all(|bit| set.contains(&bit));
                let expected = batch.iter().filter(present).count() as u64;
                assert_eq!(filter.count_present(batch), expected);
            }
        }
    }
}
