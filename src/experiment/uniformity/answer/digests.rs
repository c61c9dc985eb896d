//! The conclusions about the hash itself: its collisions, its biased bits and its avalanche.

use crate::experiment::common::Report;
use crate::experiment::uniformity::collisions::{CollidingPair, End};
use crate::experiment::uniformity::metrics::{
    AVALANCHE_BIAS, BIT_BIAS, COLLISIONS, TRUNCATED_COLLISIONS,
};
use crate::experiment::uniformity::results::Results;
use crate::keys::TrialSeed;
use crate::record::{Cause, Finding, Row, Verdict};
use crate::text;

pub(super) fn collisions(report: &Report, results: &Results<'_>) -> Option<Finding> {
    let common = &results.setup.common;
    let width = common.hash.width;
    let pairs = &results.collisions.first()?.pairs;
    let full_width = report.row(&COLLISIONS)?;
    let failures = report.rows_of(&TRUNCATED_COLLISIONS).filter(|row| row.verdict == Verdict::Fail);
    let widest_failure =
        failures.max_by(|a, b| a.x.unwrap_or_default().total_cmp(&b.x.unwrap_or_default()));

    let mut sentences = vec![format!("On all {width} bits, {}.", compare_with_chance(full_width))];
    let mut end = End::High;
    if full_width.verdict == Verdict::Fail {
        sentences.push("That is too many.".into());
    } else if let Some(row) = widest_failure {
        let bits = row.x.unwrap_or_default();
        sentences.push(format!(
            "But on the {} {bits} bits {}.",
            row.label,
            compare_with_chance(row)
        ));
        if row.label == End::Low.to_string() {
            end = End::Low;
        }
    } else if report.row(&TRUNCATED_COLLISIONS).is_some() {
        sentences.push("Its high and its low bits collide no more than chance allows.".into());
    }

    let keys = common.keys.for_trial(TrialSeed::new(common.seed, 0));
    let describe = |pair: &CollidingPair| {
        let [first, second] =
            pair.keys.map(|key| text::fit_middle(&common.format_key(&keys.key(key)), 80));
        if pair.bits == width {
            format!("`{first}` and `{second}` have the same digest")
        } else {
            format!("`{first}` and `{second}` share their {} {} bits", pair.end, pair.bits)
        }
    };
    let failure = Some(full_width).filter(|row| row.verdict == Verdict::Fail).or(widest_failure);
    let has_failed = failure.is_some();
    if let Some(row) = failure.filter(|row| row.cause != Some(Cause::PoorHash)) {
        sentences.push(format!("It fails: {}.", row.note));
    }
    let examples =
        pairs.iter().filter(|pair| pair.end == end && (has_failed || pair.bits == width));
    let formula = format!(
        "collisions = n − S × (1 − (1 − 1/S)^n), with n = {} and S = 2^bits",
        text::count(common.n)
    );
    Some(Finding {
        examples: examples.map(describe).collect(),
        ..Finding::new(failure.and_then(|row| row.cause), sentences.join(" "), formula)
    })
}

fn compare_with_chance(row: &Row) -> String {
    let [measured, theory] =
        [row.measured, row.theory].map(|value| text::number(value.unwrap_or_default()));
    format!("{measured} keys collide, where chance gives {theory}")
}

pub(super) fn bit_bias(report: &Report, results: &Results<'_>) -> Option<Finding> {
    let limit = results.bit_bias_limit();
    let bias = |row: &Row| row.measured.unwrap_or_default();
    let biased: Vec<&Row> = report.rows_of(&BIT_BIAS).filter(|row| bias(row) > limit).collect();
    let worst = biased.iter().max_by(|a, b| bias(a).total_cmp(&bias(b)))?;
    let sentence = format!(
        "{} of the {} output bits are biased: bit {} by {}, where chance allows {}.",
        biased.len(),
        results.setup.common.hash.width,
        worst.x.unwrap_or_default(),
        text::percent(bias(worst)),
        text::percent(limit)
    );
    Some(Finding::new(worst.cause, sentence, "bias = |2 × ones / n − 1|".into()))
}

pub(super) fn avalanche(report: &Report, results: &Results<'_>) -> Option<Finding> {
    // With so few keys that chance could give any bias, there is nothing to say.
    let avalanche = results.avalanche.as_ref().filter(|avalanche| avalanche.limit < 1.0)?;
    let worst = avalanche.worst_cell()?;
    let pairs = avalanche.tosses.tosses;
    let sentence = if worst.bias > avalanche.limit {
        format!(
            "Avalanche is incomplete: when input bit {} flips, output bit {} flips {} of the time, not half.",
            worst.input,
            worst.output,
            text::percent(worst.flips as f64 / pairs as f64)
        )
    } else {
        "Avalanche is complete: every input bit flips every output bit about half of the time."
            .into()
    };
    let formula = format!(
        "worst |2 × flips / T − 1| of {} × {} cells, with T = {} pairs: {}; chance allows {}",
        avalanche.inputs,
        avalanche.outputs,
        text::count(pairs),
        text::percent(worst.bias),
        text::percent(avalanche.limit)
    );
    Some(Finding::new(report.row(&AVALANCHE_BIAS)?.cause, sentence, formula))
}
