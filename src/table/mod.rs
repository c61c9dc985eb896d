//! The growing hash tables under test. They count their own work, and know no statistics.
//!
//! An entry holds its key's digest, as Java's `HashMap` does, and the key's number in place of its
//! bytes. Distinct keys have distinct numbers, so comparing numbers is comparing keys.

mod chained;
mod chains;
mod incremental;

pub(crate) use chained::Chained;
pub(crate) use chains::{Chains, MOST_ENTRIES};
pub(crate) use incremental::Incremental;

use crate::error::Result;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub capacity: u64,
    pub growth: f64,
    pub max_load: f64,
    pub value_size: u64,
}

impl Policy {
    /// The most entries that a table of this capacity holds before it grows.
    fn threshold(&self, capacity: u64) -> u64 {
        (self.max_load * capacity as f64) as u64
    }

    fn grown(&self, capacity: u64) -> u64 {
        (self.growth * capacity as f64).ceil() as u64
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Work {
    pub resizes: u64,
    pub entries_moved: u64,
    /// Entries compared in the search for a key.
    pub comparisons: u64,
}

pub(crate) trait Table: Sized {
    /// An empty table, which will be given at most `most_entries` keys.
    fn new(policy: Policy, most_entries: u64) -> Result<Self>;

    /// Adds the key, or replaces its value.
    fn insert(&mut self, digest: u64, key: u32, value: u8) -> Result<()>;

    fn get(&mut self, digest: u64, key: u32) -> Option<&[u8]>;

    /// Finishes any resize that is under way.
    fn settle(&mut self) -> &Chains;

    fn work(&self) -> Work;
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;
    use crate::hash::mix;

    fn agrees_with_the_standard_map<T: Table>() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for round in 0..30 {
            let policy = Policy {
                capacity: rng.random_range(1..20),
                growth: rng.random_range(1.05..3.0),
                max_load: rng.random_range(0.1..3.0),
                value_size: 3,
            };
            // The first round is large enough to hand back parts of an old bucket array.
            let keys = if round == 0 { 300_000 } else { 1000 };
            let (mut table, mut model) = (T::new(policy, keys.into()).unwrap(), HashMap::new());
            // Three keys share each digest, so that only the key itself tells them apart.
            let digest = |key: u32| mix(u64::from(key / 3));
            for _ in 0..2 * keys {
                let (key, value) = (rng.random_range(0..keys), rng.random());
                table.insert(digest(key), key, value).unwrap();
                model.insert(key, [value; 3]);
                let asked = rng.random_range(0..keys);
                assert_eq!(
                    table.get(digest(asked), asked),
                    model.get(&asked).map(|value| &value[..])
                );
            }
            assert_eq!(table.settle().lengths().sum::<u64>(), model.len() as u64, "{policy:?}");
        }
    }

    #[test]
    fn a_chained_table_behaves_as_a_map() {
        agrees_with_the_standard_map::<Chained>();
    }

    #[test]
    fn an_incremental_table_behaves_as_a_map_in_mid_resize() {
        agrees_with_the_standard_map::<Incremental>();
    }
}
