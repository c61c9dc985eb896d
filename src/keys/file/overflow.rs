//! Distinct keys that memory cannot hold.
//!
//! Every key goes to disk, repeats and all, while a filter notes those that may have come before.
//! Only these suspects are then compared, by their bytes, in as many passes as memory requires.

use std::ops::Range;

use super::distinct::{Distinct, fingerprint};
use super::list::{KeyList, disk_error};
use crate::error::{Error, Result};
use crate::keys::{BATCH, FileSpec};
use crate::memory::{Zeroed, prefetch};
use crate::mix::{mix, scale};
use crate::text;

/// Beyond this a larger filter spares few suspects, and is slow to clear.
const LARGEST_FILTER: u64 = 1 << 30;
/// What a suspect takes in memory beside its bytes.
const SUSPECT_BYTES: u64 = 16 + 8 + 32;

/// A Bloom filter whose every key has its bits in one word.
struct Filter(Zeroed<u64>);

impl Filter {
    #[inline]
    fn place(&self, fingerprint: u64) -> (usize, u64) {
        let bits = mix(fingerprint);
        let mask = (0..5).fold(0, |mask, bit| mask | 1 << (bits >> (6 * bit) & 63));
        (scale(fingerprint, self.0.len() as u64) as usize, mask)
    }

    fn prefetch(&self, fingerprint: u64) {
        prefetch(&self.0, self.place(fingerprint).0);
    }

    fn has(&self, fingerprint: u64) -> bool {
        let (word, mask) = self.place(fingerprint);
        self.0[word] & mask == mask
    }

    /// Returns whether it surely was not there.
    fn add(&mut self, fingerprint: u64) -> bool {
        let ((word, mask), had) = (self.place(fingerprint), self.has(fingerprint));
        self.0[word] |= mask;
        !had
    }
}

pub(super) struct Overflow<'a> {
    spec: &'a FileSpec,
    memory: u64,
    list: KeyList,
    seen: Filter,
    suspects: Filter,
    suspects_memory: u64,
}

impl<'a> Overflow<'a> {
    /// Goes on from the keys that did fit.
    pub fn new(mut list: KeyList, spec: &'a FileSpec, memory: u64) -> Result<Self> {
        list.keep_within(0)?;
        let filter = |bytes: u64| Zeroed::on_huge_pages(bytes / 8 + 1).map(Filter);
        let bytes = (memory / 4 * 3).min(LARGEST_FILTER);
        let (mut seen, suspects) = (filter(bytes)?, filter(bytes / 4)?);
        list.scan(|_, keys, _| {
            keys.iter().for_each(|key| _ = seen.add(fingerprint(spec, key)));
            Ok(true)
        })?;
        Ok(Self { spec, memory, list, seen, suspects, suspects_memory: 0 })
    }

    #[inline]
    pub fn prefetch(&self, fingerprint: u64) {
        self.seen.prefetch(fingerprint);
    }

    pub fn add(&mut self, key: &[u8], fingerprint: u64, load: f64) -> Result<()> {
        if !self.seen.add(fingerprint) && self.suspects.add(fingerprint) {
            self.suspects_memory += key.len() as u64 + SUSPECT_BYTES;
        }
        self.list.push(key, load);
        // `finish` takes a bit for each, and may give a quarter of its memory to that.
        if self.list.len() / 2 > self.memory {
            return Err(self.too_large());
        }
        self.list.keep_within(self.memory)
    }

    fn too_large(&self) -> Error {
        let (input, keys) = (&self.spec.input, text::count(self.list.len()));
        Error::input(format!(
            "the memory budget is too small to tell apart the first {keys} keys of {input}"
        ))
        .help("raise --memory, or give a sample of the keys")
    }

    pub fn finish(mut self, check: &dyn Fn() -> Result<()>) -> Result<KeyList> {
        self.list.flush()?;
        self.seen = Filter(Zeroed::new(1)?);
        let mut repeats = vec![0u64; self.list.len().div_ceil(64) as usize];
        // A pass takes the suspects whose fingerprints have their low half in a range.
        let parts = self.suspects_memory.div_ceil((self.memory / 2).max(1));
        let mut passes =
            Vec::from_iter((0..parts).map(|part| (part << 32) / parts..((part + 1) << 32) / parts));
        while let Some(range) = passes.pop() {
            match (self.pass(&range, &mut repeats, check)?, range.start.midpoint(range.end)) {
                (true, _) => {}
                (false, middle) if middle == range.start => return Err(self.too_large()),
                (false, middle) => passes.extend([range.start..middle, middle..range.end]),
            }
        }
        if repeats.iter().all(|&word| word == 0) {
            return Ok(self.list);
        }
        let is_first = |number: u64| repeats[number as usize / 64] >> (number % 64) & 1 == 0;
        self.list.filtered(self.memory / 2, is_first, check)
    }

    /// Marks the repeats, and gives their loads to their keys' first places. False if they did not fit.
    fn pass(
        &mut self,
        range: &Range<u64>,
        repeats: &mut [u64],
        check: &dyn Fn() -> Result<()>,
    ) -> Result<bool> {
        let (mut distinct, mut firsts) = (Distinct::new(self.spec)?, Vec::new());
        let has_fitted = self.list.scan(|first, keys, loads| {
            let memory = (self.memory / 2).saturating_sub(size_of_val(&firsts[..]) as u64);
            if !distinct.reserve(BATCH, memory)? {
                return Ok(false);
            }
            let mut prints = [0; BATCH];
            keys.map_into(&mut prints, |key| fingerprint(self.spec, key));
            let is_due = |place: &usize| range.contains(&u64::from(prints[*place] as u32));
            (0..keys.len()).filter(is_due).for_each(|place| self.suspects.prefetch(prints[place]));
            for place in
                (0..keys.len()).filter(is_due).filter(|&place| self.suspects.has(prints[place]))
            {
                let number = first + place as u64;
                match distinct.add(keys.key(place), prints[place], loads[place])? {
                    true => firsts.push((number, loads[place])),
                    false => repeats[number as usize / 64] |= 1 << (number % 64),
                }
            }
            check().map(|()| true)
        })?;
        for (&(number, own), &all) in firsts.iter().zip(&distinct.list.loads.tail) {
            if has_fitted && all != own {
                self.list.loads.set(number, all).map_err(disk_error)?;
            }
        }
        Ok(has_fitted)
    }
}
