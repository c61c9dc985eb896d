//! The peers' keys: 55-byte URLs, written as cheaply as hashlab's own.

use std::hint::black_box;
use std::ops::Range;

pub type Url = [u8; 55];

pub const BLANK: Url = *b"https://www.site-0000.example/page/0000000000000000.htm";

/// Eight hex digits at once, each nibble spread into a byte of its own.
#[inline(always)]
fn hex(value: u32) -> [u8; 8] {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let halves = [(16, 0x0000_ffff_0000_ffff), (8, 0x00ff_00ff_00ff_00ff), (4, 15 * EACH_BYTE)];
    let nibbles = halves.iter().fold(u64::from(value), |x, (shift, mask)| (x | x << shift) & mask);
    let is_letter = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    (nibbles + u64::from(b'0') * EACH_BYTE + is_letter * u64::from(b'a' - b'9' - 1)).to_be_bytes()
}

#[inline(always)]
pub fn write(id: u64, url: &mut Url) {
    url[17..21].copy_from_slice(&hex((id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u32)[4..]);
    url[35..43].copy_from_slice(&hex((id >> 32) as u32));
    url[43..51].copy_from_slice(&hex(id as u32));
}

/// In batches, which is how the peers run fastest too.
#[inline(always)]
pub fn digests(ids: Range<u64>, hash: impl Fn(&[u8]) -> u64, mut visit: impl FnMut(u64)) {
    let mut urls = [BLANK; 128];
    let mut digests = [0; 128];
    for first in ids.clone().step_by(urls.len()) {
        let count = urls.len().min((ids.end - first) as usize);
        for (url, id) in urls[..count].iter_mut().zip(first..) {
            write(id, url);
        }
        // Or the compiler would hash the bytes that never change ahead of time.
        let urls = black_box(&urls[..count]);
        for (digest, url) in digests.iter_mut().zip(urls) {
            *digest = hash(url);
        }
        digests[..count].iter().copied().for_each(&mut visit);
    }
}
