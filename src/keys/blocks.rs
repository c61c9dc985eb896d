//! A file in blocks of whole lines, which several threads can take turns to read.

use std::io::{BufRead, Read};
use std::ops::Range;

use super::{Input, LONGEST_LINE};
use crate::error::{Error, Result};
use crate::text;

pub(crate) struct Blocks {
    input: Input,
    reader: Box<dyn BufRead + Send>,
    /// The start of a line that the last block did not finish.
    unfinished: Vec<u8>,
}

impl Blocks {
    pub const SIZE: usize = 1 << 17;

    pub fn of(input: &Input) -> Result<Self> {
        Ok(Self { reader: input.open()?, input: input.clone(), unfinished: Vec::new() })
    }

    /// Fills the start of `block`, and returns how much of it. That is 0 at the end.
    pub fn next(&mut self, block: &mut Vec<u8>) -> Result<usize> {
        let mut len = self.unfinished.len();
        block.resize(block.len().max(len + Self::SIZE), 0);
        block[..len].copy_from_slice(&self.unfinished);
        self.unfinished.clear();
        loop {
            block.resize(block.len().max(len + Self::SIZE), 0);
            let read = self
                .reader
                .read(&mut block[len..len + Self::SIZE])
                .map_err(|cause| self.input.unreadable(cause))?;
            let fresh = &block[len..len + read];
            if (len + memchr::memchr2(b'\n', b'\r', fresh).unwrap_or(read)) as u64 > LONGEST_LINE {
                let limit = text::bytes(LONGEST_LINE);
                return Err(Error::input(format!("{} has a line of over {limit}", self.input)));
            }
            match memchr::memrchr2(b'\n', b'\r', fresh) {
                Some(end) => {
                    self.unfinished.extend_from_slice(&fresh[end + 1..]);
                    return Ok(len + end + 1);
                }
                None if read == 0 => return Ok(len),
                None => len += read,
            }
        }
    }

    /// Where the block's lines lie, less the empty ones.
    pub fn lines(block: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let ends = memchr::memchr2_iter(b'\n', b'\r', block).chain([block.len()]);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
            .filter(|line| !line.is_empty())
    }
}
