//! The arithmetic on positions that large runs spend their time in, eight at once where possible.

use std::ops::Range;

use crate::mix::{scale, split_mix};

/// Output `n` of SplitMix64, seeded with the digest.
#[inline(always)]
pub(crate) fn word(digest: u64, n: u32) -> u64 {
    split_mix(digest, n.into())
}

/// Writes each digest's `n`th word, scaled to `0..range`.
pub(super) fn mixed(digests: &[u64], n: u32, range: u64, positions: &mut [u64]) {
    let mut done = 0;
    #[cfg(target_arch = "x86_64")]
    if crate::cpu::has_avx512() {
        // SAFETY: the CPU has just said that it has these instructions.
        done += unsafe { avx512::mixed(digests, n, range, positions) };
    }
    for (position, &digest) in positions[done..].iter_mut().zip(&digests[done..]) {
        *position = scale(word(digest, n), range);
    }
}

/// Moves the positions in `window` to the front, counted from its start, and returns how many.
pub(super) fn keep_within(window: &Range<u64>, positions: &mut [u64]) -> usize {
    let mut done = 0;
    let mut kept = 0;
    #[cfg(target_arch = "x86_64")]
    if crate::cpu::has_avx512() {
        // SAFETY: the CPU has just said that it has these instructions.
        kept += unsafe { avx512::keep_within(window, positions) };
        done += positions.len() / 8 * 8;
    }
    for index in done..positions.len() {
        positions[kept] = positions[index].wrapping_sub(window.start);
        kept += usize::from(positions[kept] < window.end - window.start);
    }
    kept
}

/// These functions handle whole groups of eight, and leave the rest to their callers.
#[cfg(target_arch = "x86_64")]
mod avx512 {
    #[allow(
        clippy::wildcard_imports,
        reason = "intrinsics are many, and their names are distinct"
    )]
    use std::arch::x86_64::*;

    use super::Range;
    use crate::cpu::avx512::{Multiplier, all};
    use crate::mix::GOLDEN;

    #[target_feature(enable = "avx512f,avx512dq")]
    pub fn mixed(digests: &[u64], n: u32, range: u64, positions: &mut [u64]) -> usize {
        let step = all(GOLDEN.wrapping_mul(u64::from(n) + 1));
        let groups = digests.as_chunks::<8>().0;
        let multiplier = Multiplier::new();
        for (out, &group) in positions.as_chunks_mut::<8>().0.iter_mut().zip(groups) {
            let z = _mm512_add_epi64(bytemuck::cast(group), step);
            let z = _mm512_xor_si512(z, _mm512_srli_epi64::<30>(z));
            let z = _mm512_mullo_epi64(z, all(0xbf58_476d_1ce4_e5b9));
            let z = _mm512_xor_si512(z, _mm512_srli_epi64::<27>(z));
            let z = _mm512_mullo_epi64(z, all(0x94d0_49bb_1331_11eb));
            let z = _mm512_xor_si512(z, _mm512_srli_epi64::<31>(z));
            *out = bytemuck::cast(multiplier.scale(z, range));
        }
        groups.len() * 8
    }

    #[target_feature(enable = "avx512f,popcnt")]
    pub fn keep_within(window: &Range<u64>, positions: &mut [u64]) -> usize {
        let start = all(window.start);
        let length = all(window.end - window.start);
        let mut kept = 0;
        for first in (0..positions.len() / 8).map(|group| group * 8) {
            let group =
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&positions[first..first + 8]));
            let offsets = _mm512_sub_epi64(group, start);
            let is_inside = _mm512_cmplt_epu64_mask(offsets, length);
            let packed: [u64; 8] = bytemuck::cast(_mm512_maskz_compress_epi64(is_inside, offsets));
            positions[kept..kept + 8].copy_from_slice(&packed);
            kept += is_inside.count_ones() as usize;
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mix::mix;

    #[test]
    fn the_vector_paths_give_the_scalar_results() {
        let digests: Vec<u64> = (0..1003).map(mix).collect();
        for range in [1, 959, u64::from(u32::MAX), 1 << 32, 191_701_167_548, u64::MAX] {
            let expected = digests.iter().map(|&digest| scale(word(digest, 12), range));
            let mut positions = vec![0; digests.len()];
            mixed(&digests, 12, range, &mut positions);
            assert!(expected.clone().eq(positions.iter().copied()));

            let window = range / 3..range / 2 + 1;
            let inside = expected.filter(|at| window.contains(at)).map(|at| at - window.start);
            let kept = keep_within(&window, &mut positions);
            assert!(inside.eq(positions[..kept].iter().copied()));
        }
    }
}
