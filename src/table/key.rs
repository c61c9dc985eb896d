//! A key as a table receives it.

/// Keys are numbered in 32 bits, and one number marks an entry that has been removed.
pub(crate) const MAX_ENTRIES: u64 = u32::MAX as u64 - 1;

/// Most tables store the digest, as Java's `HashMap` does, and the number in place of the bytes.
/// Distinct keys have distinct numbers, so it is enough to compare those.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    pub digest: u64,
    pub number: u32,
    pub bytes: &'a [u8],
}
