//! The keys of a case, wherever they come from.

use std::sync::Arc;

use super::{BATCH, Batch, BatchBuffer, FileSpec, Generator, Indices, KeyFile, TrialSeed};
use crate::error::Result;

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

    /// Generated keys differ from trial to trial. A file's keys are the same in all.
    pub fn for_trial(&self, seed: TrialSeed) -> Self {
        match self {
            Self::Generated(generator) => Self::Generated(generator.for_trial(seed)),
            _ => self.clone(),
        }
    }

    /// Returns keys of the same shape that are not among the first `members`, and the first one's number.
    pub fn absent(&self, members: u64) -> (Self, u64) {
        match self {
            Self::File(file) => (Self::Altered(file.clone()), 0),
            _ => (self.clone(), members),
        }
    }

    /// Returns the keys of `file`, which was read by `spec`, without the first `count` of these.
    pub fn removed_from(
        &self,
        count: u64,
        file: &KeyFile,
        spec: &FileSpec,
        memory: u64,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<KeyFile> {
        file.without(spec, memory, check, |remove| {
            let mut buffer = BatchBuffer::default();
            for first in (0..count).step_by(BATCH) {
                remove(
                    self.read(Indices::Range(first..count.min(first + BATCH as u64)), &mut buffer),
                );
                check()?;
            }
            Ok(())
        })
    }

    /// Fails if any key that was given out could not be read back from disk.
    pub fn check(&self) -> Result<()> {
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
        self.read(Indices::Listed(&[index]), &mut buffer).key(0).to_vec()
    }
}
