//! The conclusions, in words.

use super::metrics::QUERIES;
use super::model::CacheModel;
use super::params::GuardKind;
use super::results::Results;
use super::setup::Setup;
use crate::experiment::common::Report;
use crate::record::{Finding, Verdict};
use crate::text;

pub(super) fn findings(report: &Report, results: &Results<'_>) -> Vec<Finding> {
    let Setup { demand, model, .. } = results.setup;
    let row_queries = model.row_misses(demand.requests);
    let absent_queries = results.expected_absent_queries(demand.requests);
    let queries = report.row(&QUERIES).and_then(|row| row.measured.or(row.theory));

    let mut sentences = vec![format!(
        "{} of the requests reach the database; {} are for ids that do not exist.",
        text::percent(queries.unwrap_or_default()),
        text::percent(demand.absent_share)
    )];
    if demand.absent_share > 0.0 {
        sentences.push(effect_of_guard(results.setup, row_queries + absent_queries));
    }
    let failure = report.rows.iter().find(|row| row.verdict == Verdict::Fail);
    if let Some(row) = failure {
        sentences.push(format!("It fails: {}.", row.note));
    }

    let time = model.characteristic_time;
    let formula = format!(
        "queries = misses on rows + absent ids that pass = {} + {} = {} in theory; misses = Σ p·e^(−pT), with T = {} requests",
        text::percent(row_queries),
        text::percent(absent_queries),
        text::percent(row_queries + absent_queries),
        if time < 1e29 { text::number(time.round()) } else { "∞".into() }
    );
    vec![Finding::new(failure.and_then(|row| row.cause), sentences.join(" "), formula)]
}

fn effect_of_guard(Setup { demand, guard, capacity, .. }: &Setup, expected_queries: f64) -> String {
    let unguarded =
        CacheModel::new(demand, false, *capacity).row_misses(demand.requests) + demand.absent_share;
    let unguarded_text = text::percent(unguarded);
    match guard.kind {
        GuardKind::None => "With no guard, every one of those is a query.".into(),
        GuardKind::Negative if expected_queries > unguarded => format!(
            "Caching their absence is worse than no guard ({unguarded_text}): they hardly come again, \
             and push rows out of the cache."
        ),
        GuardKind::Negative => format!("With no guard it would be {unguarded_text}."),
        filter => {
            let bytes = text::bytes(guard.bytes());
            format!("With no guard it would be {unguarded_text}; the {filter} guard takes {bytes}.")
        }
    }
}
