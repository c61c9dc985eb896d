//! Whether ids that do not exist load the database, and what to try if so.

use super::metrics::{HIT_RATIO, QUERIES};
use super::params::{GUARD, GuardKind, P};
use super::results::Results;
use super::setup::Setup;
use crate::experiment::common::{Assessment, Candidate, Report};
use crate::record::{Answer, Bar, BarChart, Fact, Health, Score};
use crate::text::{self, percent};

/// Absent ids are a problem if they cause this share of the queries, and this share of the requests.
const MAX_ABSENT_SHARE_OF_QUERIES: f64 = 0.2;
const NEGLIGIBLE_SHARE_OF_REQUESTS: f64 = 0.01;

pub(super) fn assess(report: &Report, results: &Results<'_>) -> Assessment {
    let Setup { demand, guard, common, .. } = results.setup;
    let queries = report.value(&QUERIES).unwrap_or_default();
    let absent_queries = results.expected_absent_queries(demand.requests).min(queries);
    let failure = report.failures().next();
    let is_penetrated =
        absent_queries > NEGLIGIBLE_SHARE_OF_REQUESTS.max(MAX_ABSENT_SHARE_OF_QUERIES * queries);

    let opening = if results.samples.is_empty() { "In theory, " } else { "" };
    let load = format!("{} of the requests reach the database", percent(queries));
    let reason = match failure.and_then(|row| row.note.first()) {
        Some(note) => format!("That is more than it should be: {note}."),
        None if is_penetrated => format!(
            "Ids that do not exist cause {} of those queries.",
            percent(absent_queries / queries)
        ),
        None => "Few of those queries are for ids that do not exist.".into(),
    };
    let memory = if guard.filter.is_some() {
        format!(", with a guard of {}", text::bytes((guard.bytes() as f64 / common.scale) as u64))
    } else {
        String::new()
    };
    let bar = |label: &str, share: f64| Bar::new(label, share, percent(share));
    let bars = vec![
        bar("served by the cache or the guard", 1.0 - queries),
        bar("queries for rows", queries - absent_queries),
        Bar { is_over_limit: is_penetrated, ..bar("queries for absent ids", absent_queries) },
    ];
    let mut facts = vec![Fact::new(
        "Ids that do not exist",
        format!("{} of the requests", percent(demand.absent_share)),
    )];
    facts.extend(
        report.value(&HIT_RATIO).map(|hits| Fact::new("Hit ratio for rows", percent(hits))),
    );
    let answer = Answer {
        health: Health::from_problem(is_penetrated || failure.is_some()),
        headline: format!("{opening}{load}{memory}. {reason}"),
        chart: Some(BarChart { title: "Where the requests end".into(), bars, reference: None }),
        facts,
        score: Some(Score { value: queries, rank: queries, text: load + &memory }),
        ..Answer::default()
    };

    let mut candidates = Candidate::for_hash_failures(report, common);
    let with_guard = |action: &str, kind: GuardKind| Candidate::new(action).set(&GUARD, kind);
    candidates.push(
        with_guard("Put a Bloom filter for a rate of 1% before the cache", GuardKind::Bloom)
            .set(&P, 0.01),
    );
    if demand.absent_keys.is_some() {
        candidates.push(with_guard("Cache the absence of an id too", GuardKind::Negative));
    }
    Assessment { answer, candidates, ..Assessment::default() }
}
