//! A file's lines, less their framing: one by one, or in blocks that threads take turns to read.

use std::io::{BufRead, Read};
use std::ops::Range;

use super::{Input, Inputs};
use crate::error::{Error, Result};
use crate::text;

pub(crate) const MAX_LINE_BYTES: u64 = 1 << 20;

pub(crate) struct Blocks {
    input: Input,
    reader: Box<dyn BufRead + Send>,
    /// The start of a line that the last block did not finish.
    unfinished: Vec<u8>,
    /// The files that follow this one.
    later: std::vec::IntoIter<Input>,
}

impl Blocks {
    pub const SIZE: usize = 1 << 17;

    pub fn open(input: &Input) -> Result<Self> {
        Ok(Self {
            reader: input.open()?,
            input: input.clone(),
            unfinished: Vec::new(),
            later: Vec::new().into_iter(),
        })
    }

    pub fn open_all(inputs: &Inputs) -> Result<Self> {
        let later: Vec<Input> = inputs.iter().skip(1).cloned().collect();
        Ok(Self { later: later.into_iter(), ..Self::open(inputs.first())? })
    }

    /// Fills the start of `block`, and returns how much of it. That is 0 at the end.
    pub fn read_block(&mut self, block: &mut Vec<u8>) -> Result<usize> {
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
            if (len + memchr::memchr2(b'\n', b'\r', fresh).unwrap_or(read)) as u64 > MAX_LINE_BYTES
            {
                let limit = text::bytes(MAX_LINE_BYTES);
                return Err(Error::input(format!(
                    "{} has a line longer than {limit}, the limit for one",
                    self.input
                )));
            }
            match memchr::memrchr2(b'\n', b'\r', fresh) {
                Some(end) => {
                    self.unfinished.extend_from_slice(&fresh[end + 1..]);
                    return Ok(len + end + 1);
                }
                None if read == 0 && len > 0 => return Ok(len),
                None if read == 0 => {
                    let Some(next) = self.later.next() else { return Ok(0) };
                    self.reader = next.open()?;
                    self.input = next;
                }
                None => len += read,
            }
        }
    }

    /// Finds the block's lines, and leaves out the empty ones.
    pub fn lines(block: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let ends = memchr::memchr2_iter(b'\n', b'\r', block).chain([block.len()]);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
            .filter(|line| !line.is_empty())
    }
}

impl Input {
    /// Calls `visit` with each line's number and bytes, blank lines included.
    pub fn for_each_line(&self, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let mut blocks = Blocks::open(self)?;
        let mut block = Vec::new();
        let mut number = 0;
        let mut is_after_return = false;
        while let len @ 1.. = blocks.read_block(&mut block)? {
            let mut start = 0;
            for end in memchr::memchr2_iter(b'\n', b'\r', &block[..len]) {
                if !(is_after_return && end == start && block[end] == b'\n') {
                    number += 1;
                    visit(number, &block[start..end])?;
                }
                start = end + 1;
                is_after_return = block[end] == b'\r';
            }
            if start < len {
                visit(number + 1, &block[start..len])?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8]) -> Vec<Vec<u8>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let mut lines = Vec::new();
        let keep = |_, line: &[u8]| {
            lines.push(line.to_vec());
            Ok(())
        };
        Input::new(file.path()).for_each_line(keep).unwrap();
        lines
    }

    #[test]
    fn framing_goes_and_every_other_byte_stays() {
        assert_eq!(
            lines(b"\xef\xbb\xbf a \r\n\r\nb\xff\rc\n\nd"),
            [&b" a "[..], b"", b"b\xff", b"c", b"", b"d"]
        );
        assert_eq!(lines(b"\xff\xfea\0\r\0\n\0\xe9\0"), [&b"a"[..], "é".as_bytes()]);
    }

    #[test]
    fn a_line_end_may_fall_anywhere_in_a_buffer() {
        let lines = lines(&b"abc\r\n".repeat(100_000));
        assert_eq!(lines.len(), 100_000);
        assert!(lines.iter().all(|line| line == b"abc"));
    }
}
