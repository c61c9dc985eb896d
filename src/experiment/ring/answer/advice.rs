//! Says what to change.

use crate::experiment::common::Report;
use crate::experiment::common::traffic_rows::REQUEST_PEAK_TO_MEAN;
use crate::experiment::ring::cluster::Cluster;
use crate::experiment::ring::metrics::{LOAD_PEAK_TO_MEAN, PEAK_TO_MEAN};
use crate::experiment::ring::results::Results;
use crate::record::{Cause, Finding, Verdict};
use crate::scheme::Remedy;
use crate::text::{self, times};
use crate::theory::ring::BalanceGoal;

const GOAL: BalanceGoal = BalanceGoal { peak: 1.05, confidence: 0.99 };
/// If the peak by requests is this many times the peak by keys, hot keys are the reason.
const HOT_KEY_FACTOR: f64 = 1.1;

pub(super) fn what_to_change(report: &Report, results: &Results<'_>) -> Option<Finding> {
    let measured = |metric| report.row(metric).and_then(|row| row.measured);
    let fails_with = |cause: Cause| {
        report.rows.iter().any(|row| row.verdict == Verdict::Fail && row.cause == Some(cause))
    };
    let cluster = &results.setup.cluster;
    let mut steps = Vec::new();
    if fails_with(Cause::PoorHash) && cluster.takes_any_hash() && cluster.hash.name != "xxh3" {
        steps.push("Use a hash that mixes well, such as xxh3.".to_owned());
    }
    if fails_with(Cause::NarrowHash) {
        let has_ring = cluster.scheme.ring_layout().is_some();
        steps.push(
            if has_ring {
                "Give the ring more positions, and a 64-bit hash."
            } else {
                "Use a 64-bit hash."
            }
            .into(),
        );
    }
    let peak = report.row(&PEAK_TO_MEAN).and_then(|row| row.measured.or(row.theory));
    if cluster.copies == 1 && peak.is_some_and(|peak| peak > GOAL.peak) {
        steps.extend(more_points(cluster));
    }
    if let Some((by_requests, by_keys)) =
        measured(&REQUEST_PEAK_TO_MEAN).zip(measured(&LOAD_PEAK_TO_MEAN))
        && by_requests > HOT_KEY_FACTOR * by_keys
    {
        steps.push(format!(
            "Requests are less even than keys ({} against {}), which more points cannot mend: \
             cache, copy or split the hottest keys.",
            times(by_requests),
            times(by_keys)
        ));
    }
    (!steps.is_empty()).then(|| Finding::new(None, steps.join(" "), String::new()))
}

fn more_points(cluster: &Cluster) -> Option<String> {
    let step = match cluster.scheme.remedy(&cluster.servers, GOAL)? {
        Remedy::SetVnodes(vnodes) => format!("set `vnodes` to {}", text::count(vnodes)),
        Remedy::MultiplyWeights(factor) => {
            format!("multiply every weight by {}", text::count(factor))
        }
        Remedy::PointsAreFixed(points) => {
            return Some(format!(
                "Under {} the servers average {points} points whatever their weights, so only another \
                 scheme, such as rendezvous, balances better.",
                cluster.spec.name
            ));
        }
    };
    Some(format!(
        "In theory, for a {} chance that no server holds over {} its fair share, {step}; most keys then move once. \
         That assumes an ideal hash and has not been tried on these servers, so run it first.",
        text::percent(GOAL.confidence),
        times(GOAL.peak)
    ))
}
