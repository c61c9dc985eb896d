//! What a scenario can say about a filter.

use crate::hash::Hash;
use crate::keys::Input;

use crate::experiment::common::hash_params::hash_param;
use crate::experiment::common::key_params::FILE;
use crate::experiment::common::params::MAX_KEYS;
use crate::filter::MAX_POSITIONS;
use crate::scenario::{Bounds, Case, Domain, Param, ParamSpec, impl_choice};

const SIZE: &str = "size of the filter";
const ABSENT: &str = "source of probes";
const STANDARD_ONLY: &str = "`filter = \"standard\"`";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::Display,
)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum FilterKind {
    Standard,
    Blocked,
    OneHash,
    Bitmap,
    Cuckoo,
    Fuse,
    Guava,
    Parquet,
    Leveldb,
    Redisbloom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum IndexKind {
    Mixed,
    Double,
    Enhanced,
    Independent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Workload {
    Lookup,
    Dedup,
}

fn is(case: &Case, kinds: &[FilterKind]) -> bool {
    case.get(&FILTER).is_some_and(|kind| kinds.contains(&kind))
}

fn is_standard(case: &Case) -> bool {
    is(case, &[FilterKind::Standard])
}

impl_choice!(FilterKind);
impl_choice!(IndexKind);
impl_choice!(Workload);

static HASH: Param<Hash> = hash_param().only(
    "a standard, blocked, one-hash, cuckoo or fuse filter; the others fix their own",
    |case| {
        use FilterKind::{Blocked, Cuckoo, Fuse, OneHash, Standard};
        is(case, &[Standard, Blocked, OneHash, Cuckoo, Fuse])
    },
);
pub(super) static FILTER: Param<FilterKind> =
    Param::new("filter", Domain::choice(), "standard", "The filter under test");
pub(super) static P: Param<f64> = Param::new(
    "p",
    Domain::number(Bounds::Rate),
    "0.01",
    "The false-positive rate to size the filter for",
)
.one_of(SIZE);
pub(super) static BITS_PER_KEY: Param<f64> = Param::optional(
    "bits_per_key",
    Domain::number(Bounds::Above(0.0, 1000.0)),
    "10",
    "Sizes the filter by bits for each of `n` keys",
)
.one_of(SIZE);
pub(super) static BITS: Param<u64> =
    Param::optional("bits", Domain::count(1, 10u64.pow(16)), "1e7", "Sizes the filter outright")
        .one_of(SIZE);
pub(super) static K: Param<u64> =
    Param::optional("k", Domain::count(1, MAX_POSITIONS as u64), "7", "Bits set for each key")
        .by_default("the best for the size")
        .only("a standard or blocked filter", |case| {
            is(case, &[FilterKind::Standard, FilterKind::Blocked])
        });
pub(super) static INDEX: Param<IndexKind> =
    Param::new("index", Domain::choice(), "mixed", "How a key's k positions are derived")
        .only(STANDARD_ONLY, is_standard);
pub(super) static ADDRESS_BITS: Param<u64> = Param::optional(
    "address_bits",
    Domain::count(1, 64),
    "31",
    "Cuts each index to this many bits before it is taken mod the size; `scale` shrinks that range too",
)
.only(STANDARD_ONLY, is_standard);
pub(super) static SCALING: Param<bool> = Param::new(
    "scaling",
    Domain::FLAG,
    "true",
    "Whether a full filter grows a new layer; false is `NONSCALING`",
)
.only("`filter = \"redisbloom\"`", |case| is(case, &[FilterKind::Redisbloom]));
pub(super) static TARGET: Param<f64> = Param::optional(
    "target",
    Domain::number(Bounds::Rate),
    "0.01",
    "The rate that the filter must meet",
)
.by_default("`p`, if given");
pub(super) static FILL: Param<f64> =
    Param::new("fill", Domain::number(Bounds::Above(0.0, 1000.0)), "1", "Keys inserted, over `n`")
        .only("generated keys; a key file is inserted whole", |case| !case.has(&FILE));
pub(super) static WORKLOAD: Param<Workload> = Param::new(
    "workload",
    Domain::choice(),
    "lookup",
    "`dedup` also asks for each key before it inserts it, in order, as a crawler does",
);
pub(super) static PROBES: Param<u64> =
    Param::optional("probes", Domain::count(1, MAX_KEYS), "1e6", "Absent keys to ask for")
        .by_default("enough for ±10%, from 1e5 to 1e8")
        .one_of(ABSENT);
pub(super) static PROBE_FILE: Param<Input> = Param::optional(
    "probe_file",
    Domain::PATH,
    "absent.txt",
    "Your own absent keys, one a line, in the members' encoding; any that is a member is left out",
)
.one_of(ABSENT);
pub(super) static PROBE_COLUMN: Param<String> = Param::optional(
    "probe_column",
    Domain::TEXT,
    "url",
    "Reads `probe_file` as a CSV, and takes this column",
)
.only("a `probe_file`", |case| case.has(&PROBE_FILE));

pub(super) static ALL: &[&ParamSpec] = &[
    &HASH.spec,
    &FILTER.spec,
    &P.spec,
    &BITS_PER_KEY.spec,
    &BITS.spec,
    &K.spec,
    &INDEX.spec,
    &ADDRESS_BITS.spec,
    &SCALING.spec,
    &TARGET.spec,
    &FILL.spec,
    &WORKLOAD.spec,
    &PROBES.spec,
    &PROBE_FILE.spec,
    &PROBE_COLUMN.spec,
];
