//! Filters in blocks. Some blocks draw more keys than others, and those pass far more probes.

use std::sync::OnceLock;

use super::outlook::BitsSet;
use super::{FprModel, Hashes, best_k, bits_for};
use crate::theory::distribution::first_whole;

/// After this many throws for each bit, an array counts as full: 6 in a million are still clear.
const THROWS_TO_FILL: usize = 12;
const MAX_POSITIONS: u32 = 64;

/// A block is some `arrays` of `bits`, in each of which a key sets `k`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    arrays: u32,
    bits: usize,
    k: u32,
}

/// A block that holds a given number of keys: the first two moments of its bits set and of its rate.
#[derive(Clone, Copy, Default)]
struct Moments {
    set: [f64; 2],
    rate: [f64; 2],
}

impl Block {
    pub const SPLIT: Self = Self { arrays: 8, bits: 32, k: 1 };

    pub fn line(k: u32) -> Self {
        Self { arrays: 1, bits: 512, k }
    }

    fn size(self) -> f64 {
        f64::from(self.arrays) * self.bits as f64
    }

    /// By the number of keys, from the law of the bits set, followed one throw at a time.
    fn table(self) -> &'static [Moments] {
        static TABLES: [OnceLock<Vec<Moments>>; MAX_POSITIONS as usize + 1] =
            [const { OnceLock::new() }; _];
        TABLES[if self.arrays == 1 { self.k as usize } else { 0 }].get_or_init(|| {
            let (bits, arrays) = (self.bits as f64, f64::from(self.arrays));
            let rates: Vec<f64> =
                (0..=self.bits).map(|set| (set as f64 / bits).powi(self.k as i32)).collect();
            let mut distribution = vec![0.0; self.bits + 1];
            distribution[0] = 1.0;
            let mut of_next_key = || {
                let mean = |value: &dyn Fn(usize) -> f64| {
                    distribution
                        .iter()
                        .enumerate()
                        .map(|(set, chance)| chance * value(set))
                        .sum::<f64>()
                };
                let (set, set_squared) = (mean(&|set| set as f64), mean(&|set| (set * set) as f64));
                let moments = Moments {
                    set: [arrays * set, arrays * (set_squared + (arrays - 1.0) * set * set)],
                    rate: [1, 2].map(|power| mean(&|set| rates[set].powi(power)).powf(arrays)),
                };
                for _ in 0..self.k {
                    for set in (1..=self.bits).rev() {
                        let chance = (distribution[set] * set as f64
                            + distribution[set - 1] * (self.bits - set + 1) as f64)
                            / bits;
                        distribution[set] = if chance < 1e-100 { 0.0 } else { chance };
                    }
                    distribution[0] = 0.0;
                }
                moments
            };
            (0..=THROWS_TO_FILL * self.bits / self.k as usize).map(|_| of_next_key()).collect()
        })
    }

    pub fn outlook(self, blocks: f64, hashes: Hashes) -> FprModel {
        let (keys, table, size) = (hashes.distinct().round(), self.table(), self.size());
        let full = Moments { set: [size, size * size], rate: [1.0; 2] };
        let (mean, variance) = (keys / blocks, keys / blocks * (1.0 - 1.0 / blocks));
        let (mut all, mut covariance, mut weights) = (Moments::default(), 0.0, 0.0);
        for (load, weight) in loads(keys, blocks, 2 * table.len() + 200) {
            let block = table.get(load as usize).unwrap_or(&full);
            for power in 0..2 {
                all.set[power] += weight * block.set[power];
                all.rate[power] += weight * block.rate[power];
            }
            covariance += weight * (load - mean) * block.set[0];
            weights += weight;
        }
        let [set, set_squared] = all.set.map(|sum| sum / weights);
        let [rate, rate_squared] = all.rate.map(|sum| sum / weights);
        // The loads add up to the keys, which takes out the part of the variance that they explain.
        let slope = if variance > 0.0 { covariance / weights / variance } else { 0.0 };
        let of_block = (set_squared - set * set - slope * slope * variance).max(0.0);
        let variance = blocks * of_block + slope * slope * hashes.distinct_variance();
        let cv = if rate > 1e-150 {
            ((rate_squared / (rate * rate) - 1.0).max(0.0) / blocks).sqrt()
        } else {
            0.0
        };
        let bits_set = Some(BitsSet { mean: blocks * set, variance, of: blocks * size });
        FprModel { cv, bits_set, ..FprModel::steady(rate.min(1.0), hashes) }
    }

    /// The best k for lines that hold `keys`.
    pub fn best_k(blocks: f64, keys: f64) -> u32 {
        let rate = |k| Self::line(k).outlook(blocks, Hashes { keys, width: None }).rate();
        // Crowded blocks favour a smaller k than the textbook's.
        let mut k = best_k(512.0 * blocks, keys, 24);
        while k > 1 && rate(k - 1) < rate(k) {
            k -= 1;
        }
        k
    }

    /// The fewest lines that meet `rate`, with this k or else the best, up to 1,000 bits a key.
    pub fn lines_for(keys: f64, rate: f64, k: Option<u32>) -> f64 {
        let least = (bits_for(keys, rate) / 512.0).ceil();
        let with = |k| {
            let meets = |more| {
                Self::line(k).outlook(least + more as f64, Hashes { keys, width: None }).rate()
                    <= rate
            };
            least + first_whole((2.0 * keys) as u64, meets) as f64
        };
        k.map_or_else(|| with(Self::best_k(with(Self::best_k(least, keys)), keys)), with)
    }
}

/// A block's likely loads, with weights in proportion to their binomial chances.
fn loads(keys: f64, blocks: f64, surely_full: usize) -> Vec<(f64, f64)> {
    let mode = (keys / blocks).floor();
    if blocks <= 1.0 || mode > surely_full as f64 {
        return vec![(mode, 1.0)];
    }
    // The chance of `load + 1` over that of `load`.
    let ratio = |load: f64| (keys - load) / ((load + 1.0) * (blocks - 1.0));
    let is_likely = |next: &(f64, f64)| next.0 >= 0.0 && next.1 > 1e-60;
    let up =
        |&(load, weight): &(f64, f64)| Some((load + 1.0, weight * ratio(load))).filter(is_likely);
    let down = |&(load, weight): &(f64, f64)| {
        Some((load - 1.0, weight / ratio(load - 1.0))).filter(is_likely)
    };
    let start = Some((mode, 1.0));
    std::iter::successors(start, up).chain(std::iter::successors(start, down).skip(1)).collect()
}
