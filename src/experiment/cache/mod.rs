//! How many requests reach the database, when some ask for ids that exist nowhere?

mod guard;
mod measure;
mod model;
mod real;
mod report;
mod requests;

use strum::VariantNames;

use self::guard::{Guard, GuardKind};
use self::model::Model;
use self::requests::Demand;
use super::study::{Study, Trial};
use super::subject::{MOST_KEYS, Subject};
use super::{Context, Cost, Experiment, Prepared, Report, key_params};
use crate::error::Result;
use crate::scenario::{Bounds, Case, Kind, Param, Value};
use crate::theory::Risk;

const SIZE: &str = "size of the filter";
const WITH_A_FILTER: &str = "`guard` = bloom or one-hash";
const SOME_KEYS: Kind = Kind::Count { min: 1, max: MOST_KEYS };

static CACHE_SIZE: Param = Param::optional(
    "cache_size",
    SOME_KEYS,
    "1e5",
    "The keys that the cache holds; it evicts the least recently used",
)
.by_default("a tenth of `n`");
static ABSENT: Param = Param::new(
    "absent",
    Kind::Number(Bounds::Within(0.0, 1.0)),
    "0.3",
    "The share of requests for ids that do not exist",
);
static ABSENT_KEYS: Param = Param::optional(
    "absent_keys",
    SOME_KEYS,
    "1000",
    "How many such ids there are, with the same skew as the rows",
)
.by_default("unlimited: none comes twice");
static GUARD: Param = Param::new(
    "guard",
    Kind::Choice(|| GuardKind::VARIANTS.to_vec()),
    "none",
    "What keeps absent ids from the database: caching their absence, or a filter before the cache",
);
static P: Param = Param::new(
    "p",
    Kind::Number(Bounds::Rate),
    "0.01",
    "The false-positive rate to size the filter for",
)
.one_of(SIZE)
.only(WITH_A_FILTER, has_filter);
static BITS: Param = Param::optional(
    "bits",
    Kind::Count { min: 1, max: 10u64.pow(16) },
    "1e7",
    "Sizes the filter outright",
)
.one_of(SIZE)
.only(WITH_A_FILTER, has_filter);
static ZIPF: Param = Param::optional(
    "keys.zipf",
    Kind::Number(Bounds::Within(0.0, 10.0)),
    "1.0",
    "A row's popularity falls as 1/rank to this power",
)
.by_default("1, or a key file's repeats or loads");
static REQUESTS: Param = Param::optional(
    "keys.requests",
    SOME_KEYS,
    "1e6",
    "Requests to measure, after those that warm the cache",
)
.by_default("`n`, or 1e5 if that is more");

fn has_filter(case: &Case) -> bool {
    matches!(case.choice(&GUARD), Some(GuardKind::Bloom | GuardKind::OneHash))
}

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "cache",
    title: "Cache penetration",
    about: "Sends requests through a cache to a database, some of them for ids that exist nowhere. \
            Look for every one of those to reach the database, unless a guard stops it.",
    params: &[
        &CACHE_SIZE,
        &ABSENT,
        &ABSENT_KEYS,
        &GUARD,
        &P,
        &BITS,
        &ZIPF,
        &REQUESTS,
        &super::traffic::LOAD_COLUMN,
    ],
    has_traffic: false,
    metrics: report::METRICS,
    prepare,
};

struct CacheStudy {
    subject: Subject,
    demand: Demand,
    guard: Guard,
    capacity: u64,
    model: Model,
    /// The URLs of Redis and MySQL, if the requests go through real ones.
    servers: Option<[String; 2]>,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    // Ids that every guard can hold.
    if case.has(&key_params::KIND) && !case.is_given(&key_params::KIND) {
        case.resolve(&key_params::KIND, Value::Text("sequential".into()));
    }
    let mut subject = Subject::of_n_keys(case, context)?;
    subject.require_callable_hash(case, "a guard is asked for ids that the file does not hold")?;
    let capacity = case.count(&CACHE_SIZE).unwrap_or(subject.full_n.div_ceil(10));
    case.resolve(&CACHE_SIZE, Value::Count(capacity));
    let (guard, capacity) = (Guard::of(case, &mut subject)?, subject.scaled(capacity));
    let demand = Demand::of(case, &subject)?;
    let model = Model::new(&demand, guard.kind, capacity);
    if subject.keys.file().is_none() {
        let absent = demand.absent_keys.unwrap_or(model.warm_up + demand.requests);
        key_params::require(
            case,
            &subject.keys,
            subject.n + if demand.absent > 0.0 { absent } else { 0 },
        )?;
    }
    let servers = real::check(context.servers)?;
    Ok(Box::new(CacheStudy { subject, demand, guard, capacity, model, servers }))
}

impl Study for CacheStudy {
    type Sample = measure::Sample;

    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn is_serial(&self) -> bool {
        true
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        measure::run(self, trial)
    }

    fn report(&self, samples: &[Self::Sample], risk: Risk) -> Report {
        report::build(self, samples, risk)
    }
}
