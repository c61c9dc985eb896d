//! The default partitioner of Kafka's Java client, for records that have a key.

use super::modulo::Modulo;
use crate::hash::Hash;
use crate::scheme::{KeyHash, Naming, SchemeSpec, Weights};

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "kafka",
    params: &[],
    key_hash: KeyHash::Fixed { accepts: &[], choose: |_, _| Ok(POSITIVE_MURMUR2) },
    weights: Weights::Equal,
    naming: Naming::Numbered,
    has_replicas: false,
    config_format: None,
    configure: |_| Box::new(Modulo),
};

/// Kafka clears the sign bit, rather than taking the absolute value.
const POSITIVE_MURMUR2: Hash = Hash::new("murmur2", 31, |keys, digests| {
    keys.map_into(digests, |key| (murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7fff_ffff).into());
})
.strong();
