//! The conclusions, in words.

use super::diagnose;
use super::metrics::{
    BITS_SET, FALSE_POSITIVES, FULL_SCALE_RATE, RATE, RATE_BY_FILL, REFUSED_KEYS, TARGET_RATE,
    WRONGLY_DROPPED,
};
use super::results::Results;
use super::setup::Setup;
use crate::experiment::common::Report;
use crate::record::{Cause, Finding, Row, Verdict};
use crate::text;

pub(super) fn findings(report: &Report, results: &Results<'_>) -> Vec<Finding> {
    let findings = [
        refused_keys(report, results),
        rate(report, results),
        dropped_keys(report, results),
        full_scale(report, results.setup),
    ];
    findings.into_iter().flatten().collect()
}

fn refused_keys(report: &Report, results: &Results<'_>) -> Option<Finding> {
    let filter = &results.setup.filter;
    report.row(&REFUSED_KEYS).filter(|_| results.keys_held < filter.request.keys)?;
    let sentence =
        format!("Keys are refused: {}.", diagnose::refused_keys(filter, results.keys_held));
    Some(Finding::new(Some(Cause::Overfull), sentence, String::new()))
}

fn rate(report: &Report, results: &Results<'_>) -> Option<Finding> {
    let rate = report.row(&RATE)?;
    let model = results.final_model();
    let predicted =
        text::rate(model.rate()) + if model.omission.is_some() { " or somewhat more" } else { "" };
    let result = match rate.measured.map(text::rate) {
        None => format!("Theory predicts a false-positive rate of {predicted}"),
        Some(bound) if rate.is_upper_bound() => {
            format!(
                "No false positive was seen, so the rate is below {bound}; theory says {predicted}"
            )
        }
        Some(measured) => format!("The false-positive rate is {measured}; theory says {predicted}"),
    };

    // A missed target says most, and after it a departure from the model.
    let against_target = report.row(&TARGET_RATE);
    let has_failed = |row: &&Row| row.verdict == Verdict::Fail;
    let modelled = [&BITS_SET, &FALSE_POSITIVES, &RATE, &RATE_BY_FILL, &WRONGLY_DROPPED];
    let off_model = modelled.into_iter().flat_map(|metric| report.rows_of(metric)).find(has_failed);
    let judged = against_target.filter(has_failed).or(off_model).or(against_target).unwrap_or(rate);
    let target = results.setup.target.filter(|_| judged.metric == TARGET_RATE.name).map(text::rate);
    let verdict = match (judged.verdict, target) {
        (Verdict::Fail, Some(target)) => {
            format!(" That misses the target of {target}: {}.", judged.note)
        }
        (Verdict::Fail, None) => {
            format!(
                " It fails: {}.",
                judged.note.first().map(ToString::to_string).unwrap_or_default()
            )
        }
        (Verdict::Inconclusive, _) => format!(" That is inconclusive: {}.", judged.note),
        (Verdict::Pass, Some(target)) => format!(" That meets the target of {target}."),
        _ => String::new(),
    };
    let formula = results.setup.filter.formula(results.keys_held);
    Some(Finding::new(judged.cause, format!("{result}.{verdict}"), formula))
}

fn dropped_keys(report: &Report, results: &Results<'_>) -> Option<Finding> {
    let row = report.row(&WRONGLY_DROPPED)?;
    let theory = row.theory.unwrap_or(0.0);
    let (count, verb) = row.measured.map_or((theory, "will be"), |count| (count, "were"));
    let sentence = format!(
        "Of {} new keys, {} ({}) {verb} wrongly dropped as seen.",
        text::number(results.keys_held.round()),
        text::number(count.round()),
        text::rate(count / results.keys_held)
    );
    let formula = format!("dropped = Σ of the rate that each key meets = {}", text::number(theory));
    Some(Finding::new(None, sentence, formula))
}

/// Speaks of the full-scale filter if the run was a scale model, or if only theory shows a miss.
fn full_scale(report: &Report, setup: &Setup) -> Option<Finding> {
    let row = report.row(&FULL_SCALE_RATE)?;
    let Setup { full_scale: filter, common, .. } = setup;
    let fails = row.verdict == Verdict::Fail;
    let was_seen_to_fail = report.row(&TARGET_RATE).is_some_and(|row| row.verdict == Verdict::Fail);
    if row.cause == Some(Cause::CannotBeBuilt) {
        let keys = text::counted(common.full_n, "key");
        let sentence = format!(
            "The filter for {keys} would take {}, but {}.",
            text::bytes(filter.dimensions.bytes()),
            row.note
        );
        return Some(Finding::new(row.cause, sentence, String::new()));
    }
    let is_scale_model = common.n < common.full_n;
    if filter.will_refuse_keys() || (!is_scale_model && (!fails || was_seen_to_fail)) {
        return None;
    }
    let fill = filter.request.keys / filter.request.capacity;
    let filled = if (fill - 1.0).abs() < 0.005 {
        String::new()
    } else {
        format!(" and filled to {}", text::percent(fill))
    };
    let reason = if fails { format!(": {}", row.note) } else { String::new() };
    let sentence = format!(
        "At the full {}, in {}{filled}, the rate will be {}{reason}.",
        text::counted(common.full_n, "key"),
        text::bytes(filter.dimensions.bytes()),
        text::rate(filter.final_model().rate())
    );
    Some(Finding::new(row.cause, sentence, filter.formula(filter.request.keys)))
}
