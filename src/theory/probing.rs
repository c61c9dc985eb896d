//! The slots that a search visits under linear probing, by Knuth's exact formulas.

use super::{Alpha, Band};

/// There must be fewer keys than slots.
#[derive(Clone, Copy)]
pub(crate) struct Probing {
    pub keys: u64,
    pub slots: u64,
}

/// The law of a table's average search.
pub(crate) struct Search {
    pub mean: f64,
    pub sd: f64,
    /// How much further than a normal law the upper tail reaches, in standard deviations per z².
    skew: f64,
}

impl Search {
    /// Of the mean over `trials` tables.
    pub fn band(&self, trials: u64, alpha: Alpha) -> Band {
        let (z, root) = (alpha.z(), (trials as f64).sqrt());
        let sd = self.sd / root;
        Band {
            low: (self.mean - z * sd).max(1.0),
            high: self.mean + sd * (z + self.skew * z * z / root),
        }
    }
}

impl Probing {
    pub fn load(self) -> f64 {
        self.keys as f64 / self.slots as f64
    }

    /// Knuth's `Q_r`, for r of 0 or 1.
    fn q(self, r: u64, keys: u64) -> f64 {
        let terms = (0..=keys).scan(1.0, |falling, i| {
            let term = *falling * (r * i + 1) as f64;
            *falling *= (keys - i) as f64 / self.slots as f64;
            (term > 1e-17).then_some(term)
        });
        terms.sum()
    }

    fn search(self, q: f64, sd: f64, kappa: f64) -> Search {
        Search {
            mean: (1.0 + q) / 2.0,
            sd,
            skew: kappa / ((1.0 - self.load()) * (self.keys as f64).sqrt()),
        }
    }

    /// For a key that is there.
    pub fn hit(self) -> Search {
        let (load, slots) = (self.load(), self.slots as f64);
        let spread = (6.0 - 6.0 * load + 4.0 * load.powi(2) - load.powi(3)) / (12.0 * slots);
        self.search(self.q(0, self.keys - 1), spread.sqrt() / (1.0 - load).powi(2), 3.0)
    }

    /// For one that is not, from any slot.
    pub fn miss(self) -> Search {
        let sd = self.load() * (1.5 / self.slots as f64).sqrt() / (1.0 - self.load()).powi(3);
        self.search(self.q(1, self.keys), sd, 5.0)
    }
}
