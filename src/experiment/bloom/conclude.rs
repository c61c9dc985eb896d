//! The filter's results in words.

use super::Bloom;
use super::design::{Design, Shape};
use super::metrics::{FULL_SCALE_RATE, RATE, REFUSED_KEYS, TARGET_RATE, WRONGLY_DROPPED};
use super::report::Results;
use crate::experiment::Report;
use crate::filter::{Blocks, Scheme};
use crate::record::{Cause, Finding, Row, Verdict};
use crate::text;
use crate::theory::filter::Stepping;

pub(super) fn findings(results: &Results<'_>, report: &Report) -> Vec<Finding> {
    let Bloom { design, full, common, .. } = results.study;
    let row = |metric| report.rows_of(metric).next();
    let mut findings = Vec::new();
    if results.held < design.keys && row(&REFUSED_KEYS).is_some() {
        let sentence =
            format!("Keys are refused: {}.", super::diagnose::no_room(design, results.held));
        findings.push(Finding::new(Some(Cause::Overfull), sentence, String::new()));
    }
    findings.extend(row(&RATE).map(|rate| on_rate(results, report, rate)));
    if let Some(dropped) = row(&WRONGLY_DROPPED) {
        let (count, verb) = dropped
            .measured
            .map_or((dropped.theory.unwrap_or(0.0), "will be"), |count| (count, "were"));
        let sentence = format!(
            "Of {} new keys, {} ({}) {verb} wrongly dropped as seen.",
            text::number(results.held.round()),
            text::number(count.round()),
            text::rate(count / results.held)
        );
        let formula = format!(
            "dropped = Σ of the rate that each key meets = {}",
            text::number(dropped.theory.unwrap_or(0.0))
        );
        findings.push(Finding::new(None, sentence, formula));
    }
    if let Some(full_scale) = row(&FULL_SCALE_RATE) {
        let fails = full_scale.verdict == Verdict::Fail;
        let fails_unseen =
            fails && row(&TARGET_RATE).is_none_or(|row| row.verdict != Verdict::Fail);
        if common.n < common.full_n || fails_unseen {
            let why = if fails { format!(": {}", full_scale.note) } else { String::new() };
            let (keys, size) = (text::counted(common.full_n, "key"), text::bytes(full.bytes()));
            let fill = full.keys / full.capacity;
            let filled = if (fill - 1.0).abs() < 0.005 {
                String::new()
            } else {
                format!(" and filled to {}", text::percent(fill))
            };
            let sentence = format!(
                "At the full {keys}, in {size}{filled}, the rate will be {}{why}.",
                text::rate(full.outlook().rate())
            );
            findings.push(Finding {
                cause: full_scale.cause,
                ..Finding::new(None, sentence, formula(full))
            });
        }
    }
    findings
}

fn on_rate(results: &Results<'_>, report: &Report, rate: &Row) -> Finding {
    let or_more = if results.outlook().is_rough { " or somewhat more" } else { "" };
    let predicted = text::rate(results.outlook().rate()) + or_more;
    let result = match rate.measured.map(text::rate) {
        None => format!("Theory predicts a false-positive rate of {predicted}"),
        Some(bound) if rate.is_upper_bound() => {
            format!(
                "No false positive was seen, so the rate is below {bound}; theory says {predicted}"
            )
        }
        Some(measured) => format!("The false-positive rate is {measured}; theory says {predicted}"),
    };
    let (goal, against_target) =
        (results.study.target.map(text::rate), report.rows_of(&TARGET_RATE).next());
    let failure = report.rows.iter().find(|row| {
        row.verdict == Verdict::Fail
            && [Cause::PoorHash, Cause::MissingBits].iter().any(|cause| row.cause == Some(*cause))
    });
    let judged = against_target
        .filter(|row| row.verdict == Verdict::Fail)
        .or(failure)
        .or(against_target)
        .unwrap_or(rate);
    let verdict = match (judged.verdict, goal.filter(|_| Some(judged) == against_target)) {
        (Verdict::Fail, Some(goal)) => {
            format!(". That misses the target of {goal}: {}", judged.note)
        }
        (Verdict::Fail, None) => {
            format!(
                ". It fails: {}",
                judged.note.first().map(ToString::to_string).unwrap_or_default()
            )
        }
        (Verdict::Inconclusive, _) => format!(". That is inconclusive: {}", judged.note),
        (Verdict::Pass, Some(goal)) => format!(". That meets the target of {goal}"),
        _ => String::new(),
    };
    let design = Design { keys: results.held, ..results.study.design.clone() };
    Finding {
        cause: judged.cause,
        ..Finding::new(None, format!("{result}{verdict}."), formula(&design))
    }
}

fn formula(design: &Design) -> String {
    let (n, m, k) = (text::number(design.keys.round()), text::number(design.bits), design.k);
    let outlook = design.outlook();
    let own = match &design.shape {
        Shape::BloomFilter(Scheme::Integer(_), _) => {
            return format!("one bit for each integer below {m}");
        }
        Shape::BloomFilter(_, scatter) => {
            let reach =
                text::number(scatter.range.map_or(scatter.bits, |range| range.min(scatter.bits)));
            let stepping =
                if scatter.stepping == Stepping::None { "" } else { " + double hashing's excess" };
            format!("(1 − e^(−kn/m))^k{stepping}, with k = {k}, n = {n}, m = {reach}")
        }
        Shape::Blocked(kind) => {
            let block = if *kind == Blocks::Split {
                "(1 − (31/32)^j)^8".into()
            } else {
                format!("E[(bits set / 512)^{k}]")
            };
            format!(
                "Σ P(j keys in a block) × {block}, with n = {n} in {} blocks",
                text::number(design.bits / kind.bits() as f64)
            )
        }
        Shape::Cuckoo { buckets, fingerprint_bits } => {
            format!(
                "1 − (1 − 2 / (b × (2^f − 1)))^n, with b = {}, f = {fingerprint_bits}, n = {n}",
                text::number(*buckets)
            )
        }
        Shape::Fuse { fingerprint_bits } => format!("2^−f, with f = {fingerprint_bits}"),
        Shape::Layers(_) => {
            format!("1 − Π over layers of (1 − (1 − e^(−kn/m))^k), with n = {n} and m = {m} in all")
        }
    };
    let floor = outlook.hashes.width.filter(|_| outlook.hashes.floor() > outlook.rate() / 1e4).map(
        |width| {
            format!(
                ", on a floor of 1 − (1 − 2^−{width})^n = {}",
                text::number(outlook.hashes.floor())
            )
        },
    );
    format!("rate = {own}{}: {}", floor.unwrap_or_default(), text::number(outlook.rate()))
}
