//! twemproxy's `distribution: ketama`.

use crate::error::Result;
use crate::hash::Hash;
use crate::scenario::{Case, Domain, Param};
use crate::scheme::parts::ketama_points::{self, KetamaPoints, MD5_FIRST_WORD};
use crate::scheme::parts::{RingScheme, TieBreak};
use crate::scheme::{KeyHash, Naming, RingLayout, SchemeSpec, Weights};
use crate::servers::Server;

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "twemproxy",
    params: &[&HASH_TAG.spec],
    key_hash: KeyHash::Fixed { accepts: &["fnv1a-64", "md5"], choose: key_hash },
    weights: Weights::WholeNumbersOrInName,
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
    label,
    digest_count: ketama_points::single_precision_digest_count,
    tie_break: TieBreak::Sorted(by_length_then_bytes),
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
fn by_length_then_bytes(a: &Server, b: &Server) -> std::cmp::Ordering {
    let [a, b] = [a, b].map(label);
    (a.len(), a).cmp(&(b.len(), b))
}

/// An alias is hashed whole. A Unix socket is hashed as a host with an empty port.
fn label(Server { name, is_alias, .. }: &Server) -> String {
    if *is_alias {
        name.clone()
    } else if name.starts_with('/') {
        format!("{}:", name.trim_end_matches(':'))
    } else {
        ketama_points::without_default_port(name).into()
    }
}
