//! Integer arithmetic for deriving one pseudo-random number from another.

/// 2⁶⁴ over the golden ratio. Its multiples spread as evenly as any sequence can.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output function of SplitMix64: a bijection with full avalanche.
#[inline(always)]
pub(crate) fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Output `n` of SplitMix64 with this seed.
#[inline(always)]
pub(crate) fn split_mix(seed: u64, n: u64) -> u64 {
    mix(seed.wrapping_add(GOLDEN.wrapping_mul(n + 1)))
}

/// Maps all of `u64` evenly onto `0..range`, by its high bits.
#[inline(always)]
pub(crate) fn scale(value: u64, range: u64) -> u64 {
    ((u128::from(value) * u128::from(range)) >> 64) as u64
}
