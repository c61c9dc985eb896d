//! XXH3 of eight keys at once, for the lengths of generated URLs and UUIDs.
//!
//! It is the default hash, and most of the time of a large run. The crate does all other keys.

use xxhash_rust::xxh3::xxh3_64;

use crate::keys::Batch;

pub(super) fn batch(keys: Batch<'_>, digests: &mut [u64]) {
    #[cfg(target_arch = "x86_64")]
    if let Some((bytes, key_len @ 33..=64)) = keys.packed()
        && digests.len().is_multiple_of(8)
        && crate::cpu::has_avx512()
    {
        // SAFETY: the CPU has just said that it has these instructions.
        return unsafe { avx512::hash_33_to_64_bytes(bytes, key_len, digests) };
    }
    keys.map_into(digests, xxh3_64);
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    #[allow(
        clippy::wildcard_imports,
        reason = "intrinsics are many, and their names are distinct"
    )]
    use std::arch::x86_64::*;

    use crate::cpu::avx512::{Multiplier, all};

    /// The words of the default secret that meet a key's first 32 bytes, and then its last 32.
    const SECRET: [u64; 8] = [
        0xbe4b_a423_396c_feb8,
        0x1cad_21f7_2c81_017c,
        0x78e5_c0cc_4ee6_79cb,
        0x2172_ffcc_7dd0_5a82,
        0x8e24_43f7_7446_08b8,
        0x4c26_3a81_e690_35e0,
        0xdb97_9083_e96d_d4de,
        0x1f67_b3b7_a4a4_4072,
    ];

    #[target_feature(enable = "avx512f,avx512dq")]
    pub fn hash_33_to_64_bytes(bytes: &[u8], key_len: usize, digests: &mut [u64]) {
        let start = all((key_len as u64).wrapping_mul(0x9e37_79b1_85eb_ca87));
        let multiplier = Multiplier::new();
        assert!((33..=64).contains(&key_len));
        for (out, keys) in
            digests.as_chunks_mut::<8>().0.iter_mut().zip(bytes.chunks_exact(8 * key_len))
        {
            let mut words = [start; 8];
            for (key, words) in words.iter_mut().enumerate() {
                // SAFETY: `keys` is eight keys long, and each has at least the 32 bytes that are read.
                let (first, last) = unsafe {
                    let key = keys.as_ptr().add(key * key_len);
                    (
                        _mm256_loadu_si256(key.cast()),
                        _mm256_loadu_si256(key.add(key_len - 32).cast()),
                    )
                };
                let both = _mm512_inserti64x4::<1>(_mm512_castsi256_si512(first), last);
                *words = _mm512_xor_si512(both, bytemuck::cast(SECRET));
            }
            // Each 128-bit lane gets one of the four folded products, of both keys of a pair.
            let mut products = [start; 4];
            for (product, &[a, b]) in products.iter_mut().zip(words.as_chunks().0) {
                let (low, high) =
                    multiplier.product(_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b));
                *product = _mm512_xor_si512(low, high);
            }
            let add_lanes = |a, b| {
                _mm512_add_epi64(
                    _mm512_shuffle_i64x2::<0x88>(a, b),
                    _mm512_shuffle_i64x2::<0xdd>(a, b),
                )
            };
            let sums =
                add_lanes(add_lanes(products[0], products[1]), add_lanes(products[2], products[3]));
            let h = _mm512_add_epi64(sums, start);
            let h = _mm512_xor_si512(h, _mm512_srli_epi64::<37>(h));
            let h = _mm512_mullo_epi64(h, all(0x1656_6791_9e37_79f9));
            *out = bytemuck::cast(_mm512_xor_si512(h, _mm512_srli_epi64::<32>(h)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mix::mix;

    #[test]
    fn every_length_gives_the_digests_of_the_crate() {
        let bytes: Vec<u8> = (0..24 * 70).map(|i| mix(i) as u8).collect();
        for key_len in 1..=70 {
            let keys = Batch::from_packed(&bytes[..24 * key_len], key_len);
            let mut digests = [0; 24];
            batch(keys, &mut digests);
            assert!(keys.iter().map(xxh3_64).eq(digests), "{key_len} bytes");
        }
    }
}
