//! What the ring experiment can be told.

use crate::hash::Hash;
use crate::keys::Input;
use crate::servers::Server;

use crate::experiment::common::hash_params::hash_param;
use crate::scenario::{Bounds, Case, Domain, Param, ParamSpec, impl_choice};
use crate::scheme::Roster;

const LIST: &str = "list of servers";
const JOINING: &str = "way to add";
const LEAVING: &str = "way to remove";
const ON_A_RING: &str = "`scheme` = ring or bounded";
const SERVER_COUNT: Domain<u64> = Domain::count(0, Roster::MAX_SERVERS);

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum SchemeKind {
    Ring,
    Modulo,
    Jump,
    Rendezvous,
    Maglev,
    MultiProbe,
    Bounded,
    Nginx,
    Ketama,
    Twemproxy,
    RedisCluster,
    Kafka,
}

impl SchemeKind {
    pub fn takes_any_hash(self) -> bool {
        !matches!(
            self,
            Self::Nginx | Self::Ketama | Self::Twemproxy | Self::RedisCluster | Self::Kafka
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum PointsKind {
    Suffix,
    Hashes,
}

impl_choice!(SchemeKind);
impl_choice!(PointsKind);

pub(super) static HASH: Param<Hash> = hash_param().only(
    "a scheme that has no hash of its own; twemproxy takes fnv1a-64, its default, or md5",
    takes_hash,
);
pub(super) static SERVERS: Param<u64> = Param::new(
    "servers",
    Domain::count(1, Roster::MAX_SERVERS),
    "10",
    "This many equal servers, with generated names",
)
.one_of(LIST);
pub(super) static SERVERS_FILE: Param<Input> = Param::optional(
    "servers_file",
    Domain::PATH,
    "servers.txt",
    "Your servers: `name weight` lines, the weight optional, or an nginx configuration",
)
.one_of(LIST);
pub(super) static SERVER: Param<Vec<Server>> = Param::optional(
    "server",
    Domain::SERVERS,
    "[{ name = \"A\", weight = 2 }, { name = \"B\" }]",
    "Your servers, in the scenario",
)
.one_of(LIST);
pub(super) static UPSTREAM: Param<String> =
    Param::optional("upstream", Domain::TEXT, "backend", "The nginx block to read, among several")
        .only("a `servers_file`", |case| case.has(&SERVERS_FILE));
pub(super) static SCHEME: Param<SchemeKind> = Param::new(
    "scheme",
    Domain::choice(),
    "ring",
    "How a key finds its server. An nginx block with `hash … consistent` selects nginx",
);
pub(super) static VNODES: Param<u64> = Param::new(
    "vnodes",
    Domain::count(1, 10_000_000),
    "160",
    "Points on the ring for each unit of weight",
)
.only(ON_A_RING, is_own_ring);
pub(super) static POINTS: Param<PointsKind> = Param::new(
    "points",
    Domain::choice(),
    "suffix",
    "Whether a server's points come from one hash of many labels, or many hashes of its name",
)
.only(ON_A_RING, is_own_ring);
pub(super) static LABEL: Param<String> = Param::new(
    "label",
    Domain::TEXT,
    "{server}#{i}",
    "The text that is hashed to place a point; `{i}` counts from 0",
)
.only("`scheme` = ring or bounded, and `points` = suffix", |case| {
    is_own_ring(case) && case.get(&POINTS) == Some(PointsKind::Suffix)
});
pub(super) static POSITIONS: Param<u64> = Param::optional(
    "positions",
    Domain::count(2, u64::MAX),
    "360",
    "Positions on the ring; digests are taken modulo this",
)
.by_default("the hash's range")
.only(ON_A_RING, is_own_ring);
pub(super) static REPLICAS: Param<u64> = Param::new(
    "replicas",
    Domain::count(1, 64),
    "1",
    "Copies of each key, on distinct servers. More than 1 needs ring or rendezvous",
);
pub(super) static TABLE_SIZE: Param<u64> = Param::new(
    "table_size",
    Domain::count(2, 100_000_000),
    "65537",
    "Slots in the lookup table; a prime",
)
.only("`scheme` = maglev", |case| is(case, SchemeKind::Maglev));
pub(super) static RING_PROBES: Param<u64> = Param::new(
    "ring_probes",
    Domain::count(1, 1000),
    "21",
    "Places on the ring that each key tries",
)
.only("`scheme` = multi-probe", |case| is(case, SchemeKind::MultiProbe));
pub(super) static EPSILON: Param<f64> = Param::new(
    "epsilon",
    Domain::number(Bounds::Above(0.0, 100.0)),
    "0.25",
    "No server takes more than 1 + epsilon times its fair share of the keys",
)
.only("`scheme` = bounded", |case| is(case, SchemeKind::Bounded));
pub(super) static HASH_TAG: Param<String> = Param::optional(
    "hash_tag",
    Domain::TEXT,
    "{}",
    "Two characters; of a key that holds both, only what is between them is hashed",
)
.only("`scheme` = twemproxy", |case| is(case, SchemeKind::Twemproxy));
pub(super) static ADD: Param<u64> = Param::new(
    "add",
    SERVER_COUNT,
    "1",
    "Servers of weight 1 to add at the list's end; 0 skips it",
)
.one_of(JOINING);
pub(super) static ADD_SERVER: Param<String> = Param::optional(
    "add_server",
    Domain::TEXT,
    "D 2",
    "The server to add, as `name weight`; the weight is optional",
)
.one_of(JOINING);
pub(super) static REMOVE: Param<u64> =
    Param::new("remove", SERVER_COUNT, "1", "Servers to remove from the list's end; 0 skips it")
        .one_of(LEAVING);
pub(super) static REMOVE_SERVER: Param<String> = Param::optional(
    "remove_server",
    Domain::TEXT,
    "each",
    "The servers to remove, with commas between; or `each`, to find the worst one to lose",
)
.one_of(LEAVING);

pub(super) static ALL: &[&ParamSpec] = &[
    &HASH.spec,
    &SERVERS.spec,
    &SERVERS_FILE.spec,
    &SERVER.spec,
    &UPSTREAM.spec,
    &SCHEME.spec,
    &VNODES.spec,
    &POINTS.spec,
    &LABEL.spec,
    &POSITIONS.spec,
    &REPLICAS.spec,
    &TABLE_SIZE.spec,
    &RING_PROBES.spec,
    &EPSILON.spec,
    &HASH_TAG.spec,
    &ADD.spec,
    &ADD_SERVER.spec,
    &REMOVE.spec,
    &REMOVE_SERVER.spec,
];

fn is(case: &Case, kind: SchemeKind) -> bool {
    case.get(&SCHEME) == Some(kind)
}

fn is_own_ring(case: &Case) -> bool {
    is(case, SchemeKind::Ring) || is(case, SchemeKind::Bounded)
}

fn takes_hash(case: &Case) -> bool {
    let hash = case.get(&HASH).map_or("", |hash| hash.name);
    match case.required(&SCHEME) {
        SchemeKind::Nginx => hash == "crc32",
        SchemeKind::Ketama => hash == "md5",
        SchemeKind::Twemproxy => matches!(hash, "md5" | "fnv1a-64"),
        kind => kind.takes_any_hash(),
    }
}
