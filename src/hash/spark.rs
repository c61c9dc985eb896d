//! Spark's variant of 32-bit MurmurHash3, which its partitioner and its Bloom filters share.

/// Each byte after the last whole word is sign-extended, and gets a whole round of its own.
pub(crate) fn spark_murmur3(bytes: &[u8], seed: u32) -> u32 {
    let round = |state: u32, word: u32| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (state ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    };
    let (words, tail) = bytes.as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word));
    let mut state = words.chain(tail.iter().map(|&byte| byte as i8 as u32)).fold(seed, round);
    state ^= bytes.len() as u32;
    state = (state ^ (state >> 16)).wrapping_mul(0x85eb_ca6b);
    state = (state ^ (state >> 13)).wrapping_mul(0xc2b2_ae35);
    state ^ (state >> 16)
}
