//! What the ring experiment can be told.

use strum::VariantNames;

use crate::experiment::hash_params::hash_param;
use crate::placement::Roster;
use crate::scenario::{Bounds, Case, Kind, Param};

const LIST: &str = "list of servers";
const JOINING: &str = "way to add";
const LEAVING: &str = "way to remove";
const ON_A_RING: &str = "`scheme` = ring or bounded";
const SERVER_COUNT: Kind = Kind::Count { min: 0, max: Roster::MOST_SERVERS };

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

pub(super) static HASH: Param = hash_param().only(
    "a scheme that has no hash of its own; twemproxy takes fnv1a-64, its default, or md5",
    takes_hash,
);
pub(super) static SERVERS: Param = Param::new(
    "servers",
    Kind::Count { min: 1, max: Roster::MOST_SERVERS },
    "10",
    "This many equal servers, with generated names",
)
.one_of(LIST);
pub(super) static SERVERS_FILE: Param = Param::optional(
    "servers_file",
    Kind::Path,
    "servers.txt",
    "Your servers: `name weight` lines, the weight optional, or an nginx configuration",
)
.one_of(LIST);
pub(super) static SERVER: Param = Param::optional(
    "server",
    Kind::Servers,
    "[{ name = \"A\", weight = 2 }, { name = \"B\" }]",
    "Your servers, in the scenario",
)
.one_of(LIST);
pub(super) static UPSTREAM: Param =
    Param::optional("upstream", Kind::Text, "backend", "The nginx block to read, among several")
        .only("a `servers_file`", |case| case.has(&SERVERS_FILE));
pub(super) static SCHEME: Param = Param::new(
    "scheme",
    Kind::Choice(|| SchemeKind::VARIANTS.to_vec()),
    "ring",
    "How a key finds its server. An nginx block with `hash … consistent` selects nginx",
);
pub(super) static VNODES: Param = Param::new(
    "vnodes",
    Kind::Count { min: 1, max: 10_000_000 },
    "160",
    "Points on the ring for each unit of weight",
)
.only(ON_A_RING, is_own_ring);
pub(super) static POINTS: Param = Param::new(
    "points",
    Kind::Choice(|| PointsKind::VARIANTS.to_vec()),
    "suffix",
    "Whether a server's points come from one hash of many labels, or many hashes of its name",
)
.only(ON_A_RING, is_own_ring);
pub(super) static LABEL: Param = Param::new(
    "label",
    Kind::Text,
    "{server}#{i}",
    "The text that is hashed to place a point; `{i}` counts from 0",
)
.only("`scheme` = ring or bounded, and `points` = suffix", |case| {
    is_own_ring(case) && case.choice(&POINTS) == Some(PointsKind::Suffix)
});
pub(super) static POSITIONS: Param = Param::optional(
    "positions",
    Kind::Count { min: 2, max: u64::MAX },
    "360",
    "Positions on the ring; digests are taken modulo this",
)
.by_default("the hash's range")
.only(ON_A_RING, is_own_ring);
pub(super) static REPLICAS: Param = Param::new(
    "replicas",
    Kind::Count { min: 1, max: 64 },
    "1",
    "Copies of each key, on distinct servers. More than 1 needs ring or rendezvous",
);
pub(super) static TABLE_SIZE: Param = Param::new(
    "table_size",
    Kind::Count { min: 2, max: 100_000_000 },
    "65537",
    "Slots in the lookup table; a prime",
)
.only("`scheme` = maglev", |case| is(case, SchemeKind::Maglev));
pub(super) static RING_PROBES: Param = Param::new(
    "ring_probes",
    Kind::Count { min: 1, max: 1000 },
    "21",
    "Places on the ring that each key tries",
)
.only("`scheme` = multi-probe", |case| is(case, SchemeKind::MultiProbe));
pub(super) static EPSILON: Param = Param::new(
    "epsilon",
    Kind::Number(Bounds::Above(0.0, 100.0)),
    "0.25",
    "No server takes more than 1 + epsilon times its fair share of the keys",
)
.only("`scheme` = bounded", |case| is(case, SchemeKind::Bounded));
pub(super) static HASH_TAG: Param = Param::optional(
    "hash_tag",
    Kind::Text,
    "{}",
    "Two characters; of a key that holds both, only what is between them is hashed",
)
.only("`scheme` = twemproxy", |case| is(case, SchemeKind::Twemproxy));
pub(super) static ADD: Param = Param::new(
    "add",
    SERVER_COUNT,
    "1",
    "Servers of weight 1 to add at the list's end; 0 skips it",
)
.one_of(JOINING);
pub(super) static ADD_SERVER: Param = Param::optional(
    "add_server",
    Kind::Text,
    "D 2",
    "The server to add, as `name weight`; the weight is optional",
)
.one_of(JOINING);
pub(super) static REMOVE: Param =
    Param::new("remove", SERVER_COUNT, "1", "Servers to remove from the list's end; 0 skips it")
        .one_of(LEAVING);
pub(super) static REMOVE_SERVER: Param = Param::optional(
    "remove_server",
    Kind::Text,
    "each",
    "The servers to remove, with commas between; or `each`, to find the worst one to lose",
)
.one_of(LEAVING);

pub(super) static ALL: &[&Param] = &[
    &HASH,
    &SERVERS,
    &SERVERS_FILE,
    &SERVER,
    &UPSTREAM,
    &SCHEME,
    &VNODES,
    &POINTS,
    &LABEL,
    &POSITIONS,
    &REPLICAS,
    &TABLE_SIZE,
    &RING_PROBES,
    &EPSILON,
    &HASH_TAG,
    &ADD,
    &ADD_SERVER,
    &REMOVE,
    &REMOVE_SERVER,
];

fn is(case: &Case, kind: SchemeKind) -> bool {
    case.choice(&SCHEME) == Some(kind)
}

fn is_own_ring(case: &Case) -> bool {
    is(case, SchemeKind::Ring) || is(case, SchemeKind::Bounded)
}

fn takes_hash(case: &Case) -> bool {
    let hash = case.text(&HASH).unwrap_or_default();
    match case.get(&SCHEME, Case::choice) {
        SchemeKind::Nginx => hash == "crc32",
        SchemeKind::Ketama => hash == "md5",
        SchemeKind::Twemproxy => matches!(hash, "md5" | "fnv1a-64"),
        kind => kind.takes_any_hash(),
    }
}
