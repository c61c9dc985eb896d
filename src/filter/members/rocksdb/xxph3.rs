//! The preview of XXH3 that RocksDB has frozen. The released XXH3 differs from it at every length.

use xxhash_rust::const_xxh3::const_custom_default_secret;

const SECRET: [u8; 192] = const_custom_default_secret(0);

/// The primes of XXH64, and those of XXH32.
const P1: u64 = 0x9e37_79b1_85eb_ca87;
const P2: u64 = 0xc2b2_ae3d_27d4_eb4f;
const P3: u64 = 0x1656_67b1_9e37_79f9;
const P4: u64 = 0x85eb_ca77_c2b2_ae63;
const P5: u64 = 0x27d4_eb2f_1656_67c5;
const Q1: u64 = 0x9e37_79b1;
const Q2: u64 = 0x85eb_ca77;
const Q3: u64 = 0xc2b2_ae3d;

const STRIPE: usize = 64;
const STRIPES_PER_BLOCK: usize = 16;

fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..].as_chunks().0[0])
}

fn half_word(bytes: &[u8], at: usize) -> u64 {
    u32::from_le_bytes(bytes[at..].as_chunks().0[0]).into()
}

fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

fn avalanche(state: u64) -> u64 {
    let state = (state ^ (state >> 37)).wrapping_mul(P3);
    state ^ (state >> 32)
}

fn sum(start: u64, terms: impl Iterator<Item = u64>) -> u64 {
    terms.fold(start, u64::wrapping_add)
}

pub(super) fn hash(key: &[u8]) -> u64 {
    let len = key.len();
    let start = (len as u64).wrapping_mul(P1);
    let pair = |at: usize, secret: usize| {
        fold(word(key, at) ^ word(&SECRET, secret), word(key, at + 8) ^ word(&SECRET, secret + 8))
    };
    avalanche(match len {
        0 => return fold(word(&SECRET, 0), P2),
        1..=3 => {
            let bytes = u32::from_le_bytes([key[0], key[len / 2], key[len - 1], len as u8]);
            (u64::from(bytes) ^ half_word(&SECRET, 0)).wrapping_mul(P1)
        }
        4..=8 => {
            let keyed = (half_word(key, 0) | half_word(key, len - 4) << 32) ^ word(&SECRET, 0);
            let mixed = (keyed ^ (keyed >> 51)).wrapping_mul(Q1).wrapping_add(len as u64);
            (mixed ^ (mixed >> 47)).wrapping_mul(P2)
        }
        9..=16 => {
            let first = word(key, 0) ^ word(&SECRET, 0);
            let last = word(key, len - 8) ^ word(&SECRET, 8);
            sum(len as u64, [first, last, fold(first, last)].into_iter())
        }
        17..=128 => sum(
            start,
            (0..len.div_ceil(32))
                .flat_map(|i| [pair(16 * i, 32 * i), pair(len - 16 - 16 * i, 32 * i + 16)]),
        ),
        129..=240 => {
            let head = avalanche(sum(start, (0..8).map(|i| pair(16 * i, 16 * i))));
            sum(
                head,
                (8..len / 16).map(|i| pair(16 * i, 16 * (i - 8) + 3)).chain([pair(len - 16, 119)]),
            )
        }
        _ => {
            let lanes = lanes(key);
            sum(
                start,
                (0..4).map(|i| {
                    fold(
                        lanes[2 * i] ^ word(&SECRET, 11 + 16 * i),
                        lanes[2 * i + 1] ^ word(&SECRET, 19 + 16 * i),
                    )
                }),
            )
        }
    })
}

fn lanes(key: &[u8]) -> [u64; 8] {
    let absorb = |lanes: &mut [u64; 8], stripe: &[u8], secret: usize| {
        for (index, lane) in lanes.iter_mut().enumerate() {
            let data = word(stripe, 8 * index);
            let keyed = data ^ word(&SECRET, secret + 8 * index);
            *lane = lane.wrapping_add(data).wrapping_add((keyed & 0xffff_ffff) * (keyed >> 32));
        }
    };
    let mut lanes = [Q3, P1, P2, P3, P4, Q2, P5, Q1];
    for (number, stripe) in key.chunks_exact(STRIPE).enumerate() {
        absorb(&mut lanes, stripe, 8 * (number % STRIPES_PER_BLOCK));
        if (number + 1).is_multiple_of(STRIPES_PER_BLOCK) {
            for (index, lane) in lanes.iter_mut().enumerate() {
                *lane = (*lane ^ (*lane >> 47) ^ word(&SECRET, 128 + 8 * index)).wrapping_mul(Q1);
            }
        }
    }
    if !key.len().is_multiple_of(STRIPE) {
        absorb(&mut lanes, &key[key.len() - STRIPE..], 121);
    }
    lanes
}

#[cfg(test)]
mod tests {
    #[test]
    fn digests_are_those_that_rocksdb_gave() {
        for line in include_str!("../../../../tests/vectors/extra/rocksdb-hash.tsv").lines().skip(1)
        {
            let (key, digest) = line.split_once('\t').unwrap();
            assert_eq!(Ok(super::hash(key.as_bytes())), u64::from_str_radix(digest, 16), "{key}");
        }
    }
}
