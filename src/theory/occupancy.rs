//! Distinct keys thrown into equally likely buckets.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::band::Simulation;
use super::law::{Binomial, Gamma, Law, NegativeBinomial};
use super::{Band, Risk};

/// With fewer keys, chi-square is too coarse for its gamma approximation.
const FEWEST_KEYS_FOR_GAMMA: u64 = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Occupancy {
    pub keys: u64,
    pub buckets: u64,
}

/// Mean and variance of the buckets left empty by `throws`, which need not be whole.
pub(crate) fn empty_moments(throws: f64, buckets: f64) -> (f64, f64) {
    if buckets <= 1.0 || throws <= 0.0 {
        return (if throws > 0.0 { 0.0 } else { buckets }, 0.0);
    }
    let ln_empty = throws * (-1.0 / buckets).ln_1p();
    let empty = ln_empty.exp();
    let pair_excess = (throws * (-1.0 / (buckets - 1.0).powi(2)).ln_1p()).exp_m1();
    let variance = -buckets * empty * ln_empty.exp_m1()
        + buckets * (buckets - 1.0) * empty * empty * pair_excess;
    (buckets * empty, variance.max(0.0))
}

/// The share of `buckets` that `throws` hit, exact also when it is tiny.
pub(crate) fn hit_share(throws: f64, buckets: f64) -> f64 {
    if throws <= 0.0 { 0.0 } else { -(throws * (-1.0 / buckets).ln_1p()).exp_m1() }
}

/// Draws that repeat an earlier one, among equally likely values.
#[derive(Clone, Copy)]
pub(crate) struct Collisions {
    pub draws: u64,
    pub values: f64,
}

impl Collisions {
    fn are_rare(self) -> bool {
        (self.draws as f64) < 0.01 * self.values
    }

    pub fn mean(self) -> f64 {
        let draws = self.draws as f64;
        if !self.are_rare() {
            return (draws - self.values * hit_share(draws, self.values)).max(0.0);
        }
        // That difference would cancel, so it is summed: C(n, 2)/S − C(n, 3)/S² + …
        let terms = (2..10).map(f64::from).scan(-draws, |term, k| {
            *term *= -(draws - k + 1.0).max(0.0) / k / self.values;
            Some(*term)
        });
        terms.sum::<f64>().max(0.0)
    }

    /// The band of the mean over `trials`.
    pub fn band(self, trials: u64, risk: Risk) -> Band {
        let (trials, mean) = (trials as f64, self.mean());
        match self.are_rare() {
            true => NegativeBinomial { mean: mean * trials, cv2: 0.0 }.band(risk),
            false => {
                let variance = empty_moments(self.draws as f64, self.values).1;
                Band::padded(mean * trials, variance * trials, risk)
            }
        }
        .per(trials)
    }
}

impl Occupancy {
    /// The law of one bucket's load.
    pub fn load(self) -> Binomial {
        Binomial { draws: self.keys, chance: 1.0 / self.buckets as f64 }
    }

    /// Chi-square from the sum of the squared loads. Integers keep it free of cancellation.
    pub fn chi_square_of(self, squared_loads: u128) -> f64 {
        let keys = u128::from(self.keys);
        let (buckets, floor) = (u128::from(self.buckets), keys / u128::from(self.buckets));
        // Measured from the floor of the mean, so that the product below cannot overflow.
        let squares = squared_loads + buckets * floor * floor - 2 * floor * keys;
        let rest = (keys % buckets) as f64;
        (squares as f64 * buckets as f64 - rest * rest) / keys as f64
    }

    pub fn chi_square_mean(self) -> f64 {
        self.buckets as f64 - 1.0
    }

    /// The band of the mean chi-square of `trials` runs, unless it is too costly to simulate.
    pub fn chi_square_band(self, trials: u64, risk: Risk) -> Option<Band> {
        if self.keys < FEWEST_KEYS_FOR_GAMMA {
            return self.simulated_chi_square_band(trials, risk);
        }
        let (n, buckets, trials) = (self.keys as f64, self.buckets as f64, trials as f64);
        let mean = self.chi_square_mean();
        let scale = (buckets + 2.0 * n - 6.0) / n;
        let shape = trials * 2.0 * mean * (1.0 - 1.0 / n) / (scale * scale);
        let band = Gamma(shape).band(risk).map(|x| mean + scale * (x - shape) / trials);
        // Chi-square moves in steps of 2B/n.
        let half_step = buckets / n / trials;
        Some(Band { low: (band.low - half_step).max(0.0), high: band.high + half_step })
    }

    fn simulated_chi_square_band(self, trials: u64, risk: Risk) -> Option<Band> {
        let runs = Simulation::runs(risk, self.keys * trials)?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        // Buckets are numbered as they are first hit, so their number costs nothing.
        let mut loads = [0u32; FEWEST_KEYS_FOR_GAMMA as usize];
        let mut one_trial = || {
            let (mut used, mut squares) = (0, 0);
            for _ in 0..self.keys {
                let bucket = rng.random_range(0..self.buckets).min(used);
                used += u64::from(bucket == used);
                squares += 2 * loads[bucket as usize] + 1;
                loads[bucket as usize] += 1;
            }
            loads[..used as usize].fill(0);
            self.chi_square_of(squares.into())
        };
        let mut means = Simulation::default();
        for _ in 0..runs {
            means.add((0..trials).map(|_| one_trial()).sum::<f64>() / trials as f64);
        }
        Some(means.band())
    }

    /// The expected load of the fullest bucket over all `trials`.
    pub fn max_load_mean(self, trials: u64) -> f64 {
        let (load, buckets) = (self.load(), (self.buckets * trials) as f64);
        let Band { low, high } = self.max_load_band(trials, Risk(1e-10));
        let exceeded = |t: f64| -(buckets * load.tails(t).ln_below()).exp_m1();
        // A wide law is smooth, so a few hundred of its terms stand for the rest.
        let step = ((high - low) / 400.0).ceil().max(1.0);
        let middle = ((step - 1.0) / 2.0).floor();
        let steps = ((high - low) / step) as u64;
        low + (0..=steps).map(|i| step * exceeded(low + i as f64 * step + middle)).sum::<f64>()
    }

    pub fn max_load_band(self, trials: u64, risk: Risk) -> Band {
        let buckets = (self.buckets * trials) as f64;
        Band {
            low: self.load().first(|tails| buckets * tails.ln_below() >= risk.tail().ln()),
            high: self.load().first(|tails| buckets * tails.above <= risk.tail()),
        }
    }

    pub fn empty_mean(self) -> f64 {
        empty_moments(self.keys as f64, self.buckets as f64).0
    }

    /// The band of the mean number of empty buckets over `trials`.
    pub fn empty_band(self, trials: u64, risk: Risk) -> Band {
        let (mean, variance) = empty_moments(self.keys as f64, self.buckets as f64);
        let trials = trials as f64;
        Band::padded(mean * trials, variance * trials, risk).per(trials)
    }

    /// How far a hash of `width` bits raises the mean chi-square, by not dividing evenly.
    pub fn modulo_bias(self, width: u32) -> f64 {
        let range = 1u128 << width;
        let favoured = (range % u128::from(self.buckets)) as f64;
        (self.keys as f64 - 1.0) * favoured * (self.buckets as f64 - favoured)
            / (range as f64).powi(2)
    }

    /// The keys it takes to catch, nine times in ten, a hash that reaches only half the buckets.
    pub fn keys_to_catch_a_stuck_bit(self, trials: u64, risk: Risk) -> u64 {
        // That defect adds n to chi-square, and up to doubles its standard deviation.
        let sd = (2.0 * self.chi_square_mean() / trials as f64).sqrt();
        let z = risk.z();
        ((z + 2.0 * 1.28) * sd + z * z).ceil() as u64
    }

    /// Nodes visited to find a key in a chained table, given the table's chi-square.
    pub fn chain_hit_cost(self, chi_square: f64) -> f64 {
        0.5 + (chi_square + self.keys as f64) / (2.0 * self.buckets as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chi_square_follows_its_definition() {
        let loads: [u128; 4] = [7, 0, 2, 2];
        let direct: f64 = loads.iter().map(|&load| (load as f64 - 2.75).powi(2) / 2.75).sum();
        let got =
            Occupancy { keys: 11, buckets: 4 }.chi_square_of(loads.iter().map(|l| l * l).sum());
        assert!((got - direct).abs() < 1e-12, "{got} for {direct}");
    }

    #[test]
    fn a_simulated_band_matches_the_exact_law_of_two_buckets() {
        // 100 coin tosses stay within 50 ± 13 heads with probability 0.993, and ± 12 with 0.988.
        let band = Occupancy { keys: 100, buckets: 2 }.chi_square_band(1, Risk(0.02)).unwrap();
        let heads_off = (band.high * 25.0).sqrt();
        assert!((12.0..=14.0).contains(&heads_off), "{band:?}");
    }
}
