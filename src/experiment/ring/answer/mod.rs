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
    findings.extend(
        results.setup.traps.iter().map(|trap| Finding::new(None, trap.text.clone(), String::new())),
    );
    let routes: Vec<String> = results
        .keys_by_server()
        .into_iter()
        .map(|(server, keys)| format!("{server}: {keys}"))
        .collect();
    if !routes.is_empty() {
        let sentence =
            format!("The keys are few enough to list by {}.", results.setup.cluster.noun);
        findings.push(Finding { examples: routes, ..Finding::new(None, sentence, String::new()) });
    }

    findings
}
