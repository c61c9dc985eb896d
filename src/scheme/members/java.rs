//! `Math.floorMod(key.hashCode(), N)`, as many Java programs shard.

use crate::hash::{Columns, TypedHash};
use crate::scheme::parts::Remainder;
use crate::scheme::{KeyHash, Naming, SchemeSpec, Weights};

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "java",
    params: &[],
    key_hash: KeyHash::Typed(HASH),
    weights: Weights::Equal,
    naming: Naming::Numbered,
    noun: "partition",
    has_replicas: false,
    movable_slots: None,
    traps: |_| Vec::new(),
    usual_settings: |_| Vec::new(),
    config_format: None,
    configure: |_, _| Box::new(Remainder::Signed),
};

const HASH: TypedHash = TypedHash {
    name: "java",
    width: 32,
    is_strong: false,
    columns: Columns::Joined,
    infers_integers: true,
    digest: |key| key.single_value().java_hash_code().into(),
};
