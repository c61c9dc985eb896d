//! How many requests reach the database, when some ask for ids that exist nowhere?

mod guard;
mod measure;
mod model;
mod real;
mod report;
mod requests;

use self::guard::{Guard, GuardKind};
use self::model::Model;
use self::requests::Demand;
use super::{Context, Cost, Experiment, Prepared, Report, common::key_params};
use crate::error::Result;
use crate::experiment::common::params::{CommonParams, MAX_KEYS};
use crate::experiment::common::study::{Study, Trial};
use crate::scenario::{Bounds, Case, Domain, Param, impl_choice};
use crate::theory::Alpha;

const SIZE: &str = "size of the filter";
const WITH_A_FILTER: &str = "`guard` = bloom or one-hash";
const SOME_KEYS: Domain<u64> = Domain::count(1, MAX_KEYS);

impl_choice!(GuardKind);

static CACHE_SIZE: Param<u64> = Param::optional(
    "cache_size",
    SOME_KEYS,
    "1e5",
    "The keys that the cache holds; it evicts the least recently used",
)
.by_default("a tenth of `n`");
static ABSENT: Param<f64> = Param::new(
    "absent",
    Domain::number(Bounds::Within(0.0, 1.0)),
    "0.3",
    "The share of requests for ids that do not exist",
);
static ABSENT_KEYS: Param<u64> = Param::optional(
    "absent_keys",
    SOME_KEYS,
    "1000",
    "How many such ids there are, with the same skew as the rows",
)
.by_default("unlimited: none comes twice");
static GUARD: Param<GuardKind> = Param::new(
    "guard",
    Domain::choice(),
    "none",
    "What keeps absent ids from the database: caching their absence, or a filter before the cache",
);
static P: Param<f64> = Param::new(
    "p",
    Domain::number(Bounds::Rate),
    "0.01",
    "The false-positive rate to size the filter for",
)
.one_of(SIZE)
.only(WITH_A_FILTER, has_filter);
static BITS: Param<u64> =
    Param::optional("bits", Domain::count(1, 10u64.pow(16)), "1e7", "Sizes the filter outright")
        .one_of(SIZE)
        .only(WITH_A_FILTER, has_filter);
static ZIPF: Param<f64> = Param::optional(
    "keys.zipf",
    Domain::number(Bounds::Within(0.0, 10.0)),
    "1.0",
    "A row's popularity falls as 1/rank to this power",
)
.by_default("1, or a key file's repeats or loads");
static REQUESTS: Param<u64> = Param::optional(
    "keys.requests",
    SOME_KEYS,
    "1e6",
    "Requests to measure, after those that warm the cache",
)
.by_default("`n`, or 1e5 if that is more");

fn has_filter(case: &Case) -> bool {
    matches!(case.get(&GUARD), Some(GuardKind::Bloom | GuardKind::OneHash))
}

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "cache",
    title: "Cache penetration",
    about: "Sends requests through a cache to a database, some of them for ids that exist nowhere. \
            Look for every one of those to reach the database, unless a guard stops it.",
    params: || {
        vec![
            &CACHE_SIZE.spec,
            &ABSENT.spec,
            &ABSENT_KEYS.spec,
            &GUARD.spec,
            &P.spec,
            &BITS.spec,
            &ZIPF.spec,
            &REQUESTS.spec,
            &super::traffic::LOAD_COLUMN.spec,
        ]
    },
    has_traffic: false,
    metrics: report::METRICS,
    prepare,
};

struct CacheStudy {
    common: CommonParams,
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
        case.resolve(&key_params::KIND, crate::keys::Kind::Sequential);
    }
    let mut common = CommonParams::of_n_keys(case, context)?;
    common.require_callable_hash(case, "a guard is asked for ids that the file does not hold")?;
    let capacity = case.get(&CACHE_SIZE).unwrap_or(common.full_n.div_ceil(10));
    case.resolve(&CACHE_SIZE, capacity);
    let (guard, capacity) = (Guard::of(case, &mut common)?, common.scaled(capacity));
    let demand = Demand::of(case, &common)?;
    let model = Model::new(&demand, guard.kind, capacity);
    if common.keys.file().is_none() {
        let absent = demand.absent_keys.unwrap_or(model.warm_up + demand.requests);
        key_params::require(
            case,
            &common.keys,
            common.n + if demand.absent > 0.0 { absent } else { 0 },
        )?;
    }
    let servers = real::check(context.servers)?;
    Ok(Box::new(CacheStudy { common, demand, guard, capacity, model, servers }))
}

impl Study for CacheStudy {
    type Sample = measure::Sample;

    fn common(&self) -> &CommonParams {
        &self.common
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

    fn report(&self, samples: &[Self::Sample], alpha: Alpha) -> Report {
        report::build(self, samples, alpha)
    }
}
