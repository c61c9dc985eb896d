//! What to change.

use super::metrics::{LOAD_PEAK_TO_MEAN, PEAK_TO_MEAN};
use super::params::SchemeKind;
use super::results::{Results, times};
use crate::experiment::Report;
use crate::experiment::common::traffic::REQUEST_PEAK_TO_MEAN;
use crate::record::{Cause, Finding, Metric, Verdict};
use crate::scheme::NGINX_POINTS;
use crate::text;
use crate::theory::ring::Goal;

const GOAL: Goal = Goal { peak: 1.05, confidence: 0.99 };
/// Requests that are this much less even than keys owe it to the hot ones.
const MUCH_BUSIER: f64 = 1.1;

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let row = |metric: &Metric| report.rows_of(metric).next();
    let measured = |metric| row(metric).and_then(|row| row.measured);
    let fails = |cause: Cause| {
        report.rows.iter().any(|row| row.verdict == Verdict::Fail && row.cause == Some(cause))
    };
    let cluster = &results.study.cluster;
    let mut steps = Vec::new();
    if fails(Cause::PoorHash) && cluster.kind.takes_any_hash() && cluster.hash.name != "xxh3" {
        steps.push("Use a hash that mixes well, such as xxh3.".to_owned());
    }
    if fails(Cause::NarrowHash) {
        steps.push("Give the ring more positions, and a 64-bit hash.".into());
    }
    let peak = row(&PEAK_TO_MEAN).and_then(|row| row.measured.or(row.theory));
    if cluster.copies == 1 && peak.is_some_and(|peak| peak > GOAL.peak) {
        steps.extend(more_points(results));
    }
    if let (Some(requests), Some(keys)) =
        (measured(&REQUEST_PEAK_TO_MEAN), measured(&LOAD_PEAK_TO_MEAN))
        && requests > MUCH_BUSIER * keys
    {
        steps.push(format!(
            "Requests are less even than keys ({} against {}), which more points cannot mend: \
             cache, copy or split the hottest keys.",
            times(requests),
            times(keys)
        ));
    }
    if !steps.is_empty() {
        report.findings.push(Finding::new(None, steps.join(" "), String::new()));
    }
}

fn more_points(results: &Results<'_>) -> Option<String> {
    let cluster = &results.study.cluster;
    let vnodes = || GOAL.fewest_vnodes(cluster.servers.iter().map(|server| server.weight));
    let step = match cluster.kind {
        SchemeKind::Ring => {
            let vnodes = vnodes().filter(|&enough| Some(enough) > cluster.scheme.vnodes())?;
            format!("set `vnodes` to {}", text::count(vnodes))
        }
        SchemeKind::Nginx => {
            let factor = Some(vnodes()?.div_ceil(NGINX_POINTS)).filter(|&factor| factor > 1)?;
            format!("multiply every weight by {}", text::count(factor))
        }
        SchemeKind::Ketama | SchemeKind::Twemproxy => {
            return Some(format!(
                "Under {} the servers average 160 points whatever their weights, so only another \
                 scheme, such as rendezvous, balances better.",
                cluster.kind
            ));
        }
        _ => return None,
    };
    Some(format!(
        "For a {} chance that no server holds over {} its fair share, {step}; most keys then move once.",
        text::percent(GOAL.confidence),
        times(GOAL.peak)
    ))
}
