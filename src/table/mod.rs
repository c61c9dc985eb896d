//! The growing hash tables under test. They count their own work, and know no statistics.
//!
//! Except in Rust's own map, an entry holds its key's digest, as Java's `HashMap` does, and the key's
//! number in place of its bytes. Distinct keys have distinct numbers, so to compare those is enough.

mod background;
mod chained;
mod chains;
mod incremental;
mod linear;
pub(crate) mod standard;

pub(crate) use background::Background;
pub(crate) use chained::Chained;
pub(crate) use chains::Chains;
pub(crate) use incremental::Incremental;
pub(crate) use linear::{Linear, Probes};

use serde::{Deserialize, Serialize};

use crate::error::Result;

pub(crate) const MAX_ENTRIES: u64 = u32::MAX as u64 - 1;

#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    pub digest: u64,
    pub number: u32,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub capacity: u64,
    pub growth: f64,
    pub max_load: f64,
    pub value_size: u64,
    /// The distinct keys that it will be given.
    pub most_entries: u64,
}

impl Policy {
    /// The most entries that a table of this capacity holds before it grows.
    #[inline]
    fn threshold(&self, capacity: u64) -> u64 {
        (self.max_load * capacity as f64) as u64
    }

    /// The next capacity, if a table that holds `entries` has no room for another.
    #[inline]
    fn grows(&self, capacity: usize, entries: u64) -> Option<u64> {
        (entries >= self.threshold(capacity as u64))
            .then(|| (self.growth * capacity as f64).ceil() as u64)
    }

    fn chains(&self, capacity: u64) -> Result<Chains> {
        Chains::new(capacity, self.value_size, self.most_entries)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Work {
    pub resizes: u64,
    pub entries_moved: u64,
    /// Entries that were removed before their turn to move came.
    pub entries_spared: u64,
    /// Entries compared in the search for a key.
    pub comparisons: u64,
    pub peak_bytes: u64,
}

impl Work {
    #[inline]
    fn holding(self, bytes: u64) -> Self {
        Self { peak_bytes: self.peak_bytes.max(bytes), ..self }
    }
}

pub(crate) enum Layout<'a> {
    Chains(&'a Chains),
    Slots(&'a Linear),
    Hidden,
}

/// A value is one byte, repeated to the policy's size.
pub(crate) trait Table {
    /// Adds the key, or replaces its value.
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()>;

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]>;

    /// Returns whether the key was there, and adds none.
    fn update(&mut self, key: Key<'_>, value: u8) -> bool;

    fn remove(&mut self, key: Key<'_>) -> bool;

    /// Finishes any resize that is under way.
    fn settle(&mut self) -> Layout<'_>;

    fn work(&self) -> Work;
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;
    use crate::hash::HASHES;
    use crate::mix::mix;

    /// Random operations on tables that keep growing, so that many fall in the middle of a resize.
    fn agrees_with_the_standard_map(highest_load: f64, new: impl Fn(Policy) -> Box<dyn Table>) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for round in 0..30 {
            // The first round is large enough to hand back parts of an old bucket array.
            let keys: u32 = if round == 0 { 200_000 } else { 1000 };
            let policy = Policy {
                capacity: rng.random_range(1..20),
                growth: rng.random_range(1.05..3.0),
                max_load: rng.random_range(0.1..highest_load),
                value_size: 8,
                most_entries: keys.into(),
            };
            let (mut table, mut model) = (new(policy), HashMap::new());
            for step in 0..4 * keys {
                let (number, value) = (rng.random_range(0..=step / 4), rng.random());
                // Three keys share each digest, so that only the key itself tells them apart.
                let key =
                    Key { digest: mix((number / 3).into()), number, bytes: &number.to_le_bytes() };
                match rng.random_range(0..6) {
                    0 => assert_eq!(table.remove(key), model.remove(&number).is_some()),
                    1 => {
                        let held = model.get_mut(&number).map(|held| *held = [value; 8]);
                        assert_eq!(table.update(key, value), held.is_some());
                    }
                    2 => assert_eq!(table.get(key), model.get(&number).map(|value| &value[..])),
                    _ => _ = (table.insert(key, value).unwrap(), model.insert(number, [value; 8])),
                }
            }
            match table.settle() {
                Layout::Chains(chains) => {
                    assert_eq!(chains.lengths().sum::<u64>(), model.len() as u64)
                }
                Layout::Slots(slots) => assert_eq!(slots.probes().keys, model.len() as u64),
                Layout::Hidden => {}
            }
            for number in 0..keys {
                let key =
                    Key { digest: mix((number / 3).into()), number, bytes: &number.to_le_bytes() };
                assert_eq!(
                    table.get(key),
                    model.get(&number).map(|value| &value[..]),
                    "{policy:?}"
                );
            }
        }
    }

    #[test]
    fn a_chained_table_behaves_as_a_map_also_when_presized() {
        agrees_with_the_standard_map(3.0, |policy| Box::new(Chained::new(policy).unwrap()));
        let presized = |policy: Policy| Policy { capacity: 10 * policy.most_entries, ..policy };
        agrees_with_the_standard_map(3.0, |policy| {
            Box::new(Chained::new(presized(policy)).unwrap())
        });
    }

    #[test]
    fn linear_probing_behaves_as_a_map() {
        agrees_with_the_standard_map(0.99, |policy| Box::new(Linear::new(policy).unwrap()));
    }

    #[test]
    fn an_incremental_table_behaves_as_a_map_in_mid_resize() {
        agrees_with_the_standard_map(3.0, |policy| Box::new(Incremental::new(policy).unwrap()));
    }

    #[test]
    fn a_background_table_behaves_as_a_map_in_mid_resize() {
        agrees_with_the_standard_map(3.0, |policy| Box::new(Background::new(policy).unwrap()));
    }

    #[test]
    fn the_standard_map_still_behaves_as_one_inside_its_counters() {
        agrees_with_the_standard_map(0.9, |policy| standard::new(policy, &HASHES[0]));
    }
}
