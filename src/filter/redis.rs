//! RedisBloom's filter, which adds a larger and stricter layer whenever the newest is full.

use super::profiles::Layer;
use super::{BloomFilter, Filter, FilterStats, Index, Marks};
use crate::error::Result;
use crate::keys::Batch;

pub(crate) struct RedisBloom {
    /// Every layer that it could come to need. Those not yet in use hold no memory.
    layers: Vec<(BloomFilter, u64)>,
    newest: usize,
    /// The keys that the newest layer counts: those that did not test as present.
    counted: u64,
    offered: u64,
    full_after: Option<u64>,
}

impl RedisBloom {
    pub fn new(index: Index, layers: &[Layer]) -> Result<Self> {
        let build = |layer: &Layer| {
            let index = Index { k: layer.k, bits: layer.bits as u64, ..index };
            Ok((BloomFilter::whole(index)?, layer.capacity as u64))
        };
        let layers = layers.iter().map(build).collect::<Result<_>>()?;
        Ok(Self { layers, newest: 0, counted: 0, offered: 0, full_after: None })
    }

    fn present_in(layers: &[(BloomFilter, u64)], keys: Batch<'_>) -> Marks {
        let mut present = Marks::default();
        for (layer, _) in layers {
            let mut absent = Marks::default();
            layer.query(keys, &mut absent);
            present.add(absent.inverse(keys.len()));
        }
        present
    }

    fn insert_one(&mut self, key: &[u8]) -> bool {
        let key = Batch::of_one(key);
        let is_new = self.full_after.is_some()
            || !Self::present_in(&self.layers[..=self.newest], key).has(0);
        if is_new && self.counted == self.layers[self.newest].1 {
            if self.newest + 1 < self.layers.len() {
                (self.newest, self.counted) = (self.newest + 1, 0);
            } else {
                self.full_after.get_or_insert(self.offered);
            }
        }
        if is_new && self.full_after.is_none() {
            self.layers[self.newest].0.insert(key);
            self.counted += 1;
        }
        self.offered += 1;
        is_new
    }
}

impl Filter for RedisBloom {
    fn insert(&mut self, keys: Batch<'_>) -> Marks {
        let (count, room) = (keys.len() as u64, self.layers[self.newest].1 - self.counted);
        if self.full_after.is_some() {
            return Marks::all_but(keys.len(), &[]);
        }
        if count > room {
            return Marks::of(keys.iter().map(|key| self.insert_one(key)));
        }
        let claimed = Self::present_in(&self.layers[..self.newest], keys);
        let new = self.layers[self.newest].0.insert_except(keys, claimed);
        self.counted += new.count();
        self.offered += count;
        new
    }

    fn query(&self, keys: Batch<'_>, absent: &mut Marks) {
        *absent = Self::present_in(&self.layers[..=self.newest], keys).inverse(keys.len());
    }

    fn census(&self) -> FilterStats {
        let mut census = FilterStats { full_after: self.full_after, ..FilterStats::default() };
        for layer in self.layers[..=self.newest].iter().map(|(layer, _)| layer.census()) {
            census.bits += layer.bits;
            census.bits_set += layer.bits_set;
        }
        census
    }
}
