//! Decompresses gzip and zstd, which are recognised by their first bytes since a pipe has no name.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;

pub(super) type Reader = Box<dyn Read + Send>;

/// The longest header that a zstd frame can have.
const MAGIC_BYTES: u64 = 18;
/// The largest window that `zstd --long` can write.
const MAX_WINDOW_LOG: u32 = 31;

pub(super) fn first_bytes(reader: &mut Reader, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(count).read_to_end(&mut bytes).map(|_| bytes)
}

/// Returns the plain bytes, and the memory that decompressing them takes.
pub(super) fn decompressed(mut raw: Reader) -> io::Result<(Reader, u64)> {
    let magic = first_bytes(&mut raw, MAGIC_BYTES)?;
    let all = Cursor::new(magic.clone()).chain(raw);
    let unsupported = |tool| {
        Err(io::Error::other(format!("it is compressed with {tool}; pipe it through `{tool} -dc`")))
    };
    match magic[..] {
        [0x1f, 0x8b, 8, ..] => {
            Ok((Box::new(GzipMembers(Some(GzDecoder::new(BufReader::new(all))))), 0))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            let window = zstd_window(&magic);
            let mut decoder = zstd::Decoder::new(all)?;
            if window > 1 << 27 {
                decoder.window_log_max(MAX_WINDOW_LOG)?;
            }
            Ok((Box::new(decoder), window))
        }
        // pzstd starts with a frame that is to be skipped.
        [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Ok((Box::new(zstd::Decoder::new(all)?), 0)),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => unsupported("xz"),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', b'S', b'Y', ..] => unsupported("bzip2"),
        [0x04, 0x22, 0x4d, 0x18, ..] => unsupported("lz4"),
        _ => Ok((Box::new(all), 0)),
    }
}

/// The bytes of history that a decoder must keep, from the frame's header (RFC 8878, section 3.1.1.1).
fn zstd_window(header: &[u8]) -> u64 {
    const SINGLE_SEGMENT: u8 = 1 << 5;
    let content = zstd::zstd_safe::get_frame_content_size(header).ok().flatten();
    let window = match header {
        [_, _, _, _, flags, descriptor, ..] if flags & SINGLE_SEGMENT == 0 => {
            let base = 1u64 << (10 + (descriptor >> 3));
            Some(base + base / 8 * u64::from(descriptor & 7))
        }
        _ => None,
    };
    window.into_iter().chain(content).min().unwrap_or(0)
}

/// Reads one gzip member after another. Like `gzip -d`, it accepts the zeros with which a tape or a
/// block device pads the last.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self
                .0
                .take()
                .filter(|_| has_more)
                .map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Returns true if anything follows the zeros.
fn skip_zeros(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = reader.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => reader.consume(zeros),
        }
    }
}
