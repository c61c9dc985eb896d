//! The ring experiment's parameters. Those of particular schemes are in the schemes' own files.

use std::sync::LazyLock;

use crate::experiment::common::hash_params::hash_param;
use crate::hash::Hash;
use crate::keys::Input;
use crate::scenario::{Case, Domain, Param, ParamSpec, gather_member_params};
use crate::scheme::{KeyHash, SCHEMES, SchemeSpec};
use crate::servers::{MAX_SERVERS, Server};
use crate::text;

const LIST: &str = "list of servers";
const JOINING: &str = "way to add";
const LEAVING: &str = "way to remove";

pub(super) static HASH: Param<Hash> = hash_param().only_where(describe_hash_condition, takes_hash);
pub(super) static SERVERS: Param<u64> = Param::new(
    "servers",
    Domain::count(1, MAX_SERVERS),
    "10",
    "This many equal servers, with generated names",
)
.one_of(LIST);
pub(crate) static SERVERS_FILE: Param<Input> = Param::optional(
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
pub(crate) static UPSTREAM: Param<String> =
    Param::optional("upstream", Domain::TEXT, "backend", "The nginx block to read, among several")
        .only("a `servers_file`", |case| case.has(&SERVERS_FILE));
pub(super) static SCHEME: Param<&SchemeSpec> = Param::new(
    "scheme",
    Domain::choice(),
    "ring",
    "How a key finds its server. A program's own configuration file selects its scheme",
);
pub(super) static REPLICAS: Param<u64> = Param::new(
    "replicas",
    Domain::count(1, 64),
    "1",
    "Copies of each key, on distinct servers. Only some schemes can make more than 1",
);
pub(super) static ADD: Param<u64> = Param::new(
    "add",
    Domain::count(0, MAX_SERVERS),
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
pub(super) static REMOVE: Param<u64> = Param::new(
    "remove",
    Domain::count(0, MAX_SERVERS),
    "1",
    "Servers to remove from the list's end; 0 skips it",
)
.one_of(LEAVING);
pub(super) static REMOVE_SERVER: Param<String> = Param::optional(
    "remove_server",
    Domain::TEXT,
    "each",
    "The servers to remove, with commas between; or `each`, to find the worst one to lose",
)
.one_of(LEAVING);

pub(super) static WEIGHT_FACTOR: Param<u64> = Param::optional(
    "weight_factor",
    Domain::count(1, 1_000_000),
    "4",
    "Multiplies every server's weight, which is how nginx is given more points",
);

/// The parameters that can list the servers.
pub(super) static SERVER_SOURCES: &[&ParamSpec] =
    &[&SERVER.spec, &SERVERS_FILE.spec, &SERVERS.spec];

static SCHEME_PARAMS: LazyLock<Vec<&ParamSpec>> = LazyLock::new(|| {
    gather_member_params(SCHEME.name, SCHEMES.iter().map(|scheme| (scheme.name, scheme.params)))
});

/// This is the order of the CSV's `param_` columns, so it must stay.
pub(super) fn all() -> Vec<&'static ParamSpec> {
    let (of_default_scheme, of_others) = SCHEME_PARAMS.split_at(SCHEMES[0].params.len());
    [
        &[
            &HASH.spec,
            &SERVERS.spec,
            &SERVERS_FILE.spec,
            &SERVER.spec,
            &UPSTREAM.spec,
            &SCHEME.spec,
        ],
        of_default_scheme,
        &[&REPLICAS.spec],
        of_others,
        &[&ADD.spec, &ADD_SERVER.spec, &REMOVE.spec, &REMOVE_SERVER.spec],
    ]
    .concat()
}

fn takes_hash(case: &Case) -> bool {
    match case.required(&SCHEME).key_hash {
        KeyHash::Any => true,
        KeyHash::Fixed { accepts, .. } => {
            case.get(&HASH).is_some_and(|hash| accepts.contains(&hash.name))
        }
    }
}

fn describe_hash_condition() -> String {
    let mut clauses = vec!["a scheme that has no hash of its own".to_owned()];
    for scheme in SCHEMES {
        if let KeyHash::Fixed { accepts: [default, others @ ..], .. } = scheme.key_hash
            && !others.is_empty()
        {
            let others = text::alternatives(others);
            clauses.push(format!("{} takes {default}, its default, or {others}", scheme.name));
        }
    }
    clauses.join("; ")
}
