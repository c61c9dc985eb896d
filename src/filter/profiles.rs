//! How Guava, Parquet, LevelDB and RedisBloom size their filters and hash their keys.
//!
//! Each rounds exactly as the program does, in its order of operations.

use std::f64::consts::LN_2;

use crate::hash::Hash;

fn round_up(bits: f64, multiple: f64) -> f64 {
    (bits.max(1.0) / multiple).ceil() * multiple
}

/// The bits and k of `BloomFilter.create(funnel, n, p)`.
pub(crate) fn guava_size(n: f64, p: f64) -> (f64, u32) {
    let raw = (-n * p.ln() / (LN_2 * LN_2)).trunc();
    (round_up(raw, 64.0), ((raw / n * LN_2).round() as u32).max(1))
}

pub(super) fn guava_words(key: &[u8]) -> (u64, u64) {
    let digest = murmur3::murmur3_x64_128_of_slice(key, 0);
    (digest as u64, (digest >> 64) as u64)
}

pub(super) const PARQUET_SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

/// The bits that Arrow's writer gives a column with `ndv = n` and `fpp = p`: at most 128 MiB.
pub(crate) fn parquet_bits(n: f64, p: f64) -> f64 {
    let raw = -8.0 * n / (1.0 - p.powf(0.125)).ln();
    (raw.clamp(256.0, 2f64.powi(30)) as u64).next_power_of_two() as f64
}

/// The bits and k of `NewBloomFilterPolicy(bits_per_key)` over `n` keys.
pub(crate) fn leveldb_size(n: f64, bits_per_key: f64) -> (f64, u32) {
    (round_up((n * bits_per_key).max(64.0), 8.0), ((bits_per_key * 0.69) as u32).clamp(1, 30))
}

pub(crate) const LEVELDB_HASH: Hash = Hash::of_profile("leveldb", 32, |keys, digests| {
    keys.map_into(digests, |key| {
        const M: u32 = 0xc6a4_a793;
        let absorb = |h: u32, word: u32, shift: u32| {
            let h = h.wrapping_add(word).wrapping_mul(M);
            h ^ (h >> shift)
        };
        let (words, rest) = key.as_chunks();
        let start = 0xbc9f_1d34 ^ (key.len() as u32).wrapping_mul(M);
        let h = words.iter().fold(start, |h, &word| absorb(h, u32::from_le_bytes(word), 16));
        let tail = rest.iter().rev().fold(0, |tail, &byte| tail << 8 | u32::from(byte));
        u64::from(if rest.is_empty() { h } else { absorb(h, tail, 24) })
    });
});

const REDIS_SEED: u64 = 0xc6a4_a793_5bd1_e995;

pub(crate) const REDIS_HASH: Hash = Hash::of_profile("murmur64a", 64, |keys, digests| {
    keys.map_into(digests, |key| redis_words(key).0);
});

pub(super) fn redis_words(key: &[u8]) -> (u64, u64) {
    let first = murmur2::murmur64a(key, REDIS_SEED);
    (first, murmur2::murmur64a(key, first))
}

#[derive(Clone, Copy)]
pub(crate) struct Layer {
    pub capacity: f64,
    pub bits: f64,
    pub k: u32,
}

/// The layers of `BF.RESERVE key p n` that are enough for `keys`; one only with `NONSCALING`.
pub(crate) fn redis_layers(n: f64, p: f64, is_scaling: bool, keys: f64) -> Vec<Layer> {
    // The module's own constants, which are cut short of ln 2 and its square.
    const SHORT_LN_2: f64 = 693_147_180_559_945.0 / 1e15;
    const SHORT_LN_2_SQUARED: f64 = 0.480_453_013_918_201;
    let (mut capacity, mut error) = (n, p.min(0.25) / if is_scaling { 2.0 } else { 1.0 });
    let mut layers = Vec::new();
    loop {
        let bits_per_key = -error.ln() / SHORT_LN_2_SQUARED;
        let k = (SHORT_LN_2 * bits_per_key).ceil() as u32;
        layers.push(Layer { capacity, bits: round_up((capacity * bits_per_key).trunc(), 64.0), k });
        if !is_scaling || 2.0 * capacity - n >= keys {
            return layers;
        }
        (capacity, error) = (2.0 * capacity, error / 2.0);
    }
}
