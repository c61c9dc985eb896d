//! A histogram of times in a shard's record: each time that occurs, and how often.

use hdrhistogram::Histogram;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub(crate) fn serialize<S: Serializer>(times: &Histogram<u64>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(
        times.iter_recorded().map(|bar| (bar.value_iterated_to(), bar.count_at_value())),
    )
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Histogram<u64>, D::Error> {
    let mut times = Histogram::new(3).map_err(D::Error::custom)?;
    for (time, count) in Vec::deserialize(from)? {
        times.record_n(time, count).map_err(D::Error::custom)?;
    }
    Ok(times)
}
