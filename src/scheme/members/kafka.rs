//! The default partitioner of Kafka's Java client, for records that have a key.

use crate::hash::{Columns, TypedHash, TypedKey};
use crate::scheme::parts::Remainder;
use crate::scheme::{KeyHash, Naming, SchemeSpec, Weights};

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "kafka",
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
    configure: |_, _| Box::new(Remainder::Unsigned),
};

const HASH: TypedHash = TypedHash {
    name: "murmur2",
    width: 31,
    is_strong: true,
    columns: Columns::Joined,
    infers_integers: false,
    digest: positive_murmur2,
};

/// Kafka clears the sign bit, rather than taking the absolute value.
fn positive_murmur2(key: TypedKey<'_>) -> u64 {
    let digest =
        key.single_value().as_kafka_bytes(|bytes| murmur2::murmur2(bytes, murmur2::KAFKA_SEED));
    (digest & 0x7fff_ffff).into()
}
