//! The one reader of users' files: lines of bytes, less their framing.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;
use positioned_io::ReadAt;
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Error, Result};
use crate::text;

pub(crate) const LONGEST_LINE: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Stdin,
    File(PathBuf),
}

impl fmt::Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => out.write_str("standard input"),
            Self::File(path) => path.display().fmt(out),
        }
    }
}

impl Input {
    pub fn new(path: &Path) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::File(path.to_owned()) }
    }

    /// Drops a BOM, and turns UTF-16 that has one into UTF-8. All other bytes pass unchanged.
    pub fn open(&self) -> Result<Box<dyn BufRead + Send>> {
        static IS_STDIN_SPENT: AtomicBool = AtomicBool::new(false);
        let raw: Box<dyn Read + Send> = match self {
            Self::Stdin if IS_STDIN_SPENT.swap(true, Relaxed) => {
                let message =
                    "standard input has been read already, and can be read in only one way";
                return Err(Error::input(message).help("save it to a file first"));
            }
            Self::Stdin => Box::new(io::stdin()),
            Self::File(path) => Box::new(File::open(path).map_err(|cause| self.unreadable(cause))?),
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw);
        Ok(Box::new(BufReader::with_capacity(1 << 16, text)))
    }

    /// In bytes; 0 for a pipe. Fails if there is no such file.
    pub fn size(&self) -> Result<u64> {
        match self {
            Self::Stdin => Ok(0),
            Self::File(path) => {
                path.metadata().map(|file| file.len()).map_err(|cause| self.unreadable(cause))
            }
        }
    }

    /// Of a file that is too large to read twice: its size, and up to 64 MiB from all over it.
    pub fn sampled_digest(&self) -> Option<u64> {
        const PIECES: u64 = 1024;
        const PIECE_BYTES: u64 = 1 << 16;
        let Self::File(path) = self else { return None };
        let size = path.metadata().ok().filter(|file| file.is_file())?.len();
        let (file, mut digest) = (File::open(path).ok()?, Xxh3::with_seed(size));
        let mut piece = vec![0; PIECE_BYTES as usize];
        for start in (0..size).step_by(PIECE_BYTES.max(size / PIECES) as usize) {
            let piece = &mut piece[..PIECE_BYTES.min(size - start) as usize];
            file.read_exact_at(start, piece).ok()?;
            digest.update(piece);
        }
        Some(digest.digest())
    }

    pub fn unreadable(&self, cause: impl fmt::Display) -> Error {
        Error::input(format!("cannot read {self}: {cause}"))
    }

    pub fn error_at(&self, line: u64, message: impl fmt::Display) -> Error {
        Error::input(format!("{self}:{line}: {message}"))
    }

    pub(super) fn line_too_long(&self, line: u64) -> Error {
        self.error_at(line, format!("the line is longer than {}", text::bytes(LONGEST_LINE)))
    }

    /// Calls `visit` with each line's number and bytes, blank lines included.
    pub fn for_each_line(&self, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let (mut reader, mut number) = (self.open()?, 0);
        // The start of a line that goes on in the next buffer.
        let mut unfinished = Vec::new();
        let mut after_carriage_return = false;
        loop {
            let buffer = reader.fill_buf().map_err(|cause| self.unreadable(cause))?;
            if buffer.is_empty() {
                return if unfinished.is_empty() { Ok(()) } else { visit(number + 1, &unfinished) };
            }
            let mut start = 0;
            for end in memchr::memchr2_iter(b'\n', b'\r', buffer) {
                let ends_crlf = after_carriage_return && end == start && buffer[end] == b'\n';
                after_carriage_return = buffer[end] == b'\r';
                if !ends_crlf {
                    number += 1;
                    if unfinished.is_empty() {
                        visit(number, &buffer[start..end])?;
                    } else {
                        unfinished.extend_from_slice(&buffer[start..end]);
                        visit(number, &unfinished)?;
                        unfinished.clear();
                    }
                }
                start = end + 1;
            }
            after_carriage_return &= start == buffer.len();
            unfinished.extend_from_slice(&buffer[start..]);
            if unfinished.len() as u64 > LONGEST_LINE {
                return Err(self.line_too_long(number + 1));
            }
            let consumed = buffer.len();
            reader.consume(consumed);
        }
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
