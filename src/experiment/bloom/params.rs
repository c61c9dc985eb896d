//! What a scenario can say about a filter.

use strum::VariantNames;

use crate::experiment::hash_params::hash_param;
use crate::experiment::key_params::FILE;
use crate::experiment::subject::MOST_KEYS;
use crate::filter::MOST_POSITIONS;
use crate::scenario::{Bounds, Case, Kind, Param};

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
    case.choice(&FILTER).is_some_and(|kind| kinds.contains(&kind))
}

fn is_standard(case: &Case) -> bool {
    is(case, &[FilterKind::Standard])
}

static HASH: Param = hash_param().only(
    "a standard, blocked, one-hash, cuckoo or fuse filter; the others fix their own",
    |case| {
        use FilterKind::{Blocked, Cuckoo, Fuse, OneHash, Standard};
        is(case, &[Standard, Blocked, OneHash, Cuckoo, Fuse])
    },
);
pub(super) static FILTER: Param = Param::new(
    "filter",
    Kind::Choice(|| FilterKind::VARIANTS.to_vec()),
    "standard",
    "The filter under test",
);
pub(super) static P: Param = Param::new(
    "p",
    Kind::Number(Bounds::Rate),
    "0.01",
    "The false-positive rate to size the filter for",
)
.one_of(SIZE);
pub(super) static BITS_PER_KEY: Param = Param::optional(
    "bits_per_key",
    Kind::Number(Bounds::Above(0.0, 1000.0)),
    "10",
    "Sizes the filter by bits for each of `n` keys",
)
.one_of(SIZE);
pub(super) static BITS: Param = Param::optional(
    "bits",
    Kind::Count { min: 1, max: 10u64.pow(16) },
    "1e7",
    "Sizes the filter outright",
)
.one_of(SIZE);
pub(super) static K: Param = Param::optional(
    "k",
    Kind::Count { min: 1, max: MOST_POSITIONS as u64 },
    "7",
    "Bits set for each key",
)
.by_default("the best for the size")
.only("a standard or blocked filter", |case| {
    is(case, &[FilterKind::Standard, FilterKind::Blocked])
});
pub(super) static INDEX: Param = Param::new(
    "index",
    Kind::Choice(|| IndexKind::VARIANTS.to_vec()),
    "mixed",
    "How a key's k positions are derived",
)
.only(STANDARD_ONLY, is_standard);
pub(super) static ADDRESS_BITS: Param = Param::optional(
    "address_bits",
    Kind::Count { min: 1, max: 64 },
    "31",
    "Cuts each index to this many bits before it is taken mod the size; `scale` shrinks that range too",
)
.only(STANDARD_ONLY, is_standard);
pub(super) static SCALING: Param = Param::new(
    "scaling",
    Kind::Flag,
    "true",
    "Whether a full filter grows a new layer; false is `NONSCALING`",
)
.only("`filter = \"redisbloom\"`", |case| is(case, &[FilterKind::Redisbloom]));
pub(super) static TARGET: Param = Param::optional(
    "target",
    Kind::Number(Bounds::Rate),
    "0.01",
    "The rate that the filter must meet",
)
.by_default("`p`, if given");
pub(super) static FILL: Param =
    Param::new("fill", Kind::Number(Bounds::Above(0.0, 1000.0)), "1", "Keys inserted, over `n`")
        .only("generated keys; a key file is inserted whole", |case| !case.has(&FILE));
pub(super) static WORKLOAD: Param = Param::new(
    "workload",
    Kind::Choice(|| Workload::VARIANTS.to_vec()),
    "lookup",
    "`dedup` also asks for each key before it inserts it, in order, as a crawler does",
);
pub(super) static PROBES: Param = Param::optional(
    "probes",
    Kind::Count { min: 1, max: MOST_KEYS },
    "1e6",
    "Absent keys to ask for",
)
.by_default("enough for ±10%, from 1e5 to 1e8")
.one_of(ABSENT);
pub(super) static PROBE_FILE: Param = Param::optional(
    "probe_file",
    Kind::Path,
    "absent.txt",
    "Your own absent keys, one a line, in the members' encoding; any that is a member is left out",
)
.one_of(ABSENT);
pub(super) static PROBE_COLUMN: Param = Param::optional(
    "probe_column",
    Kind::Text,
    "url",
    "Reads `probe_file` as a CSV, and takes this column",
)
.only("a `probe_file`", |case| case.has(&PROBE_FILE));

pub(super) static ALL: &[&Param] = &[
    &HASH,
    &FILTER,
    &P,
    &BITS_PER_KEY,
    &BITS,
    &K,
    &INDEX,
    &ADDRESS_BITS,
    &SCALING,
    &TARGET,
    &FILL,
    &WORKLOAD,
    &PROBES,
    &PROBE_FILE,
    &PROBE_COLUMN,
];
