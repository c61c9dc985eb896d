//! Newer instructions, chosen at run time so that one binary runs everywhere.

/// Runs `work` with AVX2, BMI2 and POPCNT if the CPU has them. Mark it `#[inline(always)]`.
#[inline(always)]
pub(crate) fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
    {
        #[target_feature(enable = "avx2,bmi2,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has just said that it has these instructions.
        return unsafe { with_features(work) };
    }
    work()
}

/// Runs `work` with AVX-512 if the CPU has it, and otherwise as [`with_avx2`] does.
#[inline(always)]
pub(crate) fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx512() {
        #[target_feature(enable = "avx512f,avx512dq,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has just said that it has these instructions.
        return unsafe { with_features(work) };
    }
    with_avx2(work)
}

/// Returns true if functions that enable `avx512f,avx512dq,popcnt` may be called.
#[cfg(target_arch = "x86_64")]
pub(crate) fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("popcnt")
}

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512 {
    #[allow(
        clippy::wildcard_imports,
        reason = "intrinsics are many, and their names are distinct"
    )]
    use std::arch::x86_64::*;

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn all(value: u64) -> __m512i {
        _mm512_set1_epi64(value as i64)
    }

    /// Multiplies 64-bit lanes into 128 bits, by long multiplication in 32-bit digits.
    #[derive(Clone, Copy)]
    pub struct Multiplier {
        low_digit: __m512i,
    }

    impl Multiplier {
        #[inline]
        #[target_feature(enable = "avx512f")]
        pub fn new() -> Self {
            // If the compiler can see what is computed, it does it again with eight scalar multiplies.
            Self { low_digit: all(std::hint::black_box(0xffff_ffff)) }
        }

        /// The high word of each lane's product with `range`, which takes half the work for one digit.
        #[inline]
        #[target_feature(enable = "avx512f")]
        pub fn scale(self, a: __m512i, range: u64) -> __m512i {
            if range > u64::from(u32::MAX) {
                return self.product(a, all(range)).1;
            }
            let high = |x| _mm512_srli_epi64::<32>(x);
            let range = all(range);
            high(_mm512_add_epi64(
                _mm512_mul_epu32(high(a), range),
                high(_mm512_mul_epu32(a, range)),
            ))
        }

        /// The low and high words of each product.
        #[inline]
        #[target_feature(enable = "avx512f")]
        pub fn product(self, a: __m512i, b: __m512i) -> (__m512i, __m512i) {
            let high = |x| _mm512_srli_epi64::<32>(x);
            let lowest = _mm512_mul_epu32(a, b);
            let middle = _mm512_add_epi64(_mm512_mul_epu32(high(a), b), high(lowest));
            let middle_low = _mm512_and_si512(middle, self.low_digit);
            let cross = _mm512_add_epi64(_mm512_mul_epu32(a, high(b)), middle_low);
            let top = _mm512_add_epi64(_mm512_mul_epu32(high(a), high(b)), high(middle));
            (
                _mm512_mask_shuffle_epi32::<0xa0>(lowest, 0xaaaa, cross),
                _mm512_add_epi64(top, high(cross)),
            )
        }
    }
}
