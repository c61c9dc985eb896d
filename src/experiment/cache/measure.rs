//! Sends every request through the guard, the cache and the database.

use std::num::NonZeroUsize;
use std::time::Instant;

use foldhash::fast::FixedState;
use hdrhistogram::Histogram;
use lru::LruCache;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::CacheStudy;
use super::guard::GuardKind;
use super::real::Real;
use super::requests::{Ids, Request};
use crate::error::{Error, Result};
use crate::experiment::common::stream::{Stream, pieces};
use crate::experiment::common::study::Trial;
use crate::experiment::{Control, Cost};
use crate::keys::{BATCH, BatchBuffer};

/// Requests that are drawn on all threads, while those before them are served on one.
const ROUND: u64 = 64 * BATCH as u64;
const BYTES_A_CACHED_KEY: u64 = 100;
pub(super) const STOPS: u64 = 20;
/// Beyond this many, the absent ids are too rare for their luck with the filter to matter.
const MAX_ABSENT_IDS_TRIED: u64 = 1_000_000;

/// A row's value is its number.
pub(super) type Row = Option<i64>;
pub(super) type Lru = LruCache<u64, Row, FixedState>;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Counts {
    pub requests: u64,
    pub queries: u64,
    /// Requests for rows, and those of them that the cache answered.
    pub for_rows: u64,
    pub row_hits: u64,
    /// Requests for absent ids that the guard let through.
    pub absent_passed: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sample {
    /// The counts so far at each stop.
    pub stops: Vec<Counts>,
    /// Over the whole run, the warming included.
    pub wrong_answers: u64,
    /// Of a limited set of absent ids: those tried, those that pass, and the passing share of its requests.
    pub absent_ids: Option<(u64, u64, f64)>,
    pub request_ns: f64,
    pub real: Option<RealSample>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RealSample {
    #[serde(with = "crate::experiment::common::latency")]
    pub latency: Histogram<u64>,
    pub server_queries: u64,
    /// Keys that Redis dropped by itself.
    pub evictions: u64,
}

/// A cache's storage and its database. Which keys the cache holds is decided here, by one LRU list.
pub(super) trait Backend {
    /// `listed` is what the list holds for this id.
    fn cached(&mut self, id: u64, listed: Option<Row>) -> Result<Option<Row>>;
    fn query(&mut self, id: u64) -> Result<Row>;
    fn store(&mut self, id: u64, row: Row, evicted: Option<u64>) -> Result<()>;

    /// Does one request, which may be timed.
    fn serve(
        &mut self,
        _is_measured: bool,
        request: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        request(self)
    }

    fn start_measuring(&mut self) -> Result<()> {
        Ok(())
    }
}

struct InProcess {
    rows: u64,
}

impl Backend for InProcess {
    fn cached(&mut self, _: u64, listed: Option<Row>) -> Result<Option<Row>> {
        Ok(listed)
    }

    fn query(&mut self, id: u64) -> Result<Row> {
        Ok((id < self.rows).then_some(id as i64))
    }

    fn store(&mut self, _: u64, _: Row, _: Option<u64>) -> Result<()> {
        Ok(())
    }
}

impl CacheStudy {
    /// Rough nanoseconds for each row that is set up, and for each request.
    pub(super) fn work(&self) -> (u64, u64) {
        if self.servers.is_some() { (10_000, 100_000) } else { (0, 60) }
    }

    /// The measured requests at each stop.
    pub(super) fn stops(&self) -> Vec<u64> {
        let mut stops: Vec<u64> =
            (1..=STOPS).map(|stop| (stop * self.demand.requests).div_ceil(STOPS)).collect();
        stops.dedup();
        stops
    }
}

const WORK_A_GUARDED_ROW: u64 = 20;

pub(super) fn cost(study: &CacheStudy, threads: u64) -> Cost {
    let (requests, (a_row, a_request)) =
        (study.model.warm_up + study.demand.requests, study.work());
    let cacheable = if study.guard.kind == GuardKind::Negative {
        requests
    } else {
        requests.min(study.common.n)
    };
    let a_row = a_row + study.guard.filter.map_or(0, |_| WORK_A_GUARDED_ROW);
    Cost {
        memory: (study.guard.bytes() + study.guard.scratch(threads))
            .saturating_add(study.capacity.min(cacheable) * BYTES_A_CACHED_KEY),
        work: study
            .common
            .n
            .saturating_mul(a_row)
            .saturating_add(requests.saturating_mul(a_request)),
        is_timed: true,
    }
}

pub(super) fn run(study: &CacheStudy, mut trial: Trial<'_, Sample>) -> Result<Sample> {
    let (common, control) = (&study.common, trial.control);
    let mut ids = Ids::new(common, trial.trial_seed);
    let rows =
        Stream { keys: &ids.rows, hash: common.hash, control, work_per_key: WORK_A_GUARDED_ROW };
    ids.filter = study.guard.build(rows, common.n)?;
    let mut lru = Lru::unbounded_with_hasher(FixedState::default());
    lru.resize(NonZeroUsize::new(study.capacity as usize).unwrap_or(NonZeroUsize::MAX));
    let mut sample =
        Sample { absent_ids: try_absent_ids(study, &ids, control)?, ..Sample::default() };
    let Some(urls) = &study.servers else {
        serve_all(
            study,
            &ids,
            &mut lru,
            &mut InProcess { rows: common.n },
            &mut sample,
            &mut trial,
        )?;
        return Ok(sample);
    };
    let _must_tidy = control.cleanup_guard();
    control.check()?;
    let mut real = Real::new(urls, &ids, control)?;
    let served = real
        .load(study)
        .and_then(|()| serve_all(study, &ids, &mut lru, &mut real, &mut sample, &mut trial));
    let measured = served.and_then(|()| real.measurements());
    match (measured, real.tidy(&lru)) {
        (Ok(measured), None) => Ok(Sample { real: Some(measured), ..sample }),
        (Err(error), None) => Err(error),
        (Err(error), Some(left)) if error.kind() != crate::ErrorKind::Cancelled => {
            Err(error.help(left))
        }
        (_, Some(left)) => Err(Error::system(left)),
    }
}

/// A false positive comes back with its id, so the few hottest decide how many requests pass.
fn try_absent_ids(
    study: &CacheStudy,
    ids: &Ids,
    control: &Control,
) -> Result<Option<(u64, u64, f64)>> {
    let Some(zipf) = study.demand.absent_zipf().filter(|_| ids.filter.is_some()) else {
        return Ok(None);
    };
    let (tried, hottest) = (zipf.keys.min(MAX_ABSENT_IDS_TRIED), zipf.share(0));
    let (mut buffer, mut passed, mut passing, mut covered) = (BatchBuffer::default(), 0, 0.0, 0.0);
    for batch in pieces(0..tried, BATCH as u64) {
        let refused = ids.refused(batch.clone(), &mut buffer);
        for (place, id) in batch.enumerate() {
            let (share, passes) =
                (hottest * (id as f64 + 1.0).powf(-zipf.exponent), !refused.has(place));
            (passed, passing, covered) =
                (passed + u64::from(passes), passing + f64::from(passes) * share, covered + share);
        }
        control.check()?;
    }
    Ok(Some((tried, passed, passing + (1.0 - covered).max(0.0) * study.guard.rate())))
}

fn serve_all<B: Backend + Send>(
    study: &CacheStudy,
    ids: &Ids,
    lru: &mut Lru,
    backend: &mut B,
    sample: &mut Sample,
    trial: &mut Trial<'_, Sample>,
) -> Result<()> {
    let (warm_up, trial_seed, control, stops) =
        (study.model.warm_up, trial.trial_seed, trial.control, study.stops());
    let (all, start, mut counts) =
        (warm_up + study.demand.requests, Instant::now(), Counts::default());
    let draw_round = |first: u64| {
        let mut requests = vec![Request::default(); ROUND.min(all.saturating_sub(first)) as usize];
        let batches = requests.par_chunks_mut(BATCH).enumerate().with_min_len(8);
        batches.for_each_init(BatchBuffer::default, |buffer, (batch, requests)| {
            ids.fill(&study.demand, trial_seed, first + (batch * BATCH) as u64, requests, buffer);
        });
        requests
    };
    let (mut round, caches_absence) = (draw_round(0), study.guard.kind == GuardKind::Negative);
    for first in (0..all).step_by(ROUND as usize) {
        let serve_round = || {
            for (number, &request) in (first..).zip(&round) {
                if number == warm_up {
                    counts = Counts::default();
                    backend.start_measuring()?;
                }
                backend.serve(number >= warm_up, |backend| {
                    let truth = (request.id < study.common.n).then_some(request.id as i64);
                    let answer =
                        serve(request, truth.is_some(), caches_absence, lru, backend, &mut counts)?;
                    sample.wrong_answers += u64::from(answer != truth);
                    Ok(())
                })?;
                if number >= warm_up && counts.requests == stops[sample.stops.len()] {
                    sample.stops.push(counts);
                }
            }
            control.advance(round.len() as u64 * study.work().1)
        };
        // On real servers nothing else of ours runs while a request is timed.
        let (served, next) = match study.servers {
            Some(_) => ({ serve_round }(), draw_round(first + ROUND)),
            None => rayon::join(serve_round, || draw_round(first + ROUND)),
        };
        served?;
        round = next;
        trial.show(|| sample.clone());
    }
    sample.request_ns = start.elapsed().as_nanos() as f64 / all as f64;
    Ok(())
}

#[inline]
fn serve(
    request: Request,
    exists: bool,
    caches_absence: bool,
    lru: &mut Lru,
    backend: &mut impl Backend,
    counts: &mut Counts,
) -> Result<Row> {
    let id = request.id;
    counts.requests += 1;
    counts.for_rows += u64::from(exists);
    if request.is_refused {
        return Ok(None);
    }
    counts.absent_passed += u64::from(!exists);
    if let Some(row) = backend.cached(id, lru.get(&id).copied())? {
        counts.row_hits += u64::from(exists);
        return Ok(row);
    }
    counts.queries += 1;
    let row = backend.query(id)?;
    if row.is_some() || caches_absence {
        let evicted = lru.push(id, row).map(|evicted| evicted.0).filter(|&evicted| evicted != id);
        backend.store(id, row, evicted)?;
    }
    Ok(row)
}
