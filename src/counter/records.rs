//! A key and its count, as they lie in a spill file.
//!
//! Most records are a length byte and the key. The rest are `LONG`, a length, a count and the key.

/// A key up to this long fits a table's slot, beside its length.
pub(super) const MAX_SHORT_KEY: usize = 15;
const LONG: u8 = 255;
const LONG_HEADER_BYTES: usize = 1 + 4 + 8;
/// Short keys are copied and read 16 bytes at a time, so a buffer has this much to spare.
pub(super) const PADDING: usize = 16;

#[inline(always)]
fn is_plain(key: &[u8], count: u64) -> bool {
    count == 1 && key.len() < LONG.into()
}

#[inline(always)]
pub(super) fn size(key: &[u8], count: u64) -> usize {
    key.len() + if is_plain(key, count) { 1 } else { LONG_HEADER_BYTES }
}

/// `key` is the first `len` bytes of `from`. `to` has room for the record and the padding.
#[inline(always)]
pub(super) fn write(from: &[u8], len: usize, count: u64, to: &mut [u8]) {
    let key = &from[..len];
    match from.first_chunk::<PADDING>() {
        Some(wide) if len <= PADDING && count == 1 => {
            to[0] = len as u8;
            to[1..=PADDING].copy_from_slice(wide);
        }
        _ if is_plain(key, count) => {
            to[0] = len as u8;
            to[1..=len].copy_from_slice(key);
        }
        _ => {
            to[0] = LONG;
            to[1..5].copy_from_slice(&(len as u32).to_le_bytes());
            to[5..LONG_HEADER_BYTES].copy_from_slice(&count.to_le_bytes());
            to[LONG_HEADER_BYTES..][..len].copy_from_slice(key);
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Record<'a> {
    /// The key, and then at least the padding.
    pub from: &'a [u8],
    pub len: usize,
    pub count: u64,
}

impl Record<'_> {
    #[inline(always)]
    pub fn key(&self) -> &[u8] {
        &self.from[..self.len]
    }
}

/// Reads the records of a block that ends in the padding.
#[inline(always)]
pub(super) fn read(mut block: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let record = match *block.first().filter(|_| block.len() > PADDING)? {
            LONG => Record {
                len: u32::from_le_bytes(*block[1..].first_chunk()?) as usize,
                count: u64::from_le_bytes(*block[5..].first_chunk()?),
                from: &block[LONG_HEADER_BYTES..],
            },
            len => Record { from: &block[1..], len: len.into(), count: 1 },
        };
        block = &record.from[record.len..];
        Some(record)
    })
}
