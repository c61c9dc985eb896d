//! A hash function, applied to a batch of keys at a time.

use crate::keys::{Batch, BatchBuffer};

#[derive(Clone, Copy)]
pub(crate) struct Hash {
    pub name: &'static str,
    /// The number of bits in a digest. A longer digest is cut to its first 64.
    pub width: u32,
    /// True if every machine and every version of the crate behind it gives the same digests.
    pub portable: bool,
    pub about: &'static str,
    /// True if the hash passes the usual test suites, so that no ordinary keys should defeat it.
    pub is_strong: bool,
    /// The seed 0 gives the hash as it is published.
    pub seed: u32,
    /// True if the digests come from a control, in place of the hash that `name` names.
    pub is_stand_in: bool,
    pub(super) batch: Batcher,
    /// The hash under a seed, if it has a way of its own to take one.
    pub(super) seeded: Option<fn(&[u8], u32) -> u64>,
    /// True if `batch` gives more than `width` bits.
    pub(super) is_cut: bool,
    /// If a key has something between these two bytes, only that is hashed.
    pub tag: Option<[u8; 2]>,
}

#[derive(Clone, Copy)]
pub(super) enum Batcher {
    BuiltIn(fn(Batch<'_>, &mut [u64])),
    Registered(&'static (dyn Fn(Batch<'_>, &mut [u64]) + Sync)),
}

/// The hash whose digests stand in the key file.
const GIVEN: &str = "given";

impl Hash {
    pub fn is_given(&self) -> bool {
        self.name == GIVEN
    }

    /// Keeps only the digests' low bits.
    pub fn cut_to(self, width: u32) -> Self {
        Self { width, is_cut: self.is_cut || width < self.width, ..self }
    }

    /// Writes one digest for each key, and returns that part of `digests`.
    pub fn batch<'a>(&self, keys: Batch<'_>, digests: &'a mut [u64]) -> &'a mut [u64] {
        let digests = &mut digests[..keys.len()];
        match self.tag {
            None => self.digest_whole_keys(keys, digests),
            Some(tag) => {
                for (key, digest) in keys.iter().zip(digests.chunks_mut(1)) {
                    self.digest_whole_keys(Batch::single(tag_of(key, tag).unwrap_or(key)), digest);
                }
            }
        }
        if self.is_cut {
            for digest in &mut *digests {
                *digest &= u64::MAX >> (64 - self.width);
            }
        }
        digests
    }

    fn digest_whole_keys(&self, keys: Batch<'_>, digests: &mut [u64]) {
        let unseeded: &dyn Fn(Batch<'_>, &mut [u64]) = match &self.batch {
            Batcher::BuiltIn(batch) => batch,
            Batcher::Registered(batch) => batch,
        };
        match (self.seed, self.seeded) {
            (0, _) => unseeded(keys, digests),
            (seed, Some(seeded)) => keys.map_into(digests, |key| seeded(key, seed)),
            (seed, None) => {
                // A hash that has no seed is given one as any program can do it: as text before the key.
                let prefix = format!("{seed}:");
                let mut buffer = BatchBuffer::default();
                let salted = buffer.fill_pieces(|salted| {
                    for key in keys.iter() {
                        salted.next_key().extend(prefix.as_bytes().iter().chain(key));
                    }
                });
                unseeded(salted, digests);
            }
        }
    }

    pub fn one(&self, key: &[u8]) -> u64 {
        self.batch(Batch::single(key), &mut [0])[0]
    }

    /// A hash can be chosen by name only if it is also in the list of built-in ones.
    pub const fn new(name: &'static str, width: u32, batch: fn(Batch<'_>, &mut [u64])) -> Self {
        Self {
            name,
            width,
            portable: true,
            about: "",
            is_strong: false,
            seed: 0,
            is_stand_in: false,
            seeded: None,
            batch: Batcher::BuiltIn(batch),
            is_cut: false,
            tag: None,
        }
    }

    pub const fn tagged(self, tag: Option<[u8; 2]>) -> Self {
        Self { tag, ..self }
    }

    pub const fn strong(self) -> Self {
        Self { is_strong: true, ..self }
    }

    pub(super) const fn seeded_by(self, seeded: fn(&[u8], u32) -> u64) -> Self {
        Self { seeded: Some(seeded), ..self }
    }

    pub fn with_seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    pub(super) const fn not_portable(self) -> Self {
        Self { portable: false, ..self }
    }
}

/// Returns what stands between the first `open` and the next `close`, unless that is empty.
fn tag_of(key: &[u8], [open, close]: [u8; 2]) -> Option<&[u8]> {
    let rest = &key[memchr::memchr(open, key)? + 1..];
    Some(&rest[..memchr::memchr(close, rest)?]).filter(|tag| !tag.is_empty())
}
