//! The requests, each with what the guard says of it.

use std::ops::Range;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::{ABSENT, ABSENT_KEYS, REQUESTS, ZIPF};
use crate::error::{Error, Result};
use crate::experiment::common::params::CommonParams;
use crate::filter::{BloomFilter, Filter, Marks};
use crate::keys::{BATCH, BatchBuffer, Indices, Keys, TrialSeed, Zipf};
use crate::mix::mix;
use crate::scenario::Case;
use crate::theory::popularity::Popularity;

const MIN_REQUESTS_BY_DEFAULT: u64 = 100_000;

pub(super) struct Demand {
    pub rows: u64,
    pub requests: u64,
    pub absent: f64,
    pub absent_keys: Option<u64>,
    exponent: f64,
    /// A key file's own popularity, in place of Zipf's.
    recorded: Option<WeightedIndex<f64>>,
    pub of_rows: Popularity,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    /// Rows are numbered from 0, and absent ids go on from there.
    pub id: u64,
    pub is_refused: bool,
}

impl Demand {
    pub fn of(case: &mut Case, common: &CommonParams) -> Result<Self> {
        let file = common.keys.file().filter(|file| file.has_skew && !case.has(&ZIPF));
        if file.is_some_and(|file| file.is_on_disk()) {
            return Err(Error::input(
                "to draw requests by a file's loads, its keys must fit half the memory budget",
            )
            .help("raise --memory, or set `keys.zipf`"));
        }
        let loads = file.map(|file| file.loads(0..common.n));
        let loads = loads.as_deref();
        let recorded = loads.map(WeightedIndex::new).transpose();
        let recorded =
            recorded.map_err(|_| Error::input("none of the keys in use has a load above 0"))?;
        let exponent = case.get(&ZIPF).unwrap_or(1.0);
        let at_least = (MIN_REQUESTS_BY_DEFAULT as f64 / common.scale) as u64;
        let requests = case.get(&REQUESTS).unwrap_or(common.full_n.max(at_least));
        case.resolve(&REQUESTS, requests);
        if loads.is_none() {
            case.resolve(&ZIPF, exponent);
        }
        Ok(Self {
            rows: common.n,
            requests: common.scaled(requests),
            absent: case.required(&ABSENT),
            absent_keys: case.get(&ABSENT_KEYS),
            of_rows: loads
                .map_or_else(|| Popularity::of_zipf(common.n, exponent), Popularity::of_loads),
            exponent,
            recorded,
        })
    }

    /// The law of the absent ids, if they repeat.
    pub fn absent_zipf(&self) -> Option<Zipf> {
        self.absent_keys.map(|keys| Zipf { keys, exponent: self.exponent, requests: 0 })
    }

    /// The batch of requests that starts at number `first`. It does not matter which thread draws it.
    fn draw(&self, trial_seed: TrialSeed, first: u64, requests: &mut [Request]) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(mix(trial_seed.0 ^ mix(first + 1)));
        let of_rows = Zipf { keys: self.rows, exponent: self.exponent, requests: 0 }.sampler();
        let of_absent = self.absent_zipf().map(Zipf::sampler);
        for (number, request) in (first..).zip(requests) {
            let id = match (rng.random_bool(self.absent), &self.recorded) {
                (true, _) => {
                    self.rows + of_absent.as_ref().map_or(number, |sample| sample(&mut rng))
                }
                (false, Some(recorded)) => recorded.sample(&mut rng) as u64,
                (false, None) => of_rows(&mut rng),
            };
            *request = Request { id, is_refused: false };
        }
    }
}

/// One trial's ids, and the filter that holds its rows.
pub(super) struct Ids {
    pub rows: Keys,
    count: u64,
    absent: (Keys, u64),
    pub filter: Option<BloomFilter>,
}

impl Ids {
    pub fn new(common: &CommonParams, trial_seed: TrialSeed) -> Self {
        let rows = common.keys.for_trial(trial_seed);
        Self { absent: rows.absent(common.n), rows, count: common.n, filter: None }
    }

    pub fn key(&self, id: u64) -> Vec<u8> {
        match id.checked_sub(self.count) {
            None => self.rows.key(id),
            Some(absent) => self.absent.0.key(self.absent.1 + absent),
        }
    }

    /// Those of a batch of absent ids, counted from 0, that the filter refuses.
    pub fn refused(&self, absent: Range<u64>, buffer: &mut BatchBuffer) -> Marks {
        let (mut refused, (keys, first)) = (Marks::default(), &self.absent);
        let keys = keys.read(Indices::Run(first + absent.start..first + absent.end), buffer);
        self.filter.iter().for_each(|filter| filter.query(keys, &mut refused));
        refused
    }

    /// Draws a batch of requests, and asks the filter about each.
    pub fn fill(
        &self,
        demand: &Demand,
        trial_seed: TrialSeed,
        first: u64,
        requests: &mut [Request],
        buffer: &mut BatchBuffer,
    ) {
        demand.draw(trial_seed, first, requests);
        let Some(filter) = &self.filter else { return };
        for (keys, ids, first) in
            [(&self.rows, 0..self.count, 0), (&self.absent.0, self.count..u64::MAX, self.absent.1)]
        {
            let (mut indices, mut places, mut len) = ([0; BATCH + 1], [0; BATCH + 1], 0);
            for (place, request) in requests.iter().enumerate() {
                (indices[len], places[len]) =
                    (request.id.wrapping_sub(ids.start).wrapping_add(first), place);
                len += usize::from(ids.contains(&request.id));
            }
            let mut refused = Marks::default();
            filter.query(keys.read(Indices::Listed(&indices[..len]), buffer), &mut refused);
            places[..len]
                .iter()
                .enumerate()
                .for_each(|(key, &place)| requests[place].is_refused = refused.has(key));
        }
    }
}
