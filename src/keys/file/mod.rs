//! A user's keys: the distinct ones in order of first appearance, each with its requests.

mod column;
mod distinct;
mod gather;
mod list;
mod overflow;

use std::ops::Range;
use std::sync::OnceLock;

use self::distinct::{Distinct, fingerprint};
use self::gather::{Totals, gather};
use self::list::{KeyList, Room, disk_error};
use super::{BATCH, Batch, BatchBuffer, DigestShape, FileSpec, Indices, Keys};
use crate::error::{Error, Result};
use crate::mix::mix;

#[derive(Default)]
pub(crate) struct KeyFile {
    list: KeyList,
    /// Whether repeats or a load column give its keys requests.
    pub has_skew: bool,
    pub digest_shape: DigestShape,
    /// The same for any two files that hold the same keys and loads, in the same order.
    pub digest: u64,
    marker: OnceLock<Vec<u8>>,
    /// The first failure to read keys back from disk. Those who read them have no way to fail.
    fault: OnceLock<Error>,
}

impl KeyFile {
    /// Reads the file within `memory`, calling `check` now and then so that it can be cancelled.
    pub fn load(spec: &FileSpec, memory: u64, check: &dyn Fn() -> Result<()>) -> Result<Self> {
        let (list, Totals { count, load, digest, digest_shape }) = gather(spec, memory, check)?;
        if count == 0 {
            return Err(
                Error::input(format!("{} holds no keys", spec.input)).help("give one key a line")
            );
        } else if load == 0.0 {
            return Err(Error::input(format!("every load in {} is 0", spec.input)));
        }

        let has_skew = list.len() < count || spec.load_column.is_some();
        Ok(Self { list, has_skew, digest_shape, digest, ..Self::default() })
    }

    pub fn len(&self) -> u64 {
        self.list.len()
    }

    pub fn memory(&self) -> u64 {
        self.list.memory()
    }

    /// Fails if any keys or loads that it has given out were not the true ones.
    pub fn check(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    fn noting_fault<T>(&self, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.fault.set(error)).ok()
    }

    pub fn loads(&self, keys: Range<u64>) -> Vec<f64> {
        let mut room = Vec::new();
        let read = self.list.loads.read(keys.clone(), &mut room).map_err(disk_error);
        self.noting_fault(read).map_or_else(|| keys.map(|_| 1.0).collect(), <[f64]>::to_vec)
    }

    pub fn is_on_disk(&self) -> bool {
        self.list.is_on_disk
    }

    /// Calls `visit` with each of `indices` and its key, counting round the file as often as it takes.
    fn each(&self, indices: Indices<'_>, mut visit: impl FnMut(u64, &[u8])) {
        if !self.is_on_disk() {
            let (bytes, span) = self.list.in_memory();
            return indices.for_each(|index| visit(index, &bytes[span(index % self.len())]));
        }
        let (mut numbers, mut room) = (Vec::with_capacity(indices.len()), Room::default());
        indices.for_each(|index| numbers.push(index));
        for run in numbers.chunk_by(|&one, &next| next == one + 1 && next % self.len() != 0) {
            let first = run[0] % self.len();
            let keys =
                self.noting_fault(self.list.read(first..first + run.len() as u64, &mut room));
            for (place, &index) in run.iter().enumerate() {
                visit(index, keys.map_or(&[0; 16], |keys| keys.key(place)));
            }
        }
    }

    pub(super) fn batch<'a>(
        &'a self,
        indices: Indices<'_>,
        buffer: &'a mut BatchBuffer,
    ) -> Batch<'a> {
        if self.is_on_disk() {
            return buffer.fill_pieces(|keys| {
                self.each(indices, |_, key| keys.next_key().extend_from_slice(key))
            });
        }
        let (bytes, span) = self.list.in_memory();
        buffer.borrow(bytes, indices, span)
    }

    /// Keys like its own that are surely not among them: each with a marker and a counter appended.
    pub(super) fn altered<'a>(
        &'a self,
        indices: Indices<'_>,
        buffer: &'a mut BatchBuffer,
    ) -> Batch<'a> {
        let (marker, mut digits) =
            (self.marker.get_or_init(|| self.unused_marker()), itoa::Buffer::new());
        buffer.fill_pieces(|keys| {
            self.each(indices, |index, key| {
                let altered = keys.next_key();
                for piece in [key, marker, digits.format(index / self.len()).as_bytes()] {
                    altered.extend_from_slice(piece);
                }
            });
        })
    }

    /// Text that occurs in no key.
    fn unused_marker(&self) -> Vec<u8> {
        let mut marker = b"~".to_vec();
        loop {
            let finder = memchr::memmem::Finder::new(&marker);
            let is_unused =
                self.list.scan(|_, keys, _| Ok(keys.iter().all(|key| finder.find(key).is_none())));
            if self.noting_fault(is_unused) != Some(false) {
                return marker;
            }
            marker = format!("~{:x}~", mix(xxhash_rust::xxh3::xxh3_64(&marker))).into();
        }
    }

    /// Those of its keys that are not among the first `count` of `others`. It was read by `spec`.
    pub fn without(
        &self,
        spec: &FileSpec,
        (others, count): (&Keys, u64),
        memory: u64,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<Self> {
        let mut own = Distinct::new(spec)?;
        let has_fitted = self.list.scan(|_, keys, _| {
            Ok(own.reserve(BATCH, memory)?
                && keys
                    .iter()
                    .try_for_each(|key| own.add(key, fingerprint(spec, key), 1.0).map(drop))
                    .map(|()| true)?)
        })?;
        if !has_fitted {
            return Err(Error::input(format!(
                "the probes in {} do not fit the memory budget",
                spec.input
            ))
            .help("raise --memory, or give fewer"));
        }
        let (mut is_kept, mut buffer) = (vec![true; self.len() as usize], BatchBuffer::default());
        for first in (0..count).step_by(BATCH) {
            let keys =
                others.read(Indices::Run(first..count.min(first + BATCH as u64)), &mut buffer);
            let found = keys.iter().filter_map(|key| own.find(key, fingerprint(spec, key)).ok());
            found.for_each(|number| is_kept[number as usize] = false);
            check()?;
        }
        drop(own);
        let list = self.list.filtered(u64::MAX, |number| is_kept[number as usize], check)?;
        Ok(Self { list, ..Self::default() })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;
    use crate::keys::{Encoding, Input};

    #[test]
    fn any_memory_gives_the_keys_and_loads_that_a_plain_map_does() {
        let (mut rng, path) =
            (Xoshiro256PlusPlus::seed_from_u64(1), tempfile::NamedTempFile::new().unwrap());
        for different in [100u64, 30_000, u64::MAX] {
            let (mut csv, mut plain) =
                ("key,load\n".to_owned(), indexmap::IndexMap::<Vec<u8>, f64>::new());
            for _ in 0..60_000 {
                let (id, load) =
                    (rng.random_range(0..different), f64::from(rng.random_range(0..999)) / 10.0);
                let key = format!("{}{id}", "~".repeat(id as usize % 7));
                csv += &format!("{key},{load}\n");
                *plain.entry(key.into()).or_default() += load;
            }
            std::fs::write(&path, csv).unwrap();
            let (column, load_column) = (Some("key".into()), Some("load".into()));
            let spec = FileSpec {
                input: Input::new(path.path()),
                column,
                load_column,
                encoding: Encoding::Text,
                digests: None,
            };
            let mut altered = Vec::new();
            for memory in [u64::MAX, 1 << 20, 100_000] {
                let file = KeyFile::load(&spec, memory, &|| Ok(())).unwrap();
                let (all, mut buffer) = (0..file.len(), BatchBuffer::default());
                assert!(file.memory() <= memory);
                assert!(file.batch(Indices::Run(all.clone()), &mut buffer).iter().eq(plain.keys()));
                assert!(file.loads(all).iter().eq(plain.values()));
                let round_the_end =
                    file.altered(Indices::Run(file.len() - 2..file.len() + 2), &mut buffer);
                altered.push(Vec::from_iter(round_the_end.iter().map(<[u8]>::to_vec)));
            }
            assert!(
                altered
                    .iter()
                    .all(|keys| *keys == altered[0]
                        && keys.iter().all(|key| !plain.contains_key(key)))
            );
        }
    }
}
