//! A key's bit positions: the outputs of SplitMix64 seeded with its digest, scaled to the filter.
//!
//! Plain double hashing is cheaper, but adds about 1/m to the rate: sevenfold in a small filter.

use crate::hash::{GOLDEN, mix, scale};

#[inline(always)]
pub(super) fn nth(digest: u64, n: u32, bits: u64) -> u64 {
    scale(mix(digest.wrapping_add(GOLDEN.wrapping_mul(u64::from(n) + 1))), bits)
}

/// Writes the `n`th position of each digest.
pub(super) fn nth_of_each(digests: &[u64], n: u32, bits: u64, positions: &mut [u64]) {
    let mut done = 0;
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512dq") {
        // SAFETY: the CPU has just said that it has these instructions.
        done = unsafe { avx512::nth_of_each(digests, n, bits, positions) };
    }
    for (position, &digest) in positions[done..].iter_mut().zip(&digests[done..]) {
        *position = nth(digest, n, bits);
    }
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    use super::GOLDEN;

    /// Does whole groups of eight, and returns how many digests that was.
    #[target_feature(enable = "avx512f,avx512dq")]
    pub fn nth_of_each(digests: &[u64], n: u32, bits: u64, positions: &mut [u64]) -> usize {
        let all = |value: u64| _mm512_set1_epi64(value as i64);
        let high = |x| _mm512_srli_epi64::<32>(x);
        let step = all(GOLDEN.wrapping_mul(u64::from(n) + 1));
        let (bits_low, bits_high) = (all(bits), all(bits >> 32));
        let groups = digests.as_chunks::<8>().0;
        for (out, &group) in positions.as_chunks_mut::<8>().0.iter_mut().zip(groups) {
            let z = _mm512_add_epi64(bytemuck::cast(group), step);
            let z = _mm512_xor_si512(z, _mm512_srli_epi64::<30>(z));
            let z = _mm512_mullo_epi64(z, all(0xbf58_476d_1ce4_e5b9));
            let z = _mm512_xor_si512(z, _mm512_srli_epi64::<27>(z));
            let z = _mm512_mullo_epi64(z, all(0x94d0_49bb_1331_11eb));
            let z = _mm512_xor_si512(z, _mm512_srli_epi64::<31>(z));
            // The high half of z × bits, by long multiplication in 32-bit digits.
            let carry = high(_mm512_mul_epu32(z, bits_low));
            let middle = _mm512_add_epi64(_mm512_mul_epu32(high(z), bits_low), carry);
            let middle_low = _mm512_and_si512(middle, all(0xffff_ffff));
            let cross = _mm512_add_epi64(_mm512_mul_epu32(z, bits_high), middle_low);
            let top = _mm512_add_epi64(_mm512_mul_epu32(high(z), bits_high), high(middle));
            *out = bytemuck::cast(_mm512_add_epi64(top, high(cross)));
        }
        groups.len() * 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_path_gives_the_scalar_positions() {
        let digests: Vec<u64> = (0..1003).map(mix).collect();
        for bits in [1, 959, u64::from(u32::MAX), 1 << 32, 191_701_167_548, u64::MAX] {
            let mut positions = vec![0; digests.len()];
            nth_of_each(&digests, 12, bits, &mut positions);
            assert!(
                digests.iter().zip(positions).all(|(&digest, got)| got == nth(digest, 12, bits))
            );
        }
    }
}
