//! Partitions on disk. The file has no name, so nothing is left of it however the process ends.
//!
//! Each block says where its partition's block before it lies, so no index grows in memory.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;

use positioned_io::ReadAt;

use super::meter::{MemoryMeter, Reservation};
use super::records::{self, MAX_SHORT_KEY, PADDING};
use crate::error::{Error, Result};

/// A block's offset and length.
type Link = [u64; 2];
const HEADER_BYTES: usize = size_of::<Link>();

#[derive(Clone, Copy, Default)]
pub(crate) struct PartitionSize {
    pub records: u64,
    /// The sum of the records' counts.
    pub occurrences: u64,
    /// The bytes of the keys that do not fit a table's slot.
    pub long_bytes: u64,
}

impl std::iter::Sum for PartitionSize {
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
    last_blocks: Vec<Link>,
    pub sizes: Vec<PartitionSize>,
}

fn spill_error(doing: &str, cause: impl Display) -> Error {
    Error::system(format!(
        "cannot {doing} a spill file in {}: {cause}",
        std::env::temp_dir().display()
    ))
    .help("set TMPDIR to a folder with about as much room as the input")
}

impl Spill {
    fn append(&mut self, partition: usize, block: &mut [u8]) -> Result<()> {
        let link = [self.bytes, block.len() as u64];
        block[..HEADER_BYTES].copy_from_slice(bytemuck::bytes_of(&std::mem::replace(
            &mut self.last_blocks[partition],
            link,
        )));
        self.bytes += block.len() as u64;
        self.file.write_all(block).map_err(|cause| spill_error("write", cause))
    }

    /// Calls `visit` with each of a partition's blocks, padded, for as long as it returns true.
    pub(super) fn for_each_block(
        &self,
        partition: usize,
        buffer: &mut Vec<u8>,
        mut visit: impl FnMut(&[u8]) -> Result<bool>,
    ) -> Result<bool> {
        let mut link = self.last_blocks[partition];
        while let [offset, len @ (1..)] = link {
            let len = len as usize;
            buffer.resize(buffer.len().max(len + PADDING), 0);
            self.file
                .read_exact_at(offset, &mut buffer[..len])
                .map_err(|cause| spill_error("read", cause))?;
            if !visit(&buffer[HEADER_BYTES..len + PADDING])? {
                return Ok(false);
            }
            link = bytemuck::pod_read_unaligned(&buffer[..HEADER_BYTES]);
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
    _reservation: Reservation<'a>,
}

impl<'a> Splitter<'a> {
    pub const MIN_BLOCK_BYTES: u64 = 512;
    const MAX_BLOCK_BYTES: u64 = 1 << 20;

    /// The blocks take about `bytes` together.
    pub fn new(partitions: usize, bytes: u64, meter: &'a MemoryMeter) -> Result<Self> {
        // An odd number of cache lines keeps the blocks from falling into the same sets.
        let block =
            ((bytes / partitions as u64).clamp(Self::MIN_BLOCK_BYTES, Self::MAX_BLOCK_BYTES) / 128
                * 128
                - 64) as usize;
        let file = tempfile::tempfile().map_err(|cause| spill_error("create", cause))?;
        Ok(Self {
            spill: Spill {
                file,
                bytes: 0,
                last_blocks: vec![[0; 2]; partitions],
                sizes: vec![PartitionSize::default(); partitions],
            },
            blocks: vec![0; partitions * block],
            filled: vec![HEADER_BYTES; partitions],
            _reservation: meter.reserve(partitions * block),
            block,
        })
    }

    /// The key is the first `len` bytes of `from`. It is copied faster if more follow.
    #[inline(always)]
    pub fn add(&mut self, partition: usize, from: &[u8], len: usize, count: u64) -> Result<()> {
        let size = &mut self.spill.sizes[partition];
        size.records += 1;
        size.occurrences = size.occurrences.saturating_add(count);
        size.long_bytes += if len > MAX_SHORT_KEY { len as u64 } else { 0 };
        let needed = records::size(&from[..len], count);
        if self.filled[partition] + needed + PADDING > self.block {
            self.flush(partition)?;
            if HEADER_BYTES + needed + PADDING > self.block {
                let mut oversized = vec![0; HEADER_BYTES + needed + PADDING];
                records::write(from, len, count, &mut oversized[HEADER_BYTES..]);
                return self.spill.append(partition, &mut oversized[..HEADER_BYTES + needed]);
            }
        }
        let index = partition * self.block + self.filled[partition];
        self.filled[partition] += needed;
        records::write(from, len, count, &mut self.blocks[index..]);
        Ok(())
    }

    #[cold]
    fn flush(&mut self, partition: usize) -> Result<()> {
        match std::mem::replace(&mut self.filled[partition], HEADER_BYTES) {
            HEADER_BYTES => Ok(()),
            filled => {
                self.spill.append(partition, &mut self.blocks[partition * self.block..][..filled])
            }
        }
    }

    pub fn finish(mut self) -> Result<Spill> {
        for partition in 0..self.filled.len() {
            self.flush(partition)?;
        }
        Ok(self.spill)
    }
}
