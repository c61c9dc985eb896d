//! The partitioners of librdkafka, on which most of Kafka's clients outside Java are built.

use crate::hash::{Columns, TypedHash, TypedKey, fnv1a_32};
use crate::scheme::parts::Remainder;
use crate::scheme::{KeyHash, Naming, SchemeSpec, Weights};

/// The default, `consistent_random`.
pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "librdkafka",
    params: &[],
    key_hash: KeyHash::Typed(CRC32),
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

/// `partitioner=fnv1a`, which is also Sarama's default.
pub(super) static FNV1A_SCHEME: SchemeSpec = SchemeSpec {
    name: "librdkafka-fnv1a",
    params: &[],
    key_hash: KeyHash::Typed(FNV1A),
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

const CRC32: TypedHash = TypedHash {
    name: "crc32",
    width: 32,
    is_strong: false,
    columns: Columns::Joined,
    infers_integers: true,
    digest: |key| key.single_value().as_kafka_bytes(crc32fast::hash).into(),
};

const FNV1A: TypedHash = TypedHash {
    name: "fnv1a-32",
    width: 32,
    is_strong: false,
    columns: Columns::Joined,
    infers_integers: true,
    digest: absolute_fnv1a,
};

/// This is an absolute value and not a mask, so the digest can be 2³¹.
fn absolute_fnv1a(key: TypedKey<'_>) -> u64 {
    (key.single_value().as_kafka_bytes(fnv1a_32) as i32).unsigned_abs().into()
}
