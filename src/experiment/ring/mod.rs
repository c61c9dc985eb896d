//! How evenly do these servers share the keys, and how many keys move when one comes or goes?

mod balance;
mod cluster;
mod measure;
mod metrics;
mod moves;

use strum::VariantNames;

use self::cluster::{Change, Cluster, Scheme};
use super::study::{Study, Trial};
use super::subject::Subject;
use super::traffic::Traffic;
use super::{Context, Cost, Experiment, Prepared, Report};
use crate::error::Result;
use crate::placement::Roster;
use crate::scenario::{Case, Kind, Param};
use crate::theory::Risk;

const LIST: &str = "list of servers";
const RING_ONLY: &str = "`scheme = \"ring\"`";
const SERVER_COUNT: Kind = Kind::Count { min: 0, max: Roster::MOST_SERVERS };

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
enum SchemeKind {
    Ring,
    Modulo,
}

static SERVERS: Param = Param::new(
    "servers",
    Kind::Count { min: 1, max: Roster::MOST_SERVERS },
    "10",
    "This many equal servers, with generated names",
)
.one_of(LIST);
static SERVERS_FILE: Param = Param::optional(
    "servers_file",
    Kind::Path,
    "servers.txt",
    "Your servers, as `name weight` lines; the weight is optional",
)
.one_of(LIST);
static SERVER: Param = Param::optional(
    "server",
    Kind::Servers,
    "[{ name = \"A\", weight = 2 }, { name = \"B\" }]",
    "Your servers, in the scenario",
)
.one_of(LIST);
static SCHEME: Param = Param::new(
    "scheme",
    Kind::Choice(|| SchemeKind::VARIANTS.to_vec()),
    "ring",
    "How a digest becomes a server",
);
static VNODES: Param = Param::new(
    "vnodes",
    Kind::Count { min: 1, max: 10_000_000 },
    "160",
    "Points on the ring for each unit of weight",
)
.only(RING_ONLY, is_ring);
static LABEL: Param = Param::new(
    "label",
    Kind::Text,
    "{server}#{i}",
    "The text that is hashed to place a point; `{i}` counts from 0",
)
.only(RING_ONLY, is_ring);
static ADD: Param = Param::new(
    "add",
    SERVER_COUNT,
    "1",
    "Servers of weight 1 to add at the list's end; 0 skips it",
);
static REMOVE: Param =
    Param::new("remove", SERVER_COUNT, "1", "Servers to remove from the list's end; 0 skips it");

fn is_ring(case: &Case) -> bool {
    case.choice(&SCHEME) == Some(SchemeKind::Ring)
}

pub(super) static EXPERIMENT: Experiment = Experiment {
    name: "ring",
    title: "Consistent-hash ring balance",
    about: "Shares keys among servers, then adds one and removes one. \
            Look for every share to lie in its band, and for few keys to move.",
    params: &[&SERVERS, &SERVERS_FILE, &SERVER, &SCHEME, &VNODES, &LABEL, &ADD, &REMOVE],
    has_traffic: true,
    metrics: metrics::ALL,
    prepare,
};

struct RingStudy {
    subject: Subject,
    traffic: Option<Traffic>,
    cluster: Cluster,
    changes: Vec<Change>,
}

fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    let cluster = Cluster::of(case)?;
    let changes = cluster.changes(case)?;
    let subject = Subject::of_n_keys(case, context)?;
    if !cluster.varies_with_seed() {
        subject.require_varying_keys(case)?;
    }
    Ok(Box::new(RingStudy { traffic: Traffic::of(case, &subject), subject, cluster, changes }))
}

impl RingStudy {
    /// How many of these trials have a ring of their own. Named servers make one ring in all.
    fn rings_in(&self, trials: u64) -> u64 {
        if self.cluster.varies_with_seed() || matches!(self.cluster.scheme, Scheme::Modulo) {
            trials
        } else {
            1
        }
    }
}

impl Study for RingStudy {
    type Sample = measure::Sample;

    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn cost(&self, threads: u64) -> Cost {
        measure::cost(self, threads)
    }

    fn measure(&self, trial: Trial<'_, Self::Sample>) -> Result<Self::Sample> {
        measure::run(self, &trial)
    }

    fn report(&self, samples: &[Self::Sample], risk: Risk) -> Report {
        let mut report = Report::default();
        balance::add(&mut report, self, samples, risk);
        moves::add(&mut report, self, samples, risk);
        balance::add_traffic(&mut report, self, samples);
        report
    }
}
