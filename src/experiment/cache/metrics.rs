//! What the cache experiment reports.

use crate::record::{BaselineRule, Harm, Metric, Unit};

pub(super) static QUERIES: Metric = Metric::new(
    "queries_per_request",
    "Queries per request",
    Unit::Ratio,
    Harm::High,
    "Database queries over requests, once the cache is warm",
)
.plotted("Database queries for each request")
.baseline_rule(BaselineRule::Level { negligible: 0.002 });
pub(super) static HIT_RATIO: Metric = Metric::new(
    "hit_ratio",
    "Cache hits",
    Unit::Share,
    Harm::Low,
    "Of the requests for rows that exist, those that the cache answers",
)
.plotted("Hits among the requests for rows")
.baseline_rule(BaselineRule::Level { negligible: 0.002 });
pub(super) static WRONG_ANSWERS: Metric = Metric::new(
    "wrong_answers",
    "Wrong answers",
    Unit::Requests,
    Harm::Both,
    "Requests that got another answer than the database's. Must be 0",
);
pub(super) static FALSE_POSITIVE_RATE: Metric = Metric::new(
    "false_positive_rate",
    "False-positive rate",
    Unit::Rate,
    Harm::High,
    "With a filter: the distinct absent ids that it lets through",
)
.baseline_rule(BaselineRule::Level { negligible: 0.0 });
pub(super) static GUARD_MEMORY: Metric =
    Metric::new("guard_memory", "Guard's memory", Unit::Bytes, Harm::High, "The guard's filter")
        .plotted("The guard's memory")
        .baseline_rule(BaselineRule::Cost);
pub(super) static REQUEST_TIME: Metric = Metric::new(
    "request_time",
    "Request time",
    Unit::Ns,
    Harm::High,
    "The run's time for each request, the drawing of it included",
)
.baseline_rule(BaselineRule::Time);
pub(super) static SERVER_QUERIES: Metric = Metric::new(
    "server_queries",
    "Queries the database saw",
    Unit::Requests,
    Harm::Both,
    "On real servers: the queries by the database's own counter, which must be those sent",
);
pub(super) static REDIS_EVICTIONS: Metric = Metric::new(
    "redis_evictions",
    "Evictions from Redis",
    Unit::Keys,
    Harm::High,
    "On real servers: keys that were gone from Redis when they were asked for, as after a flush. If there are any, queries and hits are not judged",
);
pub(super) static LATENCY: Metric = Metric::new(
    "latency",
    "Time by percentile",
    Unit::Ns,
    Harm::High,
    "[quantile] On real servers: a request's time",
);

pub(super) static ALL: &[&Metric] = &[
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
