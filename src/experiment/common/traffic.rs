//! Traffic: the requests for the keys, as opposed to the distinct keys that a hash is judged on.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::CommonParams;
use super::key_params::{REQUESTS, ZIPF};
use super::stream::{BinCounter, Stream, new_counts, split_range};
use crate::error::Result;
use crate::keys::{BATCH, Indices, TrialSeed, Zipf};
use crate::scenario::Case;
use crate::theory::Alpha;
use crate::theory::distribution::{Binomial, Distribution};

const HOT_KEYS: usize = 5;
const WORK_PER_REQUEST: u64 = 30;

pub(crate) enum Traffic {
    Zipf(Zipf),
    /// The requests come from a file's repeats, or from its load column.
    Recorded {
        total: f64,
        hottest: Vec<KeyLoad>,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct KeyLoad {
    /// The key's index among the distinct keys.
    pub key: u64,
    pub requests: f64,
}

/// Where one trial's requests went. A bin is a bucket or a server.
#[derive(Serialize, Deserialize)]
pub(crate) struct TrafficSample {
    #[serde(rename = "by_bin")]
    pub by_bin: Vec<f64>,
    #[serde(rename = "peak_to_mean")]
    pub peak_to_mean: f64,
    #[serde(rename = "busiest")]
    pub busiest: u64,
    #[serde(rename = "hot_keys")]
    pub hot_keys: Vec<HotKey>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct HotKey {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "requests")]
    pub requests: f64,
    #[serde(rename = "bin")]
    pub bin: u64,
}

impl Traffic {
    /// Returns `None` if every key has the same load.
    pub fn new(case: &mut Case, common: &CommonParams) -> Option<Self> {
        if let Some(exponent) = case.get(&ZIPF) {
            let requests = case.get(&REQUESTS).unwrap_or(common.full_n);
            case.resolve(&REQUESTS, requests);
            let requests = common.scaled(requests);
            return Some(Self::Zipf(Zipf { keys: common.n, exponent, requests }));
        }
        let file = common.keys.file().filter(|file| file.has_skew)?;
        let loads = split_range(0..common.n, 1 << 14).flat_map(|keys| file.loads(keys));
        let mut hottest = Vec::<KeyLoad>::new();
        let mut total = 0.0;
        for (key, requests) in (0..).zip(loads) {
            total += requests;
            if hottest.get(HOT_KEYS - 1).is_none_or(|coldest| requests > coldest.requests) {
                let rank = hottest.partition_point(|hotter| hotter.requests >= requests);
                hottest.insert(rank, KeyLoad { key, requests });
                hottest.truncate(HOT_KEYS);
            }
        }
        (total > 0.0).then_some(Self::Recorded { total, hottest })
    }

    pub fn into_zipf(self) -> Option<Zipf> {
        if let Self::Zipf(zipf) = self { Some(zipf) } else { None }
    }

    pub fn work(&self, common: &CommonParams) -> u64 {
        WORK_PER_REQUEST * if let Self::Zipf(zipf) = self { zipf.requests } else { common.n }
    }

    pub fn total(&self) -> f64 {
        match self {
            Self::Zipf(zipf) => zipf.requests as f64,
            Self::Recorded { total, .. } => *total,
        }
    }

    /// The fraction by which the random draw of requests alone can lift the busiest of equal bins.
    pub fn sampling_noise(&self, bins: u64, alpha: Alpha) -> f64 {
        let Self::Zipf(zipf) = self else { return 0.0 };
        let load = Binomial { draws: zipf.requests, chance: 1.0 / bins as f64 };
        load.band(alpha.bonferroni(bins)).high / load.mean() - 1.0
    }

    /// The hottest keys, hottest first, each with the requests that it expects.
    pub fn hottest(&self) -> Vec<KeyLoad> {
        match self {
            Self::Zipf(zipf) => (0..zipf.keys)
                .take(HOT_KEYS)
                .map(|key| KeyLoad { key, requests: zipf.share(key) * self.total() })
                .collect(),
            Self::Recorded { hottest, .. } => hottest.clone(),
        }
    }

    /// Sends every request to its bin.
    ///
    /// `route` turns a batch of digests into bins. It may count a batch again under other bins, as a
    /// ring does for each change of servers. `fair_shares` are those of the first bins.
    pub fn measure(
        &self,
        common: &CommonParams,
        stream: Stream<'_>,
        seed: TrialSeed,
        bins: usize,
        fair_shares: impl Iterator<Item = f64>,
        route: impl Fn(&mut [u64], Indices<'_>, BinCounter<'_>) + Sync,
    ) -> Result<TrafficSample> {
        let stream = Stream { work_per_key: WORK_PER_REQUEST, ..stream };
        let mut hottest = self.hottest();
        let mut digester = stream.digester();
        let by_bin: Vec<f64> = match self {
            Self::Zipf(zipf) => {
                let totals = new_counts(bins as u64);
                let hot_totals = new_counts(HOT_KEYS as u64);
                stream.count_bins(0..zipf.requests, &totals, |digester, batch, count| {
                    let keys = &mut [0; BATCH][..(batch.end - batch.start) as usize];
                    zipf.draw(seed, batch.start, keys);
                    count_hottest(keys, &hot_totals);
                    route(digester.digests(Indices::Listed(keys)), Indices::Listed(keys), count);
                })?;
                for (hot, total) in hottest.iter_mut().zip(hot_totals) {
                    hot.requests = total.into_inner() as f64;
                }
                totals.into_iter().map(|total| total.into_inner() as f64).collect()
            }
            Self::Recorded { .. } => {
                // This runs on one thread, because floats added in another order give another sum.
                let mut totals = vec![0.0; bins];
                for batch in split_range(0..common.n, BATCH as u64) {
                    let file = common.keys.file();
                    let loads = file.map(|file| file.loads(batch.clone())).unwrap_or_default();
                    let keys = Indices::Range(batch);
                    route(digester.digests(keys.clone()), keys.clone(), &mut |bins| {
                        for (&bin, load) in bins.iter().zip(&loads) {
                            totals[bin as usize] += load;
                        }
                    });
                    stream.control.advance(keys.len() as u64 * WORK_PER_REQUEST)?;
                }
                totals
            }
        };

        let locate = |KeyLoad { key, requests }| {
            let keys = Indices::Listed(&[key]);
            let mut bin = None;
            route(digester.digests(keys.clone()), keys, &mut |bins| bin = bin.or(Some(bins[0])));
            let name = common.format_key(&stream.keys.key(key));
            HotKey { name, requests, bin: bin.unwrap_or_default() }
        };
        let hot_keys = hottest.into_iter().map(locate).collect();
        let over_fair =
            by_bin.iter().zip(fair_shares).map(|(requests, fair)| requests / (fair * self.total()));
        let (busiest, peak_to_mean) =
            (0..).zip(over_fair).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        Ok(TrafficSample { by_bin, peak_to_mean, busiest, hot_keys })
    }
}

/// Counts the requests for the hottest keys, which under Zipf skew are the first.
fn count_hottest(keys: &[u64], totals: &[AtomicU64]) {
    // The extra counter takes all other keys, which saves a branch.
    let mut counts = [0; HOT_KEYS + 1];
    for &key in keys {
        counts[key.min(HOT_KEYS as u64) as usize] += 1;
    }
    for (total, count) in totals.iter().zip(counts) {
        total.fetch_add(count, Relaxed);
    }
}
