//! From a digest to a bucket.

use strength_reduce::StrengthReducedU64;

use crate::mix::scale;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Reduce {
    Modulo,
    Mask,
    HighBits,
}

#[derive(Clone, Copy)]
pub(crate) enum Reducer {
    Mask(u64),
    Modulo(StrengthReducedU64),
    HighBits { unused_bits: u32, buckets: u64 },
}

impl Reducer {
    pub fn new(reduce: Reduce, buckets: u64, width: u32) -> Self {
        match reduce {
            Reduce::HighBits => Self::HighBits { unused_bits: 64 - width, buckets },
            Reduce::Mask => Self::Mask(buckets - 1),
            Reduce::Modulo => Self::modulo(buckets),
        }
    }

    pub fn modulo(buckets: u64) -> Self {
        if buckets.is_power_of_two() {
            Self::Mask(buckets - 1)
        } else {
            Self::Modulo(StrengthReducedU64::new(buckets))
        }
    }

    #[inline(always)]
    pub fn bucket(self, digest: u64) -> u64 {
        match self {
            Self::Mask(mask) => digest & mask,
            Self::Modulo(buckets) => digest % buckets,
            Self::HighBits { unused_bits, buckets } => scale(digest << unused_bits, buckets),
        }
    }

    /// Returns true if the bucket gets one more of the hash's `digests` than the plain buckets do.
    pub fn favours(self, bucket: u64, digests: u64) -> bool {
        match self {
            Self::Mask(mask) => bucket < digests % (mask + 1),
            Self::Modulo(buckets) => bucket < digests % buckets,
            Self::HighBits { buckets, .. } => {
                let first = |bucket: u64| {
                    (u128::from(bucket) * u128::from(digests)).div_ceil(buckets.into())
                };
                (first(bucket + 1) - first(bucket)) as u64 > digests / buckets
            }
        }
    }

    /// Replaces each digest with its bucket.
    pub fn apply(self, digests: &mut [u64]) {
        // The compiler lifts the choice of reduction out of this loop.
        for digest in digests {
            *digest = self.bucket(*digest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reduction_takes_the_bits_that_it_names() {
        let bucket =
            |reduce, buckets, width| Reducer::new(reduce, buckets, width).bucket(0xc000_0007);
        assert_eq!(bucket(Reduce::Modulo, 1000, 32), 0xc000_0007 % 1000);
        assert_eq!(bucket(Reduce::Mask, 4, 32), 3);
        assert_eq!(bucket(Reduce::HighBits, 100, 32), 75);
        assert_eq!(bucket(Reduce::HighBits, 100, 64), 0);
    }
}
