//! A user's keys: the distinct ones in order of first appearance, each with its requests.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::io::Write;
use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::{HashTable, hash_table::Entry};

use super::{
    BATCH, Batch, BatchBuffer, DIGEST_BYTES, DigestShape, DigestSpec, Encoding, Indices, Input,
    Keys, columns,
};
use crate::error::{Error, Result};
use crate::text;

/// While loading, a key costs this much beyond its bytes: offset, load, and its place in the set.
const OVERHEAD_PER_KEY: u64 = 8 + 8 + 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileSpec {
    pub input: Input,
    pub column: Option<String>,
    pub load_column: Option<String>,
    pub encoding: Encoding,
    pub digests: Option<DigestSpec>,
}

impl FileSpec {
    /// Calls `visit` with each key and its load, in order, repeats and empty keys included.
    pub fn for_each_key(
        &self,
        mut visit: impl FnMut(&[u8], f64) -> Result<()>,
    ) -> Result<DigestShape> {
        let input = &self.input;
        let not = |line, written: &[u8], expected: &str| {
            input.error_at(
                line,
                format!("`{}` is not {expected}", text::excerpt(&text::from_bytes(written))),
            )
        };
        // `1.234` is a decimal if any other load shows the point to be a decimal point.
        let (mut doubtful, mut has_decimals) = (None, false);
        let (mut shape, mut joined) = (DigestShape::default(), Vec::new());
        let mut entry = |line: u64, written: &[u8], [load, digest]: [Option<&[u8]>; 2]| {
            if written.is_empty() {
                return visit(written, 0.0);
            }
            let mut key =
                self.encoding.decode(written).map_err(|expected| not(line, written, expected))?;
            if let Some(digests) = &self.digests {
                let parsed = digests.parse(digest.unwrap_or(written), &mut shape);
                let parsed =
                    parsed.map_err(|expected| not(line, digest.unwrap_or(written), &expected))?;
                joined.clear();
                joined.extend(parsed.to_le_bytes());
                match digest {
                    Some(_) => joined.extend_from_slice(&key),
                    None => _ = write!(joined, "line {line}"),
                }
                key = joined[..].into();
            }
            let Some(load) = load else { return visit(&key, 1.0) };
            if columns::is_ambiguous_load(load) {
                doubtful.get_or_insert_with(|| (line, text::from_bytes(load)));
            } else {
                has_decimals |= load.contains(&b'.')
                    && columns::parse_load(load).is_some_and(|load| load.fract() != 0.0)
                    && !load.contains(&b',');
            }
            visit(
                &key,
                columns::parse_load(load).ok_or_else(|| not(line, load, "a load of 0 or more"))?,
            )
        };
        match &self.column {
            None => input.for_each_line(|line, written| entry(line, written, [None; 2]))?,
            Some(column) => {
                let digests = self.digests.as_ref().and_then(|digests| digests.column.as_deref());
                columns::for_each_row(input, column, [self.load_column.as_deref(), digests], entry)?
            }
        }
        match doubtful {
            Some((line, load)) if !has_decimals => Err(input
                .error_at(line, format!("the point in the load `{load}` may mark thousands or decimals"))
                .help("save the loads without thousands separators, or with other than three decimals")),
            _ => Ok(shape),
        }
    }
}

pub(crate) struct KeyFile {
    bytes: Vec<u8>,
    /// Key i is `bytes[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
    loads: Vec<f64>,
    has_skew: bool,
    pub digest_shape: DigestShape,
    pub digest: u64,
}

impl KeyFile {
    /// Reads the file, calling `check` now and then so that a long read can be cancelled.
    pub fn load(spec: &FileSpec, budget: u64, check: impl Fn() -> Result<()>) -> Result<Self> {
        let mut file = Self::empty();
        // Keys are told apart by their bytes. This hash only finds them, and is never under test.
        let hasher = FixedState::default();
        let mut seen = HashTable::<(u32, u32)>::new();
        let spread = |tag: u32| u64::from(tag).wrapping_mul(crate::hash::GOLDEN);
        let mut lines = 0u64;
        let own = if spec.digests.is_some() { DIGEST_BYTES } else { 0 };
        file.digest_shape = spec.for_each_key(|key, load| {
            lines += 1;
            if lines.is_multiple_of(1 << 16) {
                check()?;
            }
            if key.is_empty() {
                return Ok(());
            }
            let tag = hasher.hash_one(&key[own..]) as u32;
            let same = |&(other, index): &(u32, u32)| {
                other == tag && file.key(index.into())[own..] == key[own..]
            };
            match seen.entry(spread(tag), same, |entry| spread(entry.0)) {
                Entry::Occupied(entry) if file.key(entry.get().1.into())[..own] != key[..own] => {
                    let key = text::excerpt(&text::from_bytes(&spec.encoding.encode(&key[own..])));
                    return Err(Error::input(format!(
                        "{} gives the key `{key}` two digests",
                        spec.input
                    )));
                }
                Entry::Occupied(entry) => {
                    file.loads[entry.get().1 as usize] += load;
                    file.has_skew = true;
                }
                Entry::Vacant(entry) => {
                    entry.insert((tag, file.len() as u32));
                    file.push(key, load);
                    let used = file.bytes.len() as u64 + file.len() * OVERHEAD_PER_KEY;
                    if used > budget || file.len() == u64::from(u32::MAX) {
                        return Err(file.too_large(spec, budget));
                    }
                }
            }
            Ok(())
        })?;
        if file.loads.is_empty() {
            return Err(
                Error::input(format!("{} holds no keys", spec.input)).help("give one key a line")
            );
        }
        if file.loads.iter().all(|&load| load == 0.0) {
            return Err(Error::input(format!("every load in {} is 0", spec.input)));
        }
        file.has_skew |= spec.load_column.is_some();
        file.digest = xxhash_rust::xxh3::xxh3_64(&file.bytes);
        Ok(file)
    }

    fn too_large(&self, spec: &FileSpec, budget: u64) -> Error {
        let (keys, budget) = (text::count(self.len()), text::bytes(budget));
        Error::input(format!(
            "the first {keys} keys of {} fill the memory budget of {budget}",
            spec.input
        ))
        .help("raise --memory, or give a sample of the keys")
    }

    pub fn len(&self) -> u64 {
        self.loads.len() as u64
    }

    pub fn memory(&self) -> u64 {
        self.bytes.len() as u64 + 16 * self.len()
    }

    /// Each key's requests, if repeats or a load column give any.
    pub fn loads(&self) -> Option<&[f64]> {
        self.has_skew.then_some(&self.loads)
    }

    fn span(&self, index: u64) -> Range<usize> {
        self.offsets[index as usize]..self.offsets[index as usize + 1]
    }

    pub fn key(&self, index: u64) -> &[u8] {
        &self.bytes[self.span(index)]
    }

    pub(super) fn batch<'a>(
        &'a self,
        indices: Indices<'_>,
        buffer: &'a mut BatchBuffer,
    ) -> Batch<'a> {
        buffer.borrow(&self.bytes, indices, |index| self.span(index))
    }

    /// Those of its keys that are not among the first `count` of `others`.
    pub fn without(
        &self,
        others: &Keys,
        count: u64,
        check: impl Fn() -> Result<()>,
    ) -> Result<Self> {
        let mut left: HashSet<&[u8], FixedState> =
            (0..self.len()).map(|index| self.key(index)).collect();
        let mut buffer = BatchBuffer::default();
        for first in (0..count).step_by(BATCH) {
            let run = Indices::Run(first..count.min(first + BATCH as u64));
            others.read(run, &mut buffer).iter().for_each(|key| _ = left.remove(key));
            check()?;
        }
        let mut file = Self::empty();
        (0..self.len())
            .map(|index| self.key(index))
            .filter(|key| left.contains(key))
            .for_each(|key| file.push(key, 1.0));
        Ok(file)
    }

    pub fn empty() -> Self {
        Self {
            bytes: Vec::new(),
            offsets: vec![0],
            loads: Vec::new(),
            has_skew: false,
            digest_shape: DigestShape::default(),
            digest: 0,
        }
    }

    fn push(&mut self, key: &[u8], load: f64) {
        self.bytes.extend_from_slice(key);
        self.offsets.push(self.bytes.len());
        self.loads.push(load);
    }

    /// Text that occurs in no key, so that any key which holds it is surely absent.
    pub(super) fn unused_marker(&self) -> Vec<u8> {
        let mut marker = b"~".to_vec();
        while memchr::memmem::find(&self.bytes, &marker).is_some() {
            marker =
                format!("~{:x}~", crate::hash::mix(xxhash_rust::xxh3::xxh3_64(&marker))).into();
        }
        marker
    }
}
