//! Linked entries and the bucket arrays that lead to them, shared by the chaining tables.

use std::ops::Range;

use super::{Policy, Work};
use crate::error::Result;
use crate::hash::Reducer;
use crate::memory::Zeroed;

pub(crate) const MOST_ENTRIES: u64 = u32::MAX as u64 - 1;

/// An entry's number, from 1, so that zeroed memory is an array of empty buckets.
type Link = u32;
const END: Link = 0;

#[derive(Clone, Copy)]
struct Entry {
    digest: u64,
    key: u32,
    next: Link,
}

pub(super) struct Buckets {
    heads: Zeroed<Link>,
    reducer: Reducer,
}

impl Buckets {
    fn new(capacity: u64) -> Result<Self> {
        Ok(Self { heads: Zeroed::new(capacity)?, reducer: Reducer::modulo(capacity) })
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    #[inline]
    pub fn index(&self, digest: u64) -> usize {
        self.reducer.bucket(digest) as usize
    }

    #[inline]
    pub fn head(&self, digest: u64) -> Link {
        self.heads[self.index(digest)]
    }

    pub fn release(&mut self, buckets: Range<usize>) {
        self.heads.release(buckets);
    }
}

pub(crate) struct Chains {
    policy: Policy,
    pub(super) buckets: Buckets,
    /// Reserved whole, because entries that are allocated one by one never move either.
    entries: Vec<Entry>,
    values: Zeroed<u8>,
    threshold: u64,
    pub(super) work: Work,
}

impl Chains {
    pub(super) fn new(policy: Policy, most_entries: u64) -> Result<Self> {
        Ok(Self {
            policy,
            buckets: Buckets::new(policy.capacity)?,
            entries: Vec::with_capacity(most_entries as usize),
            values: Zeroed::new(most_entries * policy.value_size)?,
            threshold: policy.threshold(policy.capacity),
            work: Work::default(),
        })
    }

    /// The bytes in use with this many entries, and this many buckets in all arrays together.
    pub fn memory(entries: u64, buckets: u64, value_size: u64) -> u64 {
        let entry = size_of::<Entry>() as u64 + value_size;
        entries
            .saturating_mul(entry)
            .saturating_add(buckets.saturating_mul(size_of::<Link>() as u64))
    }

    /// How many more entries fit before the table must grow.
    #[inline]
    pub(super) fn room(&self) -> u64 {
        self.threshold - self.entries.len() as u64
    }

    /// Starts an empty, larger bucket array, and returns the old one with its chains.
    pub(super) fn grow(&mut self) -> Result<Buckets> {
        let capacity = self.policy.grown(self.buckets.len() as u64);
        self.threshold = self.policy.threshold(capacity);
        self.work.resizes += 1;
        Ok(std::mem::replace(&mut self.buckets, Buckets::new(capacity)?))
    }

    /// Moves the chains of these `old` buckets into the current array.
    #[inline]
    pub(super) fn relink(&mut self, old: &Buckets, buckets: Range<usize>) {
        for &head in &old.heads[buckets] {
            let mut link = head;
            while link != END {
                let entry = &mut self.entries[link as usize - 1];
                let bucket = self.buckets.index(entry.digest);
                let rest = std::mem::replace(&mut self.buckets.heads[bucket], link);
                link = std::mem::replace(&mut entry.next, rest);
                self.work.entries_moved += 1;
            }
        }
    }

    #[inline]
    pub(super) fn find(&mut self, mut link: Link, digest: u64, key: u32) -> Option<Link> {
        while link != END {
            let entry = self.entries[link as usize - 1];
            self.work.comparisons += 1;
            if entry.digest == digest && entry.key == key {
                return Some(link);
            }
            link = entry.next;
        }
        None
    }

    #[inline]
    pub(super) fn add(&mut self, digest: u64, key: u32) -> Link {
        let (link, bucket) = (self.entries.len() as Link + 1, self.buckets.index(digest));
        let next = std::mem::replace(&mut self.buckets.heads[bucket], link);
        self.entries.push(Entry { digest, key, next });
        link
    }

    #[inline]
    pub(super) fn value(&mut self, link: Link) -> &mut [u8] {
        let size = self.policy.value_size as usize;
        &mut self.values[(link as usize - 1) * size..][..size]
    }

    /// The length of each bucket's chain.
    pub fn lengths(&self) -> impl Iterator<Item = u64> {
        let live = |link: Link| (link != END).then_some(link);
        self.buckets.heads.iter().map(move |&head| {
            std::iter::successors(live(head), |&link| live(self.entries[link as usize - 1].next))
                .count() as u64
        })
    }
}
