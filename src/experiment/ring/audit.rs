//! Points that a ring never gets, or loses to collisions.

use super::metrics::{COLLIDING_LABELS, LOST_POINTS};
use super::results::Results;
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::record::{Cause, Finding, Verdict};
use crate::record::{Note, Statistic};
use crate::scheme::Points;
use crate::text;
use crate::theory::occupancy::Collisions;

const NAMED_SERVERS: usize = 10;

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let Results { study, samples, alpha, .. } = *results;
    let cluster = &study.cluster;
    let Some(circle) = cluster.scheme.circle() else { return };
    let (points, circles) = (cluster.scheme.total_points(&cluster.servers), results.circles());
    let distribution = Collisions { draws: points, values: circle.size(cluster.hash) };

    let repeated = max_of(samples, |sample| sample.audit.repeated_labels as f64);
    let why = "two points have the same label, so one is lost under any hash";
    report.add(
        COLLIDING_LABELS.reading(repeated).exactly(0.0, "").on_failure(Cause::CollidingLabels, why),
    );
    let hash = circle.points.hash_name(cluster.hash);
    let (cause, why) = match repeated {
        Some(1.0..) => (Cause::CollidingLabels, why.into()),
        _ => (
            Cause::PoorHash,
            format!("the hash {hash} gives more points one position than chance allows"),
        ),
    };
    let lost = LOST_POINTS.reading(mean_of(samples, |sample| sample.audit.lost_points as f64));
    let lost = lost
        .theory(distribution.mean())
        .at_most(distribution.band(circles, alpha).high)
        .on_failure(cause, why);
    let has_failed =
        report.add(lost.note(Note::Trials(Statistic::Mean, circles))).verdict == Verdict::Fail;

    let audits = samples.iter().rev().map(|sample| &sample.audit);
    let worst = audits.max_by_key(|audit| (audit.repeated_labels, audit.lost_points));
    if let Some(audit) = worst.filter(|audit| audit.lost_points > 0) {
        let lost = format!(
            "Collisions cost {} of {} points",
            text::count(audit.lost_points),
            text::count(points)
        );
        let sentence = match audit.repeated_labels {
            0 => format!("{lost}; chance costs {}.", text::number(distribution.mean())),
            repeated => format!(
                "{lost}, {} because two labels are the same text. \
                 Put a separator that no name holds between `{{server}}` and `{{i}}`.",
                text::count(repeated)
            ),
        };
        let formula = format!(
            "lost = V − S × (1 − (1 − 1/S)^V), with S = {} positions",
            text::number(distribution.values)
        );
        let cause = (has_failed || audit.repeated_labels > 0).then_some(cause);
        report.findings.push(Finding {
            examples: audit.examples.clone(),
            ..Finding::new(cause, sentence, formula)
        });
    }
    report.findings.extend(without_points(results, &circle.points));
}

fn without_points(results: &Results<'_>, points: &Points) -> Option<Finding> {
    let servers = &results.study.cluster.servers;
    let counts = points.counts(servers);
    let starved: Vec<usize> = (0..servers.len()).filter(|&server| counts[server] == 0).collect();
    let (fix, formula) = match points {
        _ if starved.is_empty() => return None,
        Points::Ketama | Points::Twemproxy => {
            ("Bring the weights closer together", "points = 4 × ⌊40 × N × weight / all weights⌋")
        }
        _ => ("Raise `vnodes`", "points = vnodes × weight, rounded"),
    };
    let sentence = format!(
        "Rounding leaves {} with no points, and so with no keys. {fix}.",
        text::counted(starved.len() as u64, "server")
    );
    let named =
        |&server: &usize| format!("{}: weight {}", results.names[server], servers[server].weight);
    let examples = starved.iter().take(NAMED_SERVERS).map(named).collect();
    Some(Finding { examples, ..Finding::new(Some(Cause::NoPoints), sentence, formula.into()) })
}
