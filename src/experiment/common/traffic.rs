//! Skew: requests for the keys, as opposed to the distinct keys that a hash is judged on.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::Report;
use super::key_params::{COLUMN_NEEDED, has_columns};
use super::params::{CommonParams, MAX_KEYS};
use super::report::mean_of;
use super::stream::{Counter, Stream, new_tally, pieces};
use crate::error::Result;
use crate::keys::{BATCH, Indices, TrialSeed, Zipf};
use crate::record::{Cause, Finding, Harm, Metric, Unit};
use crate::record::{Note, Statistic};
use crate::scenario::{Bounds, Case, Domain, Param, ParamSpec};
use crate::text;
use crate::theory::Alpha;
use crate::theory::distribution::{Binomial, Distribution};

const SKEW: &str = "source of skew";
const HOT_KEYS: usize = 5;
const WORK_PER_REQUEST: u64 = 30;

pub(crate) static ZIPF: Param<f64> = Param::optional(
    "keys.zipf",
    Domain::number(Bounds::Within(0.0, 10.0)),
    "1.0",
    "Draws requests whose popularity falls as 1/rank to this power; the first key is the hottest",
)
.one_of(SKEW);
static REQUESTS: Param<u64> = Param::optional(
    "keys.requests",
    Domain::count(1, MAX_KEYS),
    "1e7",
    "How many requests to draw",
)
.by_default("`n`")
.only("`keys.zipf`", |case| case.has(&ZIPF));
pub(crate) static LOAD_COLUMN: Param<String> = Param::optional(
    "keys.load_column",
    Domain::TEXT,
    "hits",
    "The CSV column that holds each key's requests",
)
.one_of(SKEW)
.only(COLUMN_NEEDED, has_columns);

pub(crate) static PARAMS: &[&ParamSpec] = &[&ZIPF.spec, &REQUESTS.spec, &LOAD_COLUMN.spec];

pub(crate) static REQUEST_PEAK_TO_MEAN: Metric = Metric::new(
    "request_peak_to_mean",
    Unit::Ratio,
    Harm::High,
    "Under skew: the most requests in one place, over its fair share. `theory` is the floor that the hottest key sets. Not judged",
)
.plotted("Busiest by requests, over its fair share");
pub(crate) static HOT_KEY: Metric = Metric::new(
    "hot_key",
    Unit::Requests,
    Harm::Neither,
    "[key] Under skew: the requests for the five hottest keys",
);

pub(crate) enum Traffic {
    Zipf(Zipf),
    /// A file's repeats or load column.
    Recorded {
        total: f64,
        hottest: Vec<(u64, f64)>,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TrafficSample {
    pub by_bin: Vec<f64>,
    pub peak_to_mean: f64,
    pub busiest: u64,
    hot_keys: Vec<HotKey>,
}

#[derive(Serialize, Deserialize)]
struct HotKey {
    name: String,
    requests: f64,
    bin: u64,
}

impl Traffic {
    pub fn of(case: &mut Case, common: &CommonParams) -> Option<Self> {
        if let Some(exponent) = case.get(&ZIPF) {
            let requests = case.get(&REQUESTS).unwrap_or(common.full_n);
            case.resolve(&REQUESTS, requests);
            return Some(Self::Zipf(Zipf {
                keys: common.n,
                exponent,
                requests: common.scaled(requests),
            }));
        }
        let file = common.keys.file().filter(|file| file.has_skew)?;
        let (mut hottest, mut total) = (Vec::<(u64, f64)>::new(), 0.0);
        for (key, load) in (0..).zip(pieces(0..common.n, 1 << 14).flat_map(|keys| file.loads(keys)))
        {
            total += load;
            if hottest.get(HOT_KEYS - 1).is_none_or(|coldest| load > coldest.1) {
                hottest.insert(hottest.partition_point(|hotter| hotter.1 >= load), (key, load));
                hottest.truncate(HOT_KEYS);
            }
        }
        (total > 0.0).then_some(Self::Recorded { total, hottest })
    }

    pub(crate) fn into_zipf(self) -> Option<Zipf> {
        if let Self::Zipf(zipf) = self { Some(zipf) } else { None }
    }

    pub(crate) fn work(&self, common: &CommonParams) -> u64 {
        WORK_PER_REQUEST * if let Self::Zipf(zipf) = self { zipf.requests } else { common.n }
    }

    pub(crate) fn total(&self) -> f64 {
        match self {
            Self::Zipf(zipf) => zipf.requests as f64,
            Self::Recorded { total, .. } => *total,
        }
    }

    /// How far the luck of drawing requests can lift the busiest of equal bins, over its fair share.
    pub(crate) fn noise(&self, bins: u64, alpha: Alpha) -> f64 {
        let Self::Zipf(zipf) = self else { return 0.0 };
        let load = Binomial { draws: zipf.requests, chance: 1.0 / bins as f64 };
        load.band(alpha.bonferroni(bins)).high / load.mean() - 1.0
    }

    /// The hottest keys' numbers, and the requests that each expects.
    fn hottest(&self) -> Vec<(u64, f64)> {
        match self {
            Self::Zipf(zipf) => (0..zipf.keys)
                .take(HOT_KEYS)
                .map(|key| (key, zipf.share(key) * self.total()))
                .collect(),
            Self::Recorded { hottest, .. } => hottest.clone(),
        }
    }

    /// Sends every request to its bin. `place` turns a batch of digests into bins, once or more.
    ///
    /// `fair_shares` are those of the bins that it gives first, among all `bins`.
    pub(crate) fn measure(
        &self,
        common: &CommonParams,
        stream: Stream<'_>,
        trial_seed: TrialSeed,
        (bins, fair_shares): (usize, impl Iterator<Item = f64>),
        place: impl Fn(&mut [u64], Indices<'_>, Counter<'_>) + Sync,
    ) -> Result<TrafficSample> {
        let stream = Stream { work_per_key: WORK_PER_REQUEST, ..stream };
        let (mut hottest, mut digester) = (self.hottest(), stream.digester());
        let by_bin: Vec<f64> = match self {
            Self::Zipf(zipf) => {
                let (totals, hot) = (new_tally(bins as u64), new_tally(HOT_KEYS as u64));
                stream.tally(0..zipf.requests, &totals, |digester, batch, count| {
                    let keys = &mut [0; BATCH][..(batch.end - batch.start) as usize];
                    zipf.draw(trial_seed, batch.start, keys);
                    count_hottest(keys, &hot);
                    place(digester.digests(Indices::Listed(keys)), Indices::Listed(keys), count);
                })?;
                hottest
                    .iter_mut()
                    .zip(hot)
                    .for_each(|(key, count)| key.1 = count.into_inner() as f64);
                totals.into_iter().map(|total| total.into_inner() as f64).collect()
            }
            Self::Recorded { .. } => {
                // On one thread: floats that are added in another order give another sum.
                let mut totals = vec![0.0; bins];
                for batch in pieces(0..common.n, BATCH as u64) {
                    let loads = &common
                        .keys
                        .file()
                        .map(|file| file.loads(batch.clone()))
                        .unwrap_or_default();
                    let keys = Indices::Run(batch);
                    place(digester.digests(keys.clone()), keys.clone(), &mut |bins| {
                        bins.iter()
                            .zip(loads)
                            .for_each(|(&bin, load)| totals[bin as usize] += load);
                    });
                    stream.control.advance(keys.len() as u64 * WORK_PER_REQUEST)?;
                }
                totals
            }
        };
        let hot_key = |(key, requests): (u64, f64)| {
            let (keys, mut bin) = (Indices::Listed(&[key]), None);
            place(digester.digests(keys.clone()), keys, &mut |bins| _ = bin.get_or_insert(bins[0]));
            let name = common.shown(&stream.keys.key(key));
            HotKey { name, requests, bin: bin.unwrap_or_default() }
        };
        let over_fair =
            by_bin.iter().zip(fair_shares).map(|(requests, fair)| requests / (fair * self.total()));
        let (busiest, peak_to_mean) =
            (0..).zip(over_fair).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        Ok(TrafficSample {
            by_bin,
            peak_to_mean,
            busiest,
            hot_keys: hottest.into_iter().map(hot_key).collect(),
        })
    }

    /// Adds the rows and the finding on skew. `bin` is the word for one, and `name` names each.
    pub(crate) fn report(
        &self,
        report: &mut Report,
        common: &CommonParams,
        samples: &[&TrafficSample],
        largest_fair_share: f64,
        (bin, name): (&str, &dyn Fn(u64) -> String),
    ) {
        let expected = self.hottest();
        let top_share = expected[0].1 / self.total();
        let floor = (top_share / largest_fair_share).max(1.0);
        let peak = mean_of(samples, |sample| sample.peak_to_mean);
        let reading = REQUEST_PEAK_TO_MEAN.reading(peak).theory(floor);
        report.add(reading.note(Note::Trials(Statistic::Mean, samples.len() as u64)));

        let keys = common.keys.for_trial(TrialSeed::new(common.seed, 0));
        let mut examples = Vec::new();
        for (rank, &(key, requests)) in expected.iter().enumerate() {
            let seen = samples.first().map(|sample| &sample.hot_keys[rank]);
            let reading = HOT_KEY
                .reading(seen.map(|hot| hot.requests))
                .labelled(common.shown(&keys.key(key)));
            let reading = reading.theory(matches!(self, Self::Zipf(_)).then_some(requests));
            report.add(reading.note(
                seen.map_or(String::new(), |hot| format!("goes to {bin} {}", name(hot.bin))),
            ));
            examples.extend(seen.map(|hot| {
                format!(
                    "{}: {} of requests, {bin} {}",
                    hot.name,
                    text::percent(hot.requests / self.total()),
                    name(hot.bin)
                )
            }));
        }

        let times = |ratio| format!("{}×", text::significant(ratio, 3));
        let busiest = peak.map_or(String::new(), |peak| {
            format!("By requests, the busiest {bin} takes {} its fair share. ", times(peak))
        });
        let limit = if floor > 1.0 {
            format!(", so no hash or scheme can do better than {}", times(floor))
        } else {
            String::new()
        };
        let sentence = format!(
            "{busiest}The hottest key draws {} of all requests{limit}.",
            text::percent(top_share)
        );
        let formula = format!(
            "floor = max(1, hottest key's share / fair share) = max(1, {} / {}) = {}",
            text::number(top_share),
            text::number(largest_fair_share),
            text::number(floor)
        );
        let cause = (floor > 1.0).then_some(Cause::SkewedKeys);
        report.findings.push(Finding { examples, ..Finding::new(cause, sentence, formula) });
    }
}

fn count_hottest(keys: &[u64], totals: &[AtomicU64]) {
    let mut counts = [0; HOT_KEYS + 1];
    keys.iter().for_each(|&key| counts[key.min(HOT_KEYS as u64) as usize] += 1);
    totals.iter().zip(counts).for_each(|(total, count)| _ = total.fetch_add(count, Relaxed));
}
