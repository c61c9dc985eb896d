//! Partitions on disk. The file has no name, so nothing is left of it however the process ends.
//!
//! Each block says where its partition's block before it lies, so no index grows in memory.

use std::fs::File;
use std::io::{self, Write};

use positioned_io::ReadAt;

use super::ledger::{Lease, Ledger};
use super::records::{self, SHORT, SLACK};
use crate::error::{Error, Result};

/// A block's offset and length.
type Link = [u64; 2];
const HEAD: usize = size_of::<Link>();

#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub records: u64,
    /// The sum of their counts.
    pub occurrences: u64,
    /// Of the keys that do not fit a table's slot.
    pub long_bytes: u64,
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |all, one| Self {
            records: all.records + one.records,
            occurrences: all.occurrences.saturating_add(one.occurrences),
            long_bytes: all.long_bytes + one.long_bytes,
        })
    }
}

/// What one thread has written of every partition.
pub(crate) struct Spill {
    file: File,
    pub bytes: u64,
    lasts: Vec<Link>,
    pub sizes: Vec<Size>,
}

fn failed(doing: &str, cause: io::Error) -> Error {
    Error::system(format!(
        "cannot {doing} a spill file in {}: {cause}",
        std::env::temp_dir().display()
    ))
    .help("set TMPDIR to a folder with about as much room as the input")
}

impl Spill {
    fn append(&mut self, partition: usize, block: &mut [u8]) -> Result<()> {
        let link = [self.bytes, block.len() as u64];
        block[..HEAD].copy_from_slice(bytemuck::bytes_of(&std::mem::replace(
            &mut self.lasts[partition],
            link,
        )));
        self.bytes += block.len() as u64;
        self.file.write_all(block).map_err(|cause| failed("write", cause))
    }

    /// Calls `visit` with each of a partition's blocks, and the slack, for as long as it gives true.
    pub(super) fn each_block(
        &self,
        partition: usize,
        buffer: &mut Vec<u8>,
        mut visit: impl FnMut(&[u8]) -> Result<bool>,
    ) -> Result<bool> {
        let mut link = self.lasts[partition];
        while let [offset, len @ (1..)] = link {
            let len = len as usize;
            buffer.resize(buffer.len().max(len + SLACK), 0);
            self.file
                .read_exact_at(offset, &mut buffer[..len])
                .map_err(|cause| failed("read", cause))?;
            if !visit(&buffer[HEAD..len + SLACK])? {
                return Ok(false);
            }
            link = bytemuck::pod_read_unaligned(&buffer[..HEAD]);
        }
        Ok(true)
    }
}

/// Writes a [`Spill`], through a block in memory for each partition.
pub(crate) struct Splitter<'a> {
    spill: Spill,
    blocks: Vec<u8>,
    block: usize,
    filled: Vec<usize>,
    _lease: Lease<'a>,
}

impl<'a> Splitter<'a> {
    pub const SMALLEST_BLOCK: u64 = 512;
    const LARGEST_BLOCK: u64 = 1 << 20;

    /// Its blocks take about `bytes` together.
    pub fn new(partitions: usize, bytes: u64, ledger: &'a Ledger) -> Result<Self> {
        // An odd number of cache lines keeps the blocks from falling into the same sets.
        let block = ((bytes / partitions as u64).clamp(Self::SMALLEST_BLOCK, Self::LARGEST_BLOCK)
            / 128
            * 128
            - 64) as usize;
        let file = tempfile::tempfile().map_err(|cause| failed("create", cause))?;
        Ok(Self {
            spill: Spill {
                file,
                bytes: 0,
                lasts: vec![[0; 2]; partitions],
                sizes: vec![Size::default(); partitions],
            },
            blocks: vec![0; partitions * block],
            filled: vec![HEAD; partitions],
            _lease: ledger.lease(partitions * block),
            block,
        })
    }

    /// The key is the first `len` bytes of `from`. It is copied faster if more follow.
    #[inline(always)]
    pub fn add(&mut self, partition: usize, from: &[u8], len: usize, count: u64) -> Result<()> {
        let size = &mut self.spill.sizes[partition];
        size.records += 1;
        size.occurrences = size.occurrences.saturating_add(count);
        size.long_bytes += if len > SHORT { len as u64 } else { 0 };
        let needed = records::size(&from[..len], count);
        if self.filled[partition] + needed + SLACK > self.block {
            self.flush(partition)?;
            if HEAD + needed + SLACK > self.block {
                let mut own = vec![0; HEAD + needed + SLACK];
                records::write(from, len, count, &mut own[HEAD..]);
                return self.spill.append(partition, &mut own[..HEAD + needed]);
            }
        }
        let at = partition * self.block + self.filled[partition];
        self.filled[partition] += needed;
        records::write(from, len, count, &mut self.blocks[at..]);
        Ok(())
    }

    #[cold]
    fn flush(&mut self, partition: usize) -> Result<()> {
        match std::mem::replace(&mut self.filled[partition], HEAD) {
            HEAD => Ok(()),
            filled => {
                self.spill.append(partition, &mut self.blocks[partition * self.block..][..filled])
            }
        }
    }

    pub fn finish(mut self) -> Result<Spill> {
        (0..self.filled.len()).try_for_each(|partition| self.flush(partition))?;
        Ok(self.spill)
    }
}
