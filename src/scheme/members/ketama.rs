//! libmemcached's weighted ketama, which PHP's and Python's memcached clients use.

use crate::scheme::parts::ketama_points::{self, KetamaPoints, MD5_FIRST_WORD};
use crate::scheme::parts::{RingScheme, TieBreak};
use crate::scheme::{KeyHash, Naming, RingLayout, SchemeSpec, Weights};

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "ketama",
    params: &[],
    key_hash: KeyHash::Fixed { accepts: &["md5"], choose: |_, _| Ok(MD5_FIRST_WORD) },
    weights: Weights::WholeNumbers,
    naming: Naming::Hashed,
    has_replicas: false,
    config_format: None,
    configure: |_| Box::new(RingScheme(RingLayout::new(POINTS))),
};

const POINTS: KetamaPoints = KetamaPoints {
    label: ketama_points::without_default_port,
    digest_count: ketama_points::single_precision_digest_count,
    tie_break: TieBreak::FirstListed,
    check: |_| Ok(()),
};
