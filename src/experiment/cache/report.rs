//! Queries and hits against Che's approximation and the guard's rate.

use super::CacheStudy;
use super::guard::GuardKind;
use super::measure::{Counts, RealSample, Sample};
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::record::{
    Axis, BaselineRule, Cause, Figure, Finding, Harm, Mark, Metric, Point, RowBuilder, Scale, Unit,
    Verdict,
};
use crate::text;
use crate::theory::popularity::che_band;
use crate::theory::{Alpha, Band};

static QUERIES: Metric = Metric::new(
    "queries_per_request",
    Unit::Ratio,
    Harm::High,
    "Database queries over requests, once the cache is warm",
)
.plotted("Database queries for each request")
.baseline_rule(BaselineRule::Level { negligible: 0.002 });
static HIT_RATIO: Metric = Metric::new(
    "hit_ratio",
    Unit::Share,
    Harm::Low,
    "Of the requests for rows that exist, those that the cache answers",
)
.plotted("Hits among the requests for rows")
.baseline_rule(BaselineRule::Level { negligible: 0.002 });
static WRONG_ANSWERS: Metric = Metric::new(
    "wrong_answers",
    Unit::Requests,
    Harm::Both,
    "Requests that got another answer than the database's. Must be 0",
);
static FALSE_POSITIVE_RATE: Metric = Metric::new(
    "false_positive_rate",
    Unit::Rate,
    Harm::High,
    "With a filter: the distinct absent ids that it lets through",
)
.baseline_rule(BaselineRule::Level { negligible: 0.0 });
static GUARD_MEMORY: Metric =
    Metric::new("guard_memory", Unit::Bytes, Harm::High, "The guard's filter")
        .plotted("The guard's memory");
static REQUEST_TIME: Metric = Metric::new(
    "request_time",
    Unit::Ns,
    Harm::High,
    "The run's time for each request, the drawing of it included",
)
.baseline_rule(BaselineRule::Time);
static SERVER_QUERIES: Metric = Metric::new(
    "server_queries",
    Unit::Requests,
    Harm::Both,
    "On real servers: the queries by the database's own counter, which must be those sent",
);
static REDIS_EVICTIONS: Metric = Metric::new(
    "redis_evictions",
    Unit::Keys,
    Harm::High,
    "On real servers: keys that Redis had dropped by its own rules. If there are any, queries and hits are not judged",
);
static LATENCY: Metric =
    Metric::new("latency", Unit::Ns, Harm::High, "[quantile] On real servers: a request's time");

pub(super) static METRICS: &[&Metric] = &[
    &QUERIES,
    &HIT_RATIO,
    &WRONG_ANSWERS,
    &FALSE_POSITIVE_RATE,
    &GUARD_MEMORY,
    &REQUEST_TIME,
    &SERVER_QUERIES,
    &REDIS_EVICTIONS,
    &LATENCY,
];

/// Che's approximation is not good for a smaller cache.
const SMALLEST_CACHE_FOR_BAND: u64 = 10;
const QUANTILES: [(f64, f64); 6] =
    [(0.5, 2.0), (0.9, 10.0), (0.99, 100.0), (0.999, 1e3), (0.9999, 1e4), (1.0, f64::INFINITY)];

struct Results<'a> {
    study: &'a CacheStudy,
    samples: &'a [Sample],
    real: Vec<&'a RealSample>,
    trials: u64,
    alpha: Alpha,
}

pub(super) fn build(study: &CacheStudy, samples: &[Sample], alpha: Alpha) -> Report {
    let real = samples.iter().filter_map(|sample| sample.real.as_ref()).collect();
    let results = Results { study, samples, real, trials: study.common.trials_in(samples), alpha };
    let (mut report, stops) = (Report::default(), study.stops());
    report.add(results.queries(stops.len() - 1, study.demand.requests));
    report.add(results.hits(stops.len() - 1));
    let wrong = samples.iter().map(|sample| sample.wrong_answers as f64).reduce(|a, b| a + b);
    report.add(
        WRONG_ANSWERS
            .reading(wrong)
            .exactly(0.0, "an id that exists was turned away, or given another's row"),
    );
    results.add_filter(&mut report, stops.len() - 1);
    report.add(GUARD_MEMORY.size(study.guard.bytes() as f64, !samples.is_empty()));
    report.add(REQUEST_TIME.reading(mean_of(samples, |sample| sample.request_ns)));

    let point = |(stop, &requests): (usize, &u64)| {
        Point::from_row(&results.queries(stop, requests).into_row(), requests as f64)
    };
    let (x, y) = (
        Axis::new("requests", Unit::Requests, Scale::Linear),
        Axis::new("queries_per_request", Unit::Ratio, Scale::Linear),
    );
    report.figures.push(Figure::new(
        "Queries as the requests go on",
        Mark::Curve,
        x,
        y,
        stops.iter().enumerate().map(point).collect(),
    ));
    if study.servers.is_some() {
        results.add_real(&mut report, stops.len() - 1);
        report.rows.iter_mut().for_each(|row| row.reproducible = false);
    }
    let finding = results.conclude(&report);
    report.findings.push(finding);
    report
}

impl Results<'_> {
    /// A count at a stop, over all trials.
    fn total(&self, stop: usize, count: fn(&Counts) -> u64) -> Option<f64> {
        self.samples
            .iter()
            .filter_map(|sample| sample.stops.get(stop))
            .map(|counts| count(counts) as f64)
            .reduce(|a, b| a + b)
    }

    /// The share of the requests for absent ids that pass a filter: given those ids, if they have been tried.
    fn passing(&self) -> Option<f64> {
        let tried: Vec<f64> =
            self.samples.iter().filter_map(|sample| Some(sample.absent_ids?.2)).collect();
        mean_of(&tried, |&share| share)
    }

    /// The shares of these first requests that query for rows, and for absent ids.
    fn expected(&self, requests: u64) -> [f64; 2] {
        let CacheStudy { model, guard, demand, .. } = self.study;
        let [rows, cached_absent] = model.misses(0, requests);
        [
            rows,
            if guard.kind == GuardKind::Negative {
                cached_absent
            } else {
                demand.absent * self.passing().unwrap_or(guard.rate())
            },
        ]
    }

    fn judged(&self, reading: RowBuilder, band: Band) -> RowBuilder {
        let evictions: u64 = self.real.iter().map(|real| real.evictions).sum();
        let note = match (self.study.capacity, evictions) {
            (..SMALLEST_CACHE_FOR_BAND, _) => {
                return reading.note("not judged: the approximation needs a cache of 10 keys");
            }
            (_, 1..) => {
                return reading.note("not judged: Redis also evicted keys by its own rules");
            }
            _ if self.study.servers.is_some() => {
                "hashlab evicts from Redis as an LRU cache would, and Redis evicted nothing itself"
            }
            _ => "",
        };
        reading.band(band).note(note)
    }

    fn queries(&self, stop: usize, requests: u64) -> RowBuilder {
        let CacheStudy { guard, demand, common, .. } = self.study;
        let (theory, all) =
            (self.expected(requests).iter().sum::<f64>().min(1.0), requests * self.trials);
        // One filter's rate differs from the mean, unless its own ids have been tried.
        let cv = guard
            .filter
            .filter(|_| self.passing().is_none())
            .map_or(0.0, |(_, outlook)| outlook.cv);
        let of_filter = demand.absent
            * guard.rate()
            * (self.alpha.z() * cv / (self.trials as f64).sqrt()).exp_m1();
        let Band { low, high } = che_band(theory, all, self.alpha);
        let measured =
            self.total(stop, |counts| counts.queries).map(|queries| queries / all as f64);
        let reading = QUERIES.reading(measured).theory(theory);
        let reading = match guard.filter {
            Some(_) => reading.on_failure(
                Cause::PoorHash,
                format!(
                    "under {} the filter lets through more than chance allows",
                    common.hash.name
                ),
            ),
            None => reading.on_failure(
                Cause::BrokenInvariant,
                "the cache misses more than an LRU cache should",
            ),
        };
        self.judged(
            reading,
            Band { low: (low - of_filter).max(0.0), high: (high + of_filter).min(1.0) },
        )
    }

    fn hits(&self, last: usize) -> RowBuilder {
        let demand = &self.study.demand;
        let for_rows = self.total(last, |counts| counts.for_rows);
        let expected = (demand.requests * self.trials) as f64 * (1.0 - demand.absent);
        if expected < 1.0 || for_rows == Some(0.0) {
            return HIT_RATIO.reading(None).note("no request is for a row");
        }
        let theory = (1.0 - self.expected(demand.requests)[0] / (1.0 - demand.absent)).max(0.0);
        let reading = HIT_RATIO.reading(
            self.total(last, |counts| counts.row_hits).zip(for_rows).map(|(hits, all)| hits / all),
        );
        let reading = reading
            .theory(theory)
            .on_failure(Cause::BrokenInvariant, "the cache misses more than an LRU cache should");
        self.judged(reading, che_band(theory, for_rows.unwrap_or(expected) as u64, self.alpha))
    }

    fn add_filter(&self, report: &mut Report, last: usize) {
        let CacheStudy { guard, demand, common, .. } = self.study;
        let Some((_, outlook)) = guard.filter else { return };
        let tried = self
            .samples
            .iter()
            .filter_map(|sample| sample.absent_ids)
            .map(|(tried, passed, _)| (tried as f64, passed as f64));
        let unique = self
            .total(last, |counts| counts.requests - counts.for_rows)
            .zip(self.total(last, |counts| counts.absent_passed));
        let seen = tried.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).or(unique);
        let expected =
            demand.absent_keys.map_or(demand.absent * demand.requests as f64, |keys| keys as f64);
        let probes = seen.map_or(expected * self.trials as f64, |seen| seen.0);
        let reading = FALSE_POSITIVE_RATE
            .reading(seen.filter(|_| probes > 0.0).map(|(probes, passed)| passed / probes));
        report.add(if guard.kind == GuardKind::Bitmap {
            reading.exactly(0.0, "a bitmap has no false positives")
        } else {
            let each = (probes / self.trials as f64).ceil() as u64;
            let band =
                outlook.positives_band(each, self.trials, self.alpha).filter(|_| probes >= 1.0);
            let why = format!(
                "{} is poor on these keys: it gives more false positives than an ideal hash",
                common.hash.name
            );
            reading
                .theory(outlook.rate())
                .band(band.map(|band| band.per(probes)))
                .on_failure(Cause::PoorHash, why)
                .bounded_by(probes as u64)
        });
    }

    fn add_real(&self, report: &mut Report, last: usize) {
        let counted = self.real.iter().map(|real| real.server_queries as f64).reduce(|a, b| a + b);
        let reading = SERVER_QUERIES.reading(counted);
        report.add(match self.total(last, |counts| counts.queries) {
            Some(sent) => {
                reading.exactly(sent, "the database counted other queries than were sent")
            }
            None => reading,
        });
        report.add(REDIS_EVICTIONS.reading(max_of(&self.real, |real| real.evictions as f64)));
        let latency =
            self.real.iter().map(|real| real.latency.clone()).reduce(|all, one| all + one);
        let requests = (self.study.demand.requests * self.trials) as f64;
        let point = |(quantile, rarity): (f64, f64)| {
            let time = latency.as_ref().map(|latency| latency.value_at_quantile(quantile) as f64);
            Point::from_row(report.add(LATENCY.reading(time).at(quantile)), rarity.min(requests))
        };
        let (x, y) = (
            Axis::new("one request in this many", Unit::Count, Scale::Log),
            Axis::new("takes at least", Unit::Ns, Scale::Log),
        );
        let points = QUANTILES.map(point).into();
        report.figures.push(Figure::new("The tail of request times", Mark::Curve, x, y, points));
    }

    fn conclude(&self, report: &Report) -> Finding {
        let CacheStudy { demand, guard, model, capacity, .. } = self.study;
        let ([rows, absent], row) = (self.expected(demand.requests), &report.rows[0]);
        let share = text::percent(row.measured.or(row.theory).unwrap_or_default());
        let unguarded = super::Model::new(demand, GuardKind::None, *capacity)
            .misses(0, demand.requests)[0]
            + demand.absent;
        let mut sentence = format!(
            "{share} of the requests reach the database; {} are for ids that do not exist.",
            text::percent(demand.absent)
        );
        sentence += &match guard.kind {
            _ if demand.absent == 0.0 => String::new(),
            GuardKind::None => " With no guard, every one of those is a query.".into(),
            GuardKind::Negative if rows + absent > unguarded => format!(
                " Caching their absence is worse than no guard ({}): they hardly come again, and push rows out of the cache.",
                text::percent(unguarded)
            ),
            GuardKind::Negative => {
                format!(" With no guard it would be {}.", text::percent(unguarded))
            }
            kind => format!(
                " With no guard it would be {}; the {kind} guard takes {}.",
                text::percent(unguarded),
                text::bytes(guard.bytes())
            ),
        };
        let failure = report.rows.iter().find(|row| row.verdict == Verdict::Fail);
        sentence.extend(failure.map(|row| format!(" It fails: {}.", row.note)));
        let lifetime =
            if model.lifetime < 1e29 { text::number(model.lifetime.round()) } else { "∞".into() };
        let formula = format!(
            "queries = misses on rows + absent ids that pass = {} + {}; misses = Σ p·e^(−pT), with T = {lifetime} requests",
            text::number(rows),
            text::number(absent)
        );
        Finding {
            cause: failure.and_then(|row| row.cause),
            ..Finding::new(None, sentence, formula)
        }
    }
}
