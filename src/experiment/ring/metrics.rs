//! What the ring experiment reports.

use crate::experiment::common::observed::LARGEST_DEVIATION;
use crate::experiment::common::traffic_rows::{HOT_KEY, REQUEST_PEAK_TO_MEAN};
use crate::record::{BaselineRule, Harm, Metric, Unit};

pub(super) static PEAK_TO_MEAN: Metric = Metric::new(
    "peak_to_mean",
    "Peak share",
    Unit::Ratio,
    Harm::High,
    "The largest share over its fair share by weight. Mean of trials, in one ring's band",
)
.plotted("Busiest server, over its fair share")
.baseline_rule(BaselineRule::Level { negligible: 0.0 });
pub(super) static WORST_PEAK_TO_MEAN: Metric = Metric::new(
    "worst_peak_to_mean",
    "Peak in the worst trial",
    Unit::Ratio,
    Harm::High,
    "With several rings: the same for the worst of them",
);
pub(super) static MIN_TO_MEAN: Metric = Metric::new(
    "min_to_mean",
    "Lowest share",
    Unit::Ratio,
    Harm::Low,
    "The smallest share over its fair share. Mean of trials",
);
pub(super) static CV: Metric = Metric::new("cv", "Spread of shares",
    Unit::Ratio,
    Harm::High,
    "Standard deviation over mean, of shares over weights. Root mean square of trials. Judged for equal servers from 100 points each",
)
.plotted("Spread of shares (CV)").baseline_rule(BaselineRule::Level { negligible: 0.02 });
pub(super) static IMBALANCE: Metric = Metric::new(
    "imbalance",
    "Unevenness over chance",
    Unit::Ratio,
    Harm::High,
    "How far a ring's arcs stray, or else the loads, scaled so that chance averages 1. Judged at any points and weights. Mean of trials",
);
pub(super) static SHARE: Metric = Metric::new(
    "share",
    "Share of digests",
    Unit::Share,
    Harm::Both,
    "[server] Its part of all digests: exact where there are arcs or slots, and from routed keys otherwise. First trial",
);
pub(super) static LOAD: Metric = Metric::new(
    "load",
    "Keys held",
    Unit::Keys,
    Harm::Both,
    "[server] Distinct keys routed to it, copies included, or its `observed` count, against its exact share. First trial",
);
pub(super) static CHI_SQUARE: Metric = Metric::new(
    "chi_square",
    "Unevenness",
    Unit::Count,
    Harm::High,
    "With `observed`: Pearson's statistic of the counts against the servers' exact shares",
);
pub(super) static LOAD_PEAK_TO_MEAN: Metric = Metric::new(
    "load_peak_to_mean",
    "Peak by keys",
    Unit::Ratio,
    Harm::High,
    "`peak_to_mean` by routed keys. Judged from 100 keys a server",
);
pub(super) static MOVED_ON_ADD: Metric = Metric::new(
    "moved_on_add",
    "Moved by a join",
    Unit::Share,
    Harm::High,
    "The keys that change server when servers join. Mean of trials",
)
.plotted("Keys moved when a server joins")
.baseline_rule(BaselineRule::Cost);
pub(super) static MOVED_ON_REMOVE: Metric = Metric::new(
    "moved_on_remove",
    "Moved by a loss",
    Unit::Share,
    Harm::High,
    "The keys that change server when servers leave. Mean of trials",
)
.plotted("Keys moved when a server leaves")
.baseline_rule(BaselineRule::Cost);
pub(super) static MOVED_NEEDLESSLY: Metric = Metric::new("moved_needlessly", "Moved needlessly",
    Unit::Share,
    Harm::High,
    "The keys that move between servers that both stay, in the worse of the two changes. Must be 0 under a scheme that promises it",
).baseline_rule(BaselineRule::LevelOf { param: "scheme", negligible: 0.01 });
pub(super) static REQUESTS: Metric = Metric::new(
    "requests",
    "Requests",
    Unit::Requests,
    Harm::Neither,
    "[server] Under skew: the requests that it gets, beside its fair share. First trial",
);
pub(super) static LEAST_MOVED_ON_ADD: Metric = Metric::new(
    "least_moved_on_add",
    "Least that a join moves",
    Unit::Share,
    Harm::Neither,
    "The keys that the newcomers take, which any scheme must move",
);
pub(super) static LEAST_MOVED_ON_REMOVE: Metric = Metric::new(
    "least_moved_on_remove",
    "Least that a loss moves",
    Unit::Share,
    Harm::Neither,
    "The keys that the leavers held, which any scheme must move",
);
pub(super) static REQUESTS_AFTER_REMOVE: Metric = Metric::new(
    "requests_after_remove",
    "Requests after a loss",
    Unit::Requests,
    Harm::Neither,
    "[server] Its requests after the removal, beside its fair share. Without skew, each key counts as one. First trial",
);
pub(super) static PEAK_TO_MEAN_AFTER_REMOVE: Metric = Metric::new(
    "peak_to_mean_after_remove",
    "Peak after a loss",
    Unit::Ratio,
    Harm::High,
    "The most of those requests over a fair share; with `each`, for the worst server to lose. Mean of trials. Not judged",
);
pub(super) static PEAK_WITHOUT: Metric = Metric::new(
    "peak_without",
    "Peak without a server",
    Unit::Ratio,
    Harm::High,
    "[server] With `each`: the same if this server is lost. First trial",
);
pub(super) static LOST_POINTS: Metric = Metric::new(
    "lost_points",
    "Points lost",
    Unit::Count,
    Harm::High,
    "Points that fall on another's position. Mean of trials",
);
pub(super) static COLLIDING_LABELS: Metric = Metric::new(
    "colliding_labels",
    "Repeated labels",
    Unit::Count,
    Harm::High,
    "Those among them whose label is the same text as another's. Must be 0",
);
pub(super) static LOOKUP_TIME: Metric = Metric::new(
    "lookup_time",
    "Lookup time",
    Unit::Ns,
    Harm::High,
    "To hash and route a key, in batches, in hashlab's own implementation",
)
.plotted("Time for a lookup")
.baseline_rule(BaselineRule::Time);
pub(super) static MEMORY: Metric = Metric::new(
    "memory",
    "Memory",
    Unit::Bytes,
    Harm::High,
    "The lookup structure, as hashlab builds it: 20.5 bytes a point with its index, or 4 a slot",
)
.plotted("Memory of the lookup structure")
.baseline_rule(BaselineRule::Cost);

pub(super) static KEYS_MOVED: Metric = Metric::new("keys_moved", "Keys moved", Unit::Share, Harm::High, "With `[after]`, or since a baseline: the distinct keys whose first copy changes server. Mean of trials").plotted("Keys that the change moves");
pub(super) static REQUESTS_MOVED: Metric = Metric::new(
    "requests_moved",
    "Requests moved",
    Unit::Share,
    Harm::High,
    "The requests for those keys. Without skew, each key counts as one",
);
pub(super) static LEAST_KEYS_MOVED: Metric = Metric::new(
    "least_keys_moved",
    "Least that must move",
    Unit::Share,
    Harm::Neither,
    "The keys that any scheme must move to reach the new shares. `theory` is that for fair shares",
);
pub(super) static MOVED_BETWEEN_STAYERS: Metric = Metric::new(
    "moved_between_stayers",
    "Moved between stayers",
    Unit::Share,
    Harm::High,
    "The keys that move between two servers that are in both lists",
);
pub(super) static FLOW: Metric = Metric::new(
    "flow",
    "Flow",
    Unit::Share,
    Harm::Neither,
    "[from -> to] The keys on each of the 50 largest paths, among at most 1,000 servers. First trial",
);
pub(super) static SHARE_AFTER: Metric = Metric::new(
    "share_after",
    "Share afterwards",
    Unit::Share,
    Harm::Neither,
    "[server] Its part of the requests after the change, or without skew of the keys, beside its fair share. First trial",
);
pub(super) static PEAK_AFTER: Metric = Metric::new(
    "peak_after",
    "Peak afterwards",
    Unit::Ratio,
    Harm::High,
    "The largest of those shares over its fair share. Mean of trials",
)
.plotted("Busiest after the change, over its fair share");
pub(super) static PEAK_BY_OLD_WEIGHTS: Metric = Metric::new(
    "peak_after_by_old_weights",
    "Peak by the old weights",
    Unit::Ratio,
    Harm::High,
    "If only weights change: the same, with fair shares as they were, which is the `peak` of `plan rebalance`",
);

pub(super) static ALL: &[&Metric] = &[
    &PEAK_TO_MEAN,
    &WORST_PEAK_TO_MEAN,
    &MIN_TO_MEAN,
    &CV,
    &IMBALANCE,
    &SHARE,
    &LOAD,
    &LOAD_PEAK_TO_MEAN,
    &COLLIDING_LABELS,
    &LOST_POINTS,
    &REQUESTS,
    &REQUEST_PEAK_TO_MEAN,
    &HOT_KEY,
    &MOVED_ON_ADD,
    &LEAST_MOVED_ON_ADD,
    &MOVED_ON_REMOVE,
    &LEAST_MOVED_ON_REMOVE,
    &MOVED_NEEDLESSLY,
    &PEAK_TO_MEAN_AFTER_REMOVE,
    &REQUESTS_AFTER_REMOVE,
    &PEAK_WITHOUT,
    &LOOKUP_TIME,
    &MEMORY,
    &CHI_SQUARE,
    &LARGEST_DEVIATION,
    &KEYS_MOVED,
    &REQUESTS_MOVED,
    &LEAST_KEYS_MOVED,
    &MOVED_BETWEEN_STAYERS,
    &FLOW,
    &SHARE_AFTER,
    &PEAK_AFTER,
    &PEAK_BY_OLD_WEIGHTS,
];
