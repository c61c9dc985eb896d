//! Says how even the shares are, and which points the ring lacks.

use crate::experiment::common::Report;
use crate::experiment::ring::metrics::{
    CHI_SQUARE, CV, LOAD_PEAK_TO_MEAN, LOST_POINTS, MIN_TO_MEAN, PEAK_TO_MEAN,
};
use crate::experiment::ring::results::Results;
use crate::experiment::ring::rows::point_collisions;
use crate::experiment::ring::sample::Sample;
use crate::record::{Cause, Finding, Row, Verdict};
use crate::scheme::FormulaInputs;
use crate::text::{self, times};

const MAX_NAMED_SERVERS: usize = 10;

pub(super) fn shares(report: &Report, results: &Results<'_>) -> Finding {
    let row = |metric| report.row(metric).expect("every ring has the summary rows");
    let peak = row(&PEAK_TO_MEAN);
    let size = text::count(results.names.len() as u64);
    let noun = results.setup.cluster.noun;
    let rings = results.setup.independent_shares_in(results.trials);

    let mut sentences = vec![match peak.measured.zip(row(&MIN_TO_MEAN).measured) {
        None => format!("The busiest of {size} {noun}s is compared with its fair share."),
        Some((peak, min)) => {
            let opening = if rings > 1 {
                format!("Over {}, the", text::counted(rings, "trial"))
            } else {
                "The".into()
            };
            format!(
                "{opening} busiest of {size} {noun}s holds {} its fair share, and the idlest {}.",
                times(peak),
                times(min)
            )
        }
    }];
    match (peak.theory, peak.high) {
        (Some(mean), Some(high)) => sentences.push(format!(
            "Chance gives the busiest {} on average, and up to {}.",
            times(mean),
            times(high)
        )),
        (Some(mean), None) => sentences.push(format!("Theory gives the busiest {}.", times(mean))),
        (None, _) => {}
    }
    // A server with no points has a finding of its own, which explains whatever else fails.
    let failure = first_failure(report).filter(|_| !results.setup.model.means.contains(&0.0));
    if let Some(Row { label, note, .. }) = failure {
        let at_server = if label.is_empty() { String::new() } else { format!(" at {label}") };
        let reason = note.first().map(ToString::to_string).unwrap_or_default();
        sentences.push(format!("It fails{at_server}: {reason}."));
    }
    let cause = failure.and_then(|row| row.cause);
    Finding {
        examples: results.samples.first().map(|first| extremes(first, results)).unwrap_or_default(),
        ..Finding::new(cause, sentences.join(" "), formula(results, row(&CV).theory))
    }
}

/// Looks among the rows on balance, which come first and end with `load_peak_to_mean`.
fn first_failure(report: &Report) -> Option<&Row> {
    let last = report.rows.iter().position(|row| row.metric == LOAD_PEAK_TO_MEAN.name)?;
    // Observed counts have a finding of their own.
    let observed = report.rows.iter().position(|row| row.metric == CHI_SQUARE.name);
    report.rows[..observed.unwrap_or(last + 1)].iter().find(|row| row.verdict == Verdict::Fail)
}

/// Describes the busiest server and the idlest.
fn extremes(sample: &Sample, results: &Results<'_>) -> Vec<String> {
    let fair_shares = &results.fair_shares;
    let ratio = |&server: &usize| sample.shares[server] / fair_shares[server];
    let by_ratio = |a: &usize, b: &usize| ratio(a).total_cmp(&ratio(b));
    let servers = 0..fair_shares.len();
    let describe = |server: usize| {
        let [share, fair] = [sample.shares[server], fair_shares[server]].map(text::percent);
        format!("{}: a share of {share}, for {fair} of the weight", results.names[server])
    };
    [servers.clone().max_by(by_ratio), servers.min_by(by_ratio)]
        .into_iter()
        .flatten()
        .map(describe)
        .collect()
}

fn formula(results: &Results<'_>, cv: Option<f64>) -> String {
    let cluster = &results.setup.cluster;
    if cluster.copies > 1 {
        return format!(
            "each key has {} copies, on servers drawn in turn by weight",
            cluster.copies
        );
    }
    let keys = results.setup.common.n;
    cluster.scheme.balance_formula(&FormulaInputs { servers: &cluster.servers, keys, cv })
}

pub(super) fn lost_points(report: &Report, results: &Results<'_>) -> Option<Finding> {
    let collisions = point_collisions(results)?;
    let audits = results.samples.iter().rev().map(|sample| &sample.audit);
    let worst = audits
        .max_by_key(|audit| (audit.repeated_labels, audit.lost_points))
        .filter(|audit| audit.lost_points > 0)?;
    let [lost, points] = [worst.lost_points, collisions.draws].map(text::count);
    let (cause, sentence) = if worst.repeated_labels > 0 {
        let sentence = format!(
            "Collisions cost {lost} of {points} points, {} because two labels are the same text. \
             Put a separator that no name holds between `{{server}}` and `{{i}}`.",
            text::count(worst.repeated_labels)
        );
        (Some(Cause::CollidingLabels), sentence)
    } else {
        let expected = text::number(collisions.mean());
        let sentence =
            format!("Collisions cost {lost} of {points} points; chance costs {expected}.");
        (report.row(&LOST_POINTS)?.cause, sentence)
    };
    let formula = format!(
        "lost = V − S × (1 − (1 − 1/S)^V), with S = {} positions",
        text::number(collisions.values)
    );
    Some(Finding { examples: worst.examples.clone(), ..Finding::new(cause, sentence, formula) })
}

pub(super) fn servers_without_points(results: &Results<'_>) -> Option<Finding> {
    let cluster = &results.setup.cluster;
    let layout = cluster.scheme.ring_layout()?;
    let counts = layout.point_counts(&cluster.servers);
    let starved: Vec<usize> = (0..counts.len()).filter(|&server| counts[server] == 0).collect();
    if starved.is_empty() {
        return None;
    }
    let rounding = layout.rule.rounding();
    let sentence = format!(
        "Rounding leaves {} with no points, and so with no keys. {}.",
        text::counted(starved.len() as u64, "server"),
        rounding.fix
    );
    let describe = |&server: &usize| {
        format!("{}: weight {}", results.names[server], cluster.servers[server].weight)
    };
    let examples = starved.iter().take(MAX_NAMED_SERVERS).map(describe).collect();
    Some(Finding {
        examples,
        ..Finding::new(Some(Cause::NoPoints), sentence, rounding.formula.into())
    })
}
