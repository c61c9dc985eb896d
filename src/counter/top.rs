//! The most frequent keys so far. Of equal counts, the bytewise smaller key comes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone)]
pub(crate) struct TopKeys {
    wanted: usize,
    /// The key that ranks last is on top of the heap.
    kept: BinaryHeap<(Reverse<u64>, Vec<u8>)>,
}

impl TopKeys {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, kept: BinaryHeap::new() }
    }

    /// No key with a smaller count can enter.
    pub(super) fn min_count(&self) -> u64 {
        self.kept.peek().filter(|_| self.kept.len() == self.wanted).map_or(1, |last| last.0.0)
    }

    /// Each key may be offered once.
    pub fn offer(&mut self, key: &[u8], count: u64) {
        if self.kept.len() < self.wanted {
            self.kept.push((Reverse(count), key.to_vec()));
        } else if let Some(mut last) =
            self.kept.peek_mut().filter(|last| (Reverse(count), key) < (last.0, &last.1))
        {
            *last = (Reverse(count), key.to_vec());
        }
    }

    pub fn ranked(&self) -> Vec<(Vec<u8>, u64)> {
        self.kept
            .clone()
            .into_sorted_vec()
            .into_iter()
            .map(|(Reverse(count), key)| (key, count))
            .collect()
    }
}
