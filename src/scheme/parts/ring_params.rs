//! The parameters of a generic ring.

use crate::scenario::{Domain, Param, impl_choice};

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum PointSource {
    /// Each point is the digest of a label such as `server#7`.
    Suffix,
    /// Each point comes from another hash function of the server's name.
    Hashes,
}

impl_choice!(PointSource);

pub(crate) static VNODES: Param<u64> = Param::new(
    "vnodes",
    Domain::count(1, 10_000_000),
    "160",
    "Points on the ring for each unit of weight",
);
pub(crate) static POINTS: Param<PointSource> = Param::new(
    "points",
    Domain::choice(),
    "suffix",
    "Whether a server's points come from one hash of many labels, or many hashes of its name",
);
pub(crate) static LABEL: Param<String> = Param::new(
    "label",
    Domain::TEXT,
    "{server}#{i}",
    "The text that is hashed to place a point; `{i}` counts from 0",
)
.only("`points` = suffix", |case| case.get(&POINTS) == Some(PointSource::Suffix));
pub(crate) static POSITIONS: Param<u64> = Param::optional(
    "positions",
    Domain::count(2, u64::MAX),
    "360",
    "Positions on the ring; digests are taken modulo this",
)
.by_default("the hash's range");
