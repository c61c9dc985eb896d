//! Schemes that know only how many servers there are: `hash mod N` and jump hash.

use super::Placement;
use crate::hash::Reducer;
use crate::keys::Indices;

pub(super) struct Modulo(pub Reducer);

impl Placement for Modulo {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        for (owner, &digest) in owners.iter_mut().zip(digests) {
            *owner = self.0.bucket(digest) as u32;
        }
    }
}

pub(super) struct Jump {
    pub servers: u32,
}

impl Jump {
    /// As in Lamping and Veach's paper. Guava's rounds differently, for about one key in 2³¹.
    fn bucket(&self, mut state: u64) -> u32 {
        let (mut bucket, mut next) = (0, 0);
        while next < i64::from(self.servers) {
            bucket = next;
            state = state.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(1);
            let stretch = f64::from(1u32 << 31) / f64::from((state >> 33) as u32 + 1);
            next = ((bucket + 1) as f64 * stretch) as i64;
        }
        bucket as u32
    }
}

impl Placement for Jump {
    fn route(&self, digests: &[u64], _: Indices<'_>, owners: &mut [u32]) {
        owners.iter_mut().zip(digests).for_each(|(owner, &digest)| *owner = self.bucket(digest));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jump_gives_the_papers_buckets_also_where_guava_does_not() {
        for line in include_str!("../../tests/vectors/extra/jump-u64.tsv").lines().skip(1) {
            let numbers: Vec<u64> = line.split('\t').map(|field| field.parse().unwrap()).collect();
            let bucket = Jump { servers: numbers[1] as u32 }.bucket(numbers[0]);
            assert_eq!(u64::from(bucket), numbers[2], "{line}");
        }
    }
}
