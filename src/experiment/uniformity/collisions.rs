//! Keys with one digest, or with the same high or low bits of it.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::prefixes::{CHUNK, Prefixes};
use crate::error::Result;
use crate::experiment::common::stream::{Digester, Stream, pieces};
use crate::keys::{BATCH, Indices};
use crate::memory::Zeroed;

const MAX_PASSES: u64 = 64;
/// Rough nanoseconds for each key: to hash it in a pass, and to count it from one end.
const PASS_WORK: u64 = 4;
const COUNT_WORK: u64 = 12;

/// The end of a digest whose bits are kept.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub(super) enum End {
    High,
    Low,
}

impl End {
    /// The digest with this end's bits leading.
    #[inline]
    fn leading(self, digest: u64, width: u32) -> u64 {
        match self {
            Self::High => digest << (64 - width),
            Self::Low => digest.reverse_bits(),
        }
    }
}

/// Which collisions to count, and how many digests may be held to do it.
#[derive(Clone, Copy)]
pub(super) struct Search {
    keys: u64,
    width: u32,
    room: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Found {
    /// For each of the search's ends.
    pub prefixes: Vec<Prefixes>,
    pub pairs: Vec<Pair>,
}

/// Two keys, by number, whose digests share `bits` at one end.
#[derive(Serialize, Deserialize)]
pub(super) struct Pair {
    pub end: End,
    pub bits: u32,
    pub keys: [u64; 2],
}

impl Search {
    pub fn new(keys: u64, width: u32, bytes: u64, threads: u64) -> Self {
        let fits = 8 * keys + Prefixes::scratch(keys, threads) <= bytes;
        let fewest = keys.div_ceil(MAX_PASSES).max(4 * BATCH as u64);
        Self { keys, width, room: if fits { keys } else { (bytes / 8).min(keys - 1).max(fewest) } }
    }

    fn is_one_pass(self) -> bool {
        self.room >= self.keys
    }

    /// With fewer bits, so many keys collide that the buckets tell the same.
    fn shortest(self) -> u32 {
        (self.keys.next_power_of_two().ilog2() + 4).next_multiple_of(2).min(self.width)
    }

    /// The widths to cut digests to: up to where chance leaves about ten collisions, and to 32.
    pub fn truncations(self) -> impl Iterator<Item = u32> + Clone {
        let longest = (2 * self.keys.ilog2()).saturating_sub(4).max(32);
        (self.shortest()..=longest.min(self.width - 1)).step_by(2)
    }

    pub fn ends(self) -> &'static [End] {
        if self.truncations().next().is_some() { &[End::High, End::Low] } else { &[End::High] }
    }

    pub fn memory(self, threads: u64) -> u64 {
        8 * self.room + if self.is_one_pass() { Prefixes::scratch(self.keys, threads) } else { 0 }
    }

    pub fn work(self) -> u64 {
        let passes = self.keys.div_ceil(self.room);
        self.keys * (PASS_WORK + self.ends().len() as u64 * (passes * PASS_WORK + COUNT_WORK))
    }

    pub fn run(self, stream: Stream<'_>, finds_pairs: bool) -> Result<Found> {
        let stream = Stream { work_per_key: PASS_WORK, ..stream };
        let prefixes = match self.is_one_pass() {
            true => self.in_one_pass(stream)?,
            false => {
                self.ends().iter().map(|&end| self.in_passes(stream, end)).collect::<Result<_>>()?
            }
        };
        let pairs = if finds_pairs { self.pairs(stream, &prefixes)? } else { Vec::new() };
        Ok(Found { prefixes, pairs })
    }

    fn in_one_pass(self, stream: Stream<'_>) -> Result<Vec<Prefixes>> {
        let mut values = Zeroed::<u64>::on_huge_pages(self.keys)?;
        values.par_chunks_mut(CHUNK).enumerate().try_for_each(|(chunk, values)| {
            let (first, mut digester) = ((chunk * CHUNK) as u64, stream.digester());
            let batches = pieces(first..first + values.len() as u64, BATCH as u64);
            for (values, batch) in values.chunks_mut(BATCH).zip(batches) {
                let digests = digester.digests(Indices::Run(batch)).iter();
                values
                    .iter_mut()
                    .zip(digests)
                    .for_each(|(value, &digest)| *value = digest << (64 - self.width));
            }
            stream.control.advance(values.len() as u64 * PASS_WORK * self.ends().len() as u64)
        })?;
        let count = |&end: &End| {
            if end == End::Low {
                let turn =
                    |value: &mut u64| *value = end.leading(*value >> (64 - self.width), self.width);
                values.par_chunks_mut(CHUNK).for_each(|chunk| chunk.iter_mut().for_each(turn));
            }
            let prefixes = Prefixes::of(&mut values, self.shortest(), stream.control)?;
            stream.control.advance(self.keys * COUNT_WORK).map(|()| prefixes)
        };
        self.ends().iter().map(count).collect()
    }

    /// Sorts one range of values after another.
    fn in_passes(self, stream: Stream<'_>, end: End) -> Result<Prefixes> {
        let span = (0.9 * self.room as f64 / self.keys as f64 * u64::MAX as f64) as u64;
        let (mut prefixes, mut previous) = (Prefixes::new(self.shortest()), None);
        let (mut from, mut values) = (Some(0u64), Vec::with_capacity(self.room as usize));
        while let Some(first) = from {
            let most = first.saturating_add(span);
            let range = Mutex::new(Range { values, most, next: None, repeats: Vec::new() });
            let gather = |(): &mut (), digester: &mut Digester<'_>, batch| {
                let digests = digester.digests(Indices::Run(batch));
                let (mut kept, mut next) = (0, u64::MAX);
                for place in 0..digests.len() {
                    let value = end.leading(digests[place], self.width);
                    digests[kept] = value;
                    kept += usize::from((first..=most).contains(&value));
                    next = next.min(if value > most { value } else { u64::MAX });
                }
                range.lock().unwrap_or_else(PoisonError::into_inner).add(&digests[..kept], next);
            };
            stream.fold(0..self.keys, || (), gather)?;
            let mut range = range.into_inner().unwrap_or_else(PoisonError::into_inner);
            range.values.par_sort_unstable();
            previous
                .into_iter()
                .zip(range.values.first())
                .for_each(|(lower, &upper)| prefixes.add_neighbours(lower, upper));
            prefixes.add_sorted(&range.values);
            for (value, repeats) in
                range.repeats.into_iter().filter(|repeat| repeat.0 <= range.most)
            {
                (0..repeats).for_each(|_| prefixes.add_neighbours(value, value));
            }
            previous = range.values.last().copied().or(previous);
            (from, values) = (range.next.filter(|_| range.most < u64::MAX), range.values);
            values.clear();
        }
        stream.control.advance(self.keys * COUNT_WORK).map(|()| prefixes)
    }

    /// Finds the keys behind the closest values.
    fn pairs(self, stream: Stream<'_>, prefixes: &[Prefixes]) -> Result<Vec<Pair>> {
        let each = self.ends().iter().zip(prefixes);
        let closest =
            each.flat_map(|(&end, found)| found.closest.iter().map(move |&pair| (end, pair)));
        let digest_of = |end, value: u64| match end {
            End::High => value >> (64 - self.width),
            End::Low => value.reverse_bits(),
        };
        let wanted: Vec<u64> = closest
            .clone()
            .flat_map(|(end, (_, a, b))| [a, b].map(|value| digest_of(end, value)))
            .collect();
        let mut is_near = [false; 4096];
        wanted.iter().for_each(|&digest| is_near[digest as usize % 4096] = true);
        // For each wanted digest, the first two keys that have it.
        let search = |firsts: &mut Vec<(u64, u64)>,
                      digester: &mut Digester<'_>,
                      batch: std::ops::Range<u64>| {
            let digests = digester.digests(Indices::Run(batch.clone())).iter();
            for (&digest, key) in
                digests.zip(batch).filter(|(digest, _)| is_near[**digest as usize % 4096])
            {
                if wanted.contains(&digest)
                    && firsts.iter().filter(|first| first.0 == digest).count() < 2
                {
                    firsts.push((digest, key));
                }
            }
        };
        let keys = if wanted.is_empty() { 0 } else { self.keys };
        let mut firsts = stream.fold(0..keys, Vec::new, search)?.concat();
        firsts.sort_unstable();
        let pair = |(end, (unlike, a, b)): (End, (u32, u64, u64))| {
            let keys_of =
                |value| firsts.iter().filter(move |first| first.0 == digest_of(end, value));
            let keys = [keys_of(a).next()?.1, keys_of(b).nth(usize::from(a == b))?.1];
            Some(Pair { end, bits: (64 - unlike).min(self.width), keys })
        };
        Ok(closest.filter_map(pair).collect())
    }
}

/// The values of one pass. Whatever the hash, they never outgrow their first allocation.
struct Range {
    values: Vec<u64>,
    most: u64,
    /// At most the least value above `most`, if there is one.
    next: Option<u64>,
    /// Values that came very often, and how many copies of each were dropped.
    repeats: Vec<(u64, u64)>,
}

impl Range {
    fn add(&mut self, values: &[u64], next: u64) {
        if self.values.len() + values.len() > self.values.capacity() {
            self.halve();
        }
        let (most, later) = (self.most, values.iter().copied().filter(|&value| value > self.most));
        self.next = later.chain([next]).chain(self.next).min();
        self.values.extend(values.iter().filter(|&&value| value <= most));
    }

    /// Keeps the lower half, and one copy of the value that divides the halves.
    fn halve(&mut self) {
        let middle = self.values.len() / 2;
        let (_, &mut most, upper) = self.values.select_nth_unstable(middle);
        self.next = upper.iter().copied().filter(|&value| value > most).chain(self.next).min();
        let copies = self.values.iter().filter(|&&value| value == most).count();
        self.values.retain(|&value| value < most);
        self.values.push(most);
        self.repeats.push((most, copies as u64 - 1));
        self.most = most;
    }
}
