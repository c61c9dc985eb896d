//! twemproxy's `distribution: ketama`.

use crate::error::Result;
use crate::hash::Hash;
use crate::scenario::{Case, Domain, Param};
use crate::scheme::parts::ketama_points::{self, KetamaPoints, MD5_FIRST_WORD};
use crate::scheme::parts::{RingScheme, TieBreak};
use crate::scheme::{CheckParams, KeyHash, Naming, RingLayout, SchemeSpec, Weights};
use crate::servers::Server;

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "twemproxy",
    params: &[&HASH_TAG.spec],
    key_hash: KeyHash::Fixed { accepts: &["fnv1a-64", "md5"], choose: key_hash },
    weights: Weights::WholeNumbers,
    naming: Naming::Hashed,
    has_replicas: false,
    config_format: None,
    configure: |_| Box::new(RingScheme(RingLayout::new(POINTS))),
};

static HASH_TAG: Param<String> = Param::optional(
    "hash_tag",
    Domain::TEXT,
    "{}",
    "Two characters; of a key that holds both, only what is between them is hashed",
);

const POINTS: KetamaPoints = KetamaPoints {
    label: ketama_points::without_default_port,
    digest_count: ketama_points::single_precision_digest_count,
    tie_break: TieBreak::Sorted(by_length_then_bytes),
    check: check_names,
};

/// Despite its name it keeps 32 bits, and it extends each byte's sign, as C's `char` does on x86.
const FNV1A_64: Hash = Hash::new("fnv1a_64", 32, |keys, digests| {
    let absorb = |state: u32, &byte: &u8| (state ^ byte as i8 as u32).wrapping_mul(0x1b3);
    keys.map_into(digests, |key| key.iter().fold(0x8422_2325, absorb).into());
});

fn key_hash(case: &Case, name: Option<&str>) -> Result<Hash> {
    let tag =
        case.get(&HASH_TAG).map(|tag| tag.as_bytes().try_into()).transpose().map_err(|_| {
            case.reject(&[&HASH_TAG], "`hash_tag` must be two characters, as in \"{}\"")
        })?;
    let hash = if name == Some("md5") { MD5_FIRST_WORD } else { FNV1A_64 };
    Ok(hash.tagged(tag))
}

/// twemproxy sorts its servers before it builds the ring, so their listed order does not matter.
fn by_length_then_bytes(a: &str, b: &str) -> std::cmp::Ordering {
    let [a, b] = [a, b].map(ketama_points::without_default_port);
    (a.len(), a).cmp(&(b.len(), b))
}

/// Refuses a name that was pasted from a configuration as `host:port:weight`.
fn check_names(params: &CheckParams<'_>) -> Result<()> {
    let is_number = |part: &str| part.parse::<u32>().is_ok();
    let holds_weight = |server: &&Server| match server.name.split(':').collect::<Vec<_>>()[..] {
        [_, port, weight] => is_number(port) && is_number(weight),
        _ => false,
    };
    let Some(server) = params.servers.iter().find(holds_weight) else { return Ok(()) };
    let message =
        format!("twemproxy hashes a name without its `:weight`, but {}", server.describe_weight());
    Err(params
        .case
        .reject(params.sources, message)
        .help("write `host:port weight`, or `alias weight` for a server that has an alias"))
}
