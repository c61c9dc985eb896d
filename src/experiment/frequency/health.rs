//! The most frequent keys. The count is exact whatever else happens, so only uneven partitions are a problem.

use super::answer::what_was_read;
use super::metrics::{LARGEST_PARTITION, PEAK_MEMORY, TOP_COUNT};
use super::results::Results;
use crate::experiment::common::what_was_read::in_one_paragraph;
use crate::experiment::common::{Assessment, Candidate, Report};
use crate::record::{Answer, Bar, BarChart, Fact, Health, Score};
use crate::text;

const MAX_BARS: usize = 10;

pub(super) fn assess(report: &Report, results: &Results<'_>) -> Assessment {
    let Results { setup, first, .. } = *results;
    let total = first.map_or(setup.records(), |sample| sample.occurrences_read) as f64;
    let counts = report
        .rows_of(&TOP_COUNT)
        .filter_map(|row| Some((text::fit_middle(&row.label, 60), row.measured.or(row.theory)?)));
    let top: Vec<(String, f64)> = counts.take(MAX_BARS).collect();
    let has_repeats = top.first().is_some_and(|&(_, count)| count > 1.0);
    let distinct = first.map(|sample| text::counted(sample.distinct_keys(), "distinct key"));
    let result = match (top.first(), distinct) {
        (Some((key, count)), distinct) if has_repeats => format!(
            "The most frequent {} is `{key}`, with {} of {} requests, or {}.",
            distinct.map_or("key, in theory,".into(), |keys| format!("of {keys}")),
            text::number(*count),
            text::number(total),
            text::percent(count / total)
        ),
        (_, Some(keys)) => format!("None of the {keys} occurs twice."),
        _ => "It takes a run to find the most frequent keys.".into(),
    };
    let failure = report.failures().next();
    let largest = report
        .row(&LARGEST_PARTITION)
        .and_then(|row| Some(row.measured? / row.theory?))
        .filter(|ratio| ratio.is_finite());
    let bar = |(key, count): &(String, f64)| Bar::new(key, *count, text::number(*count));
    let memory = report.value(&PEAK_MEMORY).map(|peak| {
        format!("{} of a budget of {}", text::bytes(peak as u64), text::bytes(setup.budget))
    });
    let answer = Answer {
        health: if first.is_some() {
            Health::from_problem(failure.is_some())
        } else {
            Health::Unknown
        },
        headline: match failure.and_then(|row| row.note.first()) {
            Some(note) => format!("{result} But {note}."),
            None => result,
        },
        chart: (has_repeats && top.len() > 1).then(|| BarChart {
            title: "The most frequent keys".into(),
            bars: top.iter().map(bar).collect(),
            reference: None,
        }),
        facts: memory.map(|memory| Fact::new("Memory", memory)).into_iter().collect(),
        what_was_read: what_was_read(results).as_ref().map(in_one_paragraph),
        score: largest.map(|value| Score {
            value,
            rank: value,
            text: format!("the largest partition holds {} what chance gives", text::times(value)),
        }),
        ..Answer::default()
    };
    Assessment {
        answer,
        candidates: Candidate::for_hash_failures(report, &setup.common),
        ..Assessment::default()
    }
}
