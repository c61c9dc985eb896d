//! Gathers a file's keys a batch at a time: in memory, and on disk once that is full.

use super::distinct::{Distinct, fingerprint};
use super::list::KeyList;
use super::overflow::Overflow;
use crate::error::Result;
use crate::keys::{BATCH, Batch, FileSpec};
use crate::mix::mix;

/// A batch of very long keys is cut short.
const BATCH_BYTES: usize = 1 << 16;

enum Store<'a> {
    Memory(Distinct<'a>),
    Disk(Overflow<'a>),
}

pub(super) struct Gatherer<'a> {
    spec: &'a FileSpec,
    memory: u64,
    check: &'a dyn Fn() -> Result<()>,
    store: Store<'a>,
    /// The keys that wait, each with its fingerprint and its load.
    bytes: Vec<u8>,
    spans: Vec<std::ops::Range<usize>>,
    waiting: Vec<(u64, f64)>,
    /// These three are of all keys so far, repeats included.
    pub count: u64,
    pub total_load: f64,
    pub digest: u64,
}

impl<'a> Gatherer<'a> {
    pub fn new(spec: &'a FileSpec, memory: u64, check: &'a dyn Fn() -> Result<()>) -> Result<Self> {
        let (store, bytes, spans, waiting) =
            (Store::Memory(Distinct::new(spec)?), vec![], vec![], vec![]);
        Ok(Self {
            spec,
            memory,
            check,
            store,
            bytes,
            spans,
            waiting,
            count: 0,
            total_load: 0.0,
            digest: 0,
        })
    }

    #[inline]
    pub fn add(&mut self, key: &[u8], load: f64) -> Result<()> {
        let print = fingerprint(self.spec, key);
        match &self.store {
            Store::Memory(distinct) => distinct.prefetch(print),
            Store::Disk(overflow) => overflow.prefetch(print),
        }
        // The first bytes may be a given digest, which the fingerprint leaves out.
        let start = key.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        self.digest = mix(self.digest ^ print).wrapping_add(start ^ load.to_bits());
        (self.count, self.total_load) = (self.count + 1, self.total_load + load);
        self.spans.push(self.bytes.len()..self.bytes.len() + key.len());
        self.bytes.extend_from_slice(key);
        self.waiting.push((print, load));
        if self.waiting.len() == BATCH || self.bytes.len() > BATCH_BYTES {
            self.store_batch()
        } else {
            Ok(())
        }
    }

    fn store_batch(&mut self) -> Result<()> {
        if let Store::Memory(distinct) = &mut self.store
            && !distinct.reserve(BATCH, self.memory)?
        {
            let list = std::mem::replace(distinct, Distinct::new(self.spec)?).list;
            self.store = Store::Disk(Overflow::new(list, self.spec, self.memory)?);
        }
        for (key, (print, load)) in
            Batch::of_scattered(&self.bytes, &self.spans).iter().zip(self.waiting.drain(..))
        {
            match &mut self.store {
                Store::Memory(distinct) => _ = distinct.add(key, print, load)?,
                Store::Disk(overflow) => overflow.add(key, print, load)?,
            }
        }
        self.bytes.clear();
        self.spans.clear();
        (self.check)()
    }

    pub fn finish(mut self) -> Result<KeyList> {
        self.store_batch()?;
        match self.store {
            Store::Memory(distinct) => Ok(distinct.list),
            Store::Disk(overflow) => overflow.finish(self.check),
        }
    }
}
