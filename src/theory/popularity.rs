//! Requests that are drawn independently, for keys of unequal popularity.

use std::collections::BTreeMap;

use super::distribution::first_real;
use super::{Alpha, Band};

/// Keys whose shares differ by less than this factor count as one class.
const CLASS_WIDTH: f64 = 1.002;

/// Keys that are about equally popular.
#[derive(Clone, Copy)]
struct Class {
    keys: f64,
    /// Of all requests, for each key.
    share: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Popularity(Vec<Class>);

impl Popularity {
    pub fn of_zipf(keys: u64, exponent: f64) -> Self {
        let next = |&first: &u64| Some((first + 1).max((first as f64 * CLASS_WIDTH) as u64));
        let firsts = std::iter::successors(Some(1), next).take_while(|&first| first <= keys);
        let class = |first: u64| {
            let last = keys.min(next(&first).unwrap_or(first) - 1);
            Class {
                keys: (last - first + 1) as f64,
                share: ((first + last) as f64 / 2.0).powf(-exponent),
            }
        };
        Self(firsts.map(class).collect()).with_total(1.0)
    }

    pub fn of_loads(loads: &[f64]) -> Self {
        let mut classes = BTreeMap::<i64, (f64, f64)>::new();
        for &load in loads.iter().filter(|&&load| load > 0.0) {
            let (keys, sum) = classes.entry(load.log(CLASS_WIDTH).floor() as i64).or_default();
            (*keys, *sum) = (*keys + 1.0, *sum + load);
        }
        Self(classes.into_values().map(|(keys, sum)| Class { keys, share: sum / keys }).collect())
            .with_total(1.0)
    }

    fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.0.iter().map(|class| class.keys * term(class.share)).sum()
    }

    /// The same keys, drawing this part of all requests together.
    pub fn with_total(&self, total: f64) -> Self {
        let factor = total / self.sum(|share| share);
        Self(self.0.iter().map(|&class| Class { share: class.share * factor, ..class }).collect())
    }

    pub fn and(&self, others: &Self) -> Self {
        Self([&self.0[..], &others.0].concat())
    }

    /// The distinct keys among these requests. The band leaves out that the keys' chances pull against each other.
    pub fn distinct(&self, requests: u64, alpha: Alpha) -> (f64, Band) {
        let seen = |share: f64| -(requests as f64 * (-share.min(1.0)).ln_1p()).exp_m1();
        let mean = self.sum(seen);
        (mean, Band::padded(mean, self.sum(|share| seen(share) * (1.0 - seen(share))), alpha))
    }

    /// Che's approximation: the requests for which an LRU cache keeps a key that nobody asks for.
    ///
    /// `one_offs` is the share of requests that put in a key which never comes again.
    pub fn lifetime(&self, capacity: u64, one_offs: f64) -> f64 {
        first_real(1e30, |time| {
            self.sum(|share| -(-share * time).exp_m1()) + one_offs * time >= capacity as f64
        })
    }

    /// The share of all requests that miss on these keys, from request `from` to `to` of a cache that starts empty.
    pub fn misses(&self, lifetime: f64, from: u64, to: u64) -> f64 {
        let (from, to) = (from as f64, to as f64);
        let warm = lifetime.clamp(from, to);
        let missed = |share: f64| {
            -(-share * from).exp() * (-share * (warm - from)).exp_m1()
                + share * (-share * lifetime).exp() * (to - warm)
        };
        self.sum(missed) / (to - from)
    }
}

/// The band of a share of `requests` that Che's approximation puts at `mean`.
pub(crate) fn che_band(mean: f64, requests: u64, alpha: Alpha) -> Band {
    /// The approximation's own error, from a capacity of 10, is well under this.
    const MODEL_ERROR: f64 = 0.002;
    let chance = Band::padded(0.0, 1.3 * 1.3 * mean * (1.0 - mean) * requests as f64, alpha);
    let reach = chance.high / requests as f64 + MODEL_ERROR;
    Band { low: (mean - reach).max(0.0), high: (mean + reach).min(1.0) }
}
