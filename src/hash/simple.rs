//! Hashes that are a line of arithmetic each.

pub(crate) fn fnv1a_32(key: &[u8]) -> u32 {
    key.iter().fold(0x811c_9dc5, |h, &byte| (h ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

pub(super) fn fnv1a_64(key: &[u8]) -> u64 {
    key.iter()
        .fold(0xcbf2_9ce4_8422_2325, |h, &byte| (h ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub(super) fn djb2(key: &[u8]) -> u32 {
    polynomial(5381, 33, key.iter().copied())
}

/// A key that is not UTF-8 is no Java string. Its bytes stand for the units, as in Latin-1.
pub(super) fn java(key: &[u8]) -> u32 {
    if !key.is_ascii()
        && let Ok(text) = str::from_utf8(key)
    {
        return polynomial(0, 31, text.encode_utf16());
    }
    polynomial(0, 31, key.iter().copied())
}

fn polynomial(start: u32, base: u32, units: impl Iterator<Item = impl Into<u32>>) -> u32 {
    units.fold(start, |h, unit| h.wrapping_mul(base).wrapping_add(unit.into()))
}

#[inline]
pub(super) fn identity(key: &[u8]) -> u64 {
    match key.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => key.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
