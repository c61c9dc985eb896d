//! The conclusions, in words.

mod balance;
mod changes;

use super::metrics::{CHI_SQUARE, LOAD};
use super::results::Results;
use super::rows;
use crate::experiment::common::{Report, traffic_rows};
use crate::record::Finding;

pub(super) fn findings(report: &Report, results: &Results<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(
        results.observed().map(|comparison| comparison.finding(report, [&CHI_SQUARE, &LOAD])),
    );
    findings.push(balance::shares(report, results));
    findings.extend(balance::lost_points(report, results));
    findings.extend(balance::servers_without_points(results));
    if let Some(traffic) = &results.setup.traffic {
        findings.push(traffic_rows::finding(
            traffic,
            &results.traffic_samples(),
            &rows::bins(results),
        ));
    }
    findings.extend(results.reported_changes().map(|change| changes::moves(results, change)));
    findings.extend(changes::takeover(results));

    findings
}
