//! Keys, generated or from a file, as numbered streams that any thread can read any part of.

mod batch;
pub(crate) mod columns;
mod digests;
mod encoding;
mod file;
mod generate;
mod input;
mod lines;
pub(crate) mod loads;
mod requests;
mod spec;
mod template;

use std::sync::Arc;

pub(crate) use batch::{BATCH, Batch, BatchBuffer, Indices};
pub(crate) use digests::{DIGEST_BYTES, DigestShape, DigestSpec, Radix};
pub(crate) use encoding::Encoding;
pub(crate) use file::KeyFile;
pub(crate) use generate::{Generator, Kind, Pattern};
pub(crate) use input::Input;
pub(crate) use lines::{Blocks, MAX_LINE_BYTES};
pub(crate) use requests::Zipf;
pub(crate) use spec::FileSpec;
pub(crate) use template::Template;

/// One draw of everything that a seed varies. Seed 0's first trial is 0, and shifts nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TrialSeed(pub u64);

impl TrialSeed {
    /// Trials step by the golden ratio, which keeps their keys as far apart as can be.
    pub fn new(seed: u64, trial: u64) -> Self {
        Self(crate::mix::mix(seed).wrapping_add(trial.wrapping_mul(crate::mix::GOLDEN)))
    }
}

/// Distinct keys, numbered from 0.
#[derive(Clone)]
pub(crate) enum Keys {
    Generated(Generator),
    File(Arc<KeyFile>),
    /// Keys like a file's but not in it: each member with a marker and a counter appended.
    Altered(Arc<KeyFile>),
}

impl Keys {
    pub fn read<'a>(&'a self, indices: Indices<'_>, buffer: &'a mut BatchBuffer) -> Batch<'a> {
        match self {
            Self::Generated(generator) => generator.fill(indices, buffer),
            Self::File(file) => file.batch(indices, buffer),
            Self::Altered(file) => file.altered(indices, buffer),
        }
    }

    /// The keys of another trial. A file has only its own.
    pub fn for_trial(&self, trial_seed: TrialSeed) -> Self {
        match self {
            Self::Generated(generator) => Self::Generated(generator.for_trial(trial_seed)),
            _ => self.clone(),
        }
    }

    /// Keys of the same shape that are not among the first `members`, and the first one's number.
    pub fn absent(&self, members: u64) -> (Self, u64) {
        match self {
            Self::File(file) => (Self::Altered(file.clone()), 0),
            _ => (self.clone(), members),
        }
    }

    /// Fails if any of the keys that it gave out could not be read.
    pub fn check(&self) -> crate::error::Result<()> {
        self.file().map_or(Ok(()), KeyFile::check)
    }

    pub fn file(&self) -> Option<&KeyFile> {
        match self {
            Self::File(file) => Some(file),
            _ => None,
        }
    }

    pub fn key(&self, index: u64) -> Vec<u8> {
        let mut buffer = BatchBuffer::default();
        self.read(Indices::Listed(&[index]), &mut buffer).iter().flatten().copied().collect()
    }
}
