//! The conclusions, in words.

mod buckets;
mod digests;

use super::results::Results;
use crate::experiment::common::{Report, traffic_rows};
use crate::record::Finding;

pub(super) fn findings(report: &Report, results: &Results<'_>) -> Vec<Finding> {
    let traffic = results.setup.traffic.as_ref();
    [
        Some(buckets::finding(report, results)),
        traffic.map(|traffic| traffic_rows::finding(traffic, &results.traffic, &results.bins())),
        digests::collisions(report, results),
        digests::bit_bias(report, results),
        digests::avalanche(report, results),
    ]
    .into_iter()
    .flatten()
    .collect()
}
