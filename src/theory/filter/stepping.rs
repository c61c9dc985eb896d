//! What double hashing adds to the rate. It is about 1/m, so it matters only in a small filter.
//!
//! A probe's positions `h1 + i·h2` can fall into a short cycle, or run along those of a member
//! whose step is the same or a simple ratio of its own. Either way it needs fewer than k lucky bits.

use super::outlook::{BitsSet, Excess};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stepping {
    /// Each position is drawn afresh.
    None,
    /// `(h1 + i·h2) mod m`.
    Plain,
    /// The same, summed in a word that wraps before it is taken mod m, which breaks most cycles.
    Wrapping,
    /// LevelDB's: wrapping, with h1 rotated by 17 bits for h2. That ties the positions together.
    Rotated,
    /// With a cubic term, which leaves only the members that have the very same h1 and h2.
    Enhanced,
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// For each length below k that a cycle can have: that length, and the chance of it.
fn cycles(modulus: f64, k: u32) -> impl Iterator<Item = (u32, f64)> {
    let steps = |length: u32| (1..=length).filter(|&step| gcd(step, length) == 1).count() as f64;
    let lengths = (1..k).filter(move |&length| modulus % f64::from(length) == 0.0);
    lengths.map(move |length| (length, steps(length) / modulus))
}

fn plain_excess(modulus: f64, k: u32, keys: f64, fill: f64) -> f64 {
    let gain = |needed: u32| fill.powi(needed as i32) - fill.powi(k as i32);
    let of_cycles: f64 = cycles(modulus, k).map(|(length, chance)| chance * gain(length)).sum();
    // Random positions repeat now and then too, and the plain rate counts that already.
    let repeats = f64::from(k * (k - 1) / 2) / modulus * gain(k - 1);

    let mut of_overlaps = 0.0;
    for (a, b) in [(1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 3), (3, 2)] {
        let mut shared = vec![0; ((a + b) * k) as usize];
        for (i, j) in (0..k).flat_map(|i| (0..k).map(move |j| (i, j))) {
            shared[(a * i + b * j) as usize] += 1;
        }
        // Two positions are shared as often by chance. Each overlap can run in either direction.
        of_overlaps += 2.0
            * shared.iter().filter(|&&count| count > 2).map(|count| gain(k - count)).sum::<f64>();
    }
    (of_cycles - repeats + of_overlaps * keys / (modulus * modulus)).max(0.0)
}

impl Stepping {
    fn is_plain(self, modulus: f64) -> bool {
        // A word's wrapping changes nothing mod a power of two.
        self == Self::Plain || (modulus as u64).is_power_of_two()
    }

    /// `fill` is the chance that a position is set.
    pub(super) fn excess(self, modulus: f64, k: u32, keys: f64, fill: f64) -> Excess {
        let room = 1.0 - fill.powi(k as i32);
        let (unit, [least, likely, most]) = match self {
            _ if k < 3 => return Excess::default(),
            Self::None => return Excess::default(),
            Self::Enhanced => (keys / (modulus * modulus) * room, [0.0, 1.0, 3.0]),
            _ if self.is_plain(modulus) => (plain_excess(modulus, k, keys, fill), [0.5, 1.0, 1.25]),
            _ => (plain_excess(modulus, k, keys, fill), [0.0, 0.25, 1.0]),
        };
        let excess = |factor: f64| (unit * factor).min(room);
        Excess { least: excess(least), likely: excess(likely), most: excess(most) }
    }

    /// A key that falls into a cycle, or along another, sets fewer bits than chance would.
    pub(super) fn bits_set(
        self,
        set: BitsSet,
        modulus: f64,
        k: u32,
        keys: f64,
        fill: f64,
    ) -> BitsSet {
        if self == Self::None || k < 3 {
            return set;
        }
        let lost =
            cycles(modulus, k).map(|(length, chance)| chance * f64::from(k - length).powi(2));
        let overlaps = keys / (modulus * modulus) * f64::from(k).powi(3);
        let variance = keys * (lost.sum::<f64>() + overlaps) * (1.0 - fill).powi(2);
        BitsSet { variance: set.variance + variance, ..set }
    }
}
