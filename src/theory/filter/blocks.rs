//! Filters in blocks. Some blocks draw more keys than others, and those pass far more probes.
//!
//! The rate is the mean of a block's rate over the binomial distribution of its load (Putze, Sanders
//! and Singler, 2007). A block's rate comes from the exact distribution of its set bits.

use std::sync::OnceLock;

use super::{BitsSet, Digests, FprModel, best_k, bits_for};
use crate::theory::distribution::bisect_integer;

/// After this many throws for each bit, an array counts as full: 6 in a million are still clear.
const THROWS_TO_FILL: usize = 12;
const MAX_K: usize = 64;
const LINE_BITS: f64 = 512.0;

/// A block is some `arrays` of `bits`, in each of which a key sets `k`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockModel {
    arrays: u32,
    bits: usize,
    k: u32,
}

/// The mean and the mean square of a block's set bits, and of its rate.
#[derive(Clone, Copy, Default)]
struct Moments {
    set: [f64; 2],
    rate: [f64; 2],
}

impl BlockModel {
    /// A split block has eight words, and a key sets one bit in each.
    pub const SPLIT: Self = Self { arrays: 8, bits: 32, k: 1 };

    /// A key sets k bits anywhere in a cache line.
    pub fn line(k: u32) -> Self {
        Self { arrays: 1, bits: LINE_BITS as usize, k }
    }

    fn total_bits(self) -> f64 {
        f64::from(self.arrays) * self.bits as f64
    }

    /// The moments of a block, by its number of keys.
    fn moments_by_load(self) -> &'static [Moments] {
        static TABLES: [OnceLock<Vec<Moments>>; MAX_K + 1] = [const { OnceLock::new() }; _];
        // No line has k = 0, which leaves that entry for the split block.
        TABLES[if self.arrays == 1 { self.k as usize } else { 0 }].get_or_init(|| self.tabulate())
    }

    /// Follows the distribution of one array's set bits, a throw at a time.
    fn tabulate(self) -> Vec<Moments> {
        let bits = self.bits as f64;
        let arrays = f64::from(self.arrays);
        let rates: Vec<f64> =
            (0..=self.bits).map(|set| (set as f64 / bits).powi(self.k as i32)).collect();
        let mut distribution = vec![0.0; self.bits + 1];
        distribution[0] = 1.0;
        let mut table = Vec::new();
        for _ in 0..=THROWS_TO_FILL * self.bits / self.k as usize {
            let mean_of = |value: &dyn Fn(usize) -> f64| {
                distribution
                    .iter()
                    .enumerate()
                    .map(|(set, chance)| chance * value(set))
                    .sum::<f64>()
            };
            // Given the load, the arrays are independent.
            let set = mean_of(&|set| set as f64);
            let set_squared = mean_of(&|set| (set * set) as f64);
            table.push(Moments {
                set: [arrays * set, arrays * (set_squared + (arrays - 1.0) * set * set)],
                rate: [1, 2].map(|power| mean_of(&|set| rates[set].powi(power)).powf(arrays)),
            });
            for _ in 0..self.k {
                // A throw lands on a set bit, or sets one more.
                for set in (1..=self.bits).rev() {
                    let chance = (distribution[set] * set as f64
                        + distribution[set - 1] * (self.bits - set + 1) as f64)
                        / bits;
                    distribution[set] = if chance < 1e-100 { 0.0 } else { chance };
                }
                distribution[0] = 0.0;
            }
        }
        table
    }

    pub fn fpr_model(self, blocks: f64, digests: Digests) -> FprModel {
        let keys = digests.distinct().round();
        let table = self.moments_by_load();
        let size = self.total_bits();
        let full = Moments { set: [size, size * size], rate: [1.0; 2] };
        let mean_load = keys / blocks;
        let load_variance = keys / blocks * (1.0 - 1.0 / blocks);

        let mut sums = Moments::default();
        let mut covariance = 0.0;
        let mut total_weight = 0.0;
        for (load, weight) in likely_loads(keys, blocks, 2 * table.len() + 200) {
            let block = table.get(load as usize).unwrap_or(&full);
            for power in 0..2 {
                sums.set[power] += weight * block.set[power];
                sums.rate[power] += weight * block.rate[power];
            }
            covariance += weight * (load - mean_load) * block.set[0];
            total_weight += weight;
        }
        let [set, set_squared] = sums.set.map(|sum| sum / total_weight);
        let [rate, rate_squared] = sums.rate.map(|sum| sum / total_weight);

        // The loads add up to the keys, which takes out the part of the variance that they explain.
        let slope =
            if load_variance > 0.0 { covariance / total_weight / load_variance } else { 0.0 };
        let residual_variance = (set_squared - set * set - slope * slope * load_variance).max(0.0);
        let variance = blocks * residual_variance + slope * slope * digests.distinct_variance();
        let cv = if rate > 1e-150 {
            ((rate_squared / (rate * rate) - 1.0).max(0.0) / blocks).sqrt()
        } else {
            0.0
        };
        let bits_set = Some(BitsSet { mean: blocks * set, variance, total: blocks * size });
        FprModel { cv, bits_set, ..FprModel::constant(rate.min(1.0), digests) }
    }

    /// The best k for this many cache lines and keys.
    pub fn best_k(lines: f64, keys: f64) -> u32 {
        let rate = |k| Self::line(k).fpr_model(lines, Digests::ideal(keys)).rate();
        // Crowded blocks favour a smaller k than the textbook's.
        let mut k = best_k(LINE_BITS * lines, keys, 24);
        while k > 1 && rate(k - 1) < rate(k) {
            k -= 1;
        }
        k
    }

    /// The fewest cache lines that meet `rate` with this k, or else with the best k. The search ends
    /// at about 1,000 bits for each key.
    pub fn lines_for(keys: f64, rate: f64, k: Option<u32>) -> f64 {
        let textbook_lines = (bits_for(keys, rate) / LINE_BITS).ceil();
        let lines_with = |k| {
            let meets_rate = |extra| {
                Self::line(k).fpr_model(textbook_lines + extra as f64, Digests::ideal(keys)).rate()
                    <= rate
            };
            textbook_lines + bisect_integer((2.0 * keys) as u64, meets_rate) as f64
        };
        // The best k depends on the size, so one more round of each settles both.
        let best_k = || Self::best_k(lines_with(Self::best_k(textbook_lines, keys)), keys);
        lines_with(k.unwrap_or_else(best_k))
    }
}

/// Gives a block's likely loads, with weights in proportion to their binomial probabilities.
fn likely_loads(keys: f64, blocks: f64, surely_full: usize) -> Vec<(f64, f64)> {
    let mode = (keys / blocks).floor();
    if blocks <= 1.0 || mode > surely_full as f64 {
        return vec![(mode, 1.0)];
    }
    // This is P(load + 1) / P(load).
    let ratio = |load: f64| (keys - load) / ((load + 1.0) * (blocks - 1.0));
    let is_likely = |&(load, weight): &(f64, f64)| load >= 0.0 && weight > 1e-60;
    let up =
        |&(load, weight): &(f64, f64)| Some((load + 1.0, weight * ratio(load))).filter(is_likely);
    let down = |&(load, weight): &(f64, f64)| {
        Some((load - 1.0, weight / ratio(load - 1.0))).filter(is_likely)
    };
    let start = Some((mode, 1.0));
    std::iter::successors(start, up).chain(std::iter::successors(start, down).skip(1)).collect()
}
