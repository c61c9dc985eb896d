//! What the ring experiment reports.

use crate::experiment::traffic::{HOT_KEY, REQUEST_PEAK_TO_MEAN};
use crate::record::{Harm, Metric, Unit};

pub(super) static PEAK_TO_MEAN: Metric = Metric::new(
    "peak_to_mean",
    Unit::Ratio,
    Harm::High,
    "The largest share over its fair share by weight. Mean of trials, in one ring's band",
)
.plotted("Busiest server, over its fair share");
pub(super) static WORST_PEAK_TO_MEAN: Metric = Metric::new(
    "worst_peak_to_mean",
    Unit::Ratio,
    Harm::High,
    "With several rings: the same for the worst of them",
);
pub(super) static MIN_TO_MEAN: Metric = Metric::new(
    "min_to_mean",
    Unit::Ratio,
    Harm::Low,
    "The smallest share over its fair share. Mean of trials",
);
pub(super) static CV: Metric = Metric::new(
    "cv",
    Unit::Ratio,
    Harm::High,
    "Standard deviation over mean, of shares over weights. Root mean square of trials. Judged for equal servers from 100 points each",
)
.plotted("Spread of shares (CV)");
pub(super) static IMBALANCE: Metric = Metric::new(
    "imbalance",
    Unit::Ratio,
    Harm::High,
    "How far all shares stray, scaled so that chance averages 1. Judged at any points and weights. Mean of trials",
);
pub(super) static SHARE: Metric = Metric::new(
    "share",
    Unit::Share,
    Harm::Both,
    "[server] Its part of all digests: exact on a ring, and from routed keys otherwise. First trial",
);
pub(super) static LOAD: Metric = Metric::new(
    "load",
    Unit::Keys,
    Harm::Both,
    "[server] Distinct keys routed to it, against its exact share. First trial",
);
pub(super) static LOAD_PEAK_TO_MEAN: Metric = Metric::new(
    "load_peak_to_mean",
    Unit::Ratio,
    Harm::High,
    "`peak_to_mean` by routed keys. Judged from 100 keys a server",
);
pub(super) static MOVED_ON_ADD: Metric = Metric::new(
    "moved_on_add",
    Unit::Share,
    Harm::High,
    "The keys that change server when `add` join. Mean of trials",
)
.plotted("Keys moved when a server joins");
pub(super) static MOVED_ON_REMOVE: Metric = Metric::new(
    "moved_on_remove",
    Unit::Share,
    Harm::High,
    "The keys that change server when `remove` leave. Mean of trials",
)
.plotted("Keys moved when a server leaves");
pub(super) static MOVED_NEEDLESSLY: Metric = Metric::new(
    "moved_needlessly",
    Unit::Share,
    Harm::High,
    "The keys that move between servers that both stay, in the worse of the two changes. Must be 0 on a ring",
);
pub(super) static REQUESTS: Metric = Metric::new(
    "requests",
    Unit::Requests,
    Harm::Neither,
    "[server] Under skew: the requests that it gets. First trial",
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
    &MOVED_ON_ADD,
    &MOVED_ON_REMOVE,
    &MOVED_NEEDLESSLY,
    &REQUESTS,
    &REQUEST_PEAK_TO_MEAN,
    &HOT_KEY,
];
