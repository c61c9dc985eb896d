//! Skewed request streams.

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::Distribution;

use super::TrialSeed;
use crate::mix::mix;

/// Requests for keys whose popularity falls as `1/rank^exponent`. Key 0 is the most popular.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Zipf {
    pub keys: u64,
    pub exponent: f64,
    pub requests: u64,
}

impl Zipf {
    /// Draws the keys for the batch of requests that starts at number `first`.
    ///
    /// Each batch has its own seed, so it does not matter which thread draws it.
    pub fn draw(self, trial_seed: TrialSeed, first: u64, keys: &mut [u64]) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(mix(trial_seed.0 ^ mix(first + 1)));
        let sample = self.sampler();
        keys.fill_with(|| sample(&mut rng));
    }

    pub fn sampler(self) -> impl Fn(&mut Xoshiro256PlusPlus) -> u64 {
        let distribution = rand_distr::Zipf::new(self.keys as f64, self.exponent)
            .expect("the parameters' ranges admit only what Zipf does");
        move |rng| (distribution.sample(rng) as u64).clamp(1, self.keys) - 1
    }

    /// The share of requests that key number `index` expects.
    pub fn share(self, index: u64) -> f64 {
        (index as f64 + 1.0).powf(-self.exponent) / self.harmonic()
    }

    /// `Σ 1/rank^exponent`: the first terms one by one, and the smooth rest as an integral.
    fn harmonic(self) -> f64 {
        let summed = self.keys.min(1000);
        let head: f64 = (1..=summed).map(|rank| (rank as f64).powf(-self.exponent)).sum();
        let from = summed as f64 + 0.5;
        let power = 1.0 - self.exponent;
        let span = ((self.keys as f64 + 0.5) / from).ln();
        head + if power == 0.0 { span } else { from.powf(power) * (power * span).exp_m1() / power }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_match_a_plain_sum_and_the_draws() {
        for exponent in [0.0, 0.8, 1.0, 1.5] {
            let zipf = Zipf { keys: 50_000, exponent, requests: 0 };
            let sum: f64 = (1..=50_000).map(|rank| f64::from(rank).powf(-exponent)).sum();
            assert!((zipf.share(0) * sum - 1.0).abs() < 1e-6, "exponent {exponent}");

            let mut keys = vec![0; 100_000];
            zipf.draw(TrialSeed(0), 0, &mut keys);
            let seen = keys.iter().filter(|&&key| key == 0).count();
            let expected = 1e5 / sum;
            assert!((seen as f64 - expected).abs() < 5.0 * expected.sqrt(), "exponent {exponent}");
        }
    }
}
