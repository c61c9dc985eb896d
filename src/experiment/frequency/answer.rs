//! The conclusions, in words.

use super::results::Results;
use crate::experiment::common::Report;
use crate::experiment::common::what_was_read::WhatWasRead;
use crate::record::{Finding, Verdict};
use crate::text;

pub(super) fn findings(report: &Report, results: &Results<'_>) -> Vec<Finding> {
    most_frequent(results)
        .into_iter()
        .chain([partitions(report, results)])
        .chain(what_was_read(results))
        .collect()
}

pub(super) fn what_was_read(&Results { setup, first, .. }: &Results<'_>) -> Option<Finding> {
    let sample = first?;
    let file = sample.file.as_ref()?;
    let read = WhatWasRead {
        source: &file.source,
        requests: sample.occurrences_read as f64,
        distinct_keys: sample.distinct_keys(),
        lines_left_out: file.lines_left_out,
    };
    Some(read.finding(&setup.common, sample.top.iter().map(|(key, _)| key.clone())))
}

fn most_frequent(&Results { setup, first, .. }: &Results<'_>) -> Option<Finding> {
    let sample = first?;
    let (key, count) = sample.top.first()?;
    let keys = text::counted(sample.distinct_keys(), "distinct key");
    if *count == 1 && sample.occurrences_read > 1 {
        let sentence = format!(
            "None of the {keys} occurs twice. Repeats come from `keys.zipf`, or from a key file."
        );
        return Some(Finding::new(None, sentence, String::new()));
    }

    let partition = setup.common.hash.one(key) % setup.partitions;
    let largest = (0..).zip(&sample.partitions).max_by_key(|(_, counts)| counts.occurrences);
    let largest: u64 = largest.map_or(0, |(index, _)| index);
    let comparison = if partition == largest {
        "which is also the largest".into()
    } else {
        format!("and the largest is {largest}: that is why every partition's winners are compared")
    };
    let sentence = format!(
        "The most frequent of {keys} is `{}`, with {} of {}. It lies in partition {partition}, {comparison}.",
        text::excerpt(&setup.common.format_key(key)),
        text::count(*count),
        text::count(sample.occurrences_read)
    );
    Some(Finding::new(None, sentence, String::new()))
}

fn partitions(report: &Report, &Results { setup, first, .. }: &Results<'_>) -> Finding {
    let mut clauses = vec![format!(
        "{} partitions are counted in a budget of {}",
        setup.partitions,
        text::bytes(setup.budget)
    )];
    if let Some(sample) = first {
        clauses.push(format!(
            ", of which buffers and tables took {}",
            text::bytes(sample.peak_memory)
        ));
    }
    if let Some(partitions) = setup.min_partitions {
        clauses.push(format!("; counted one at a time, {} would do", text::count(partitions)));
    }
    let failure = report.rows.iter().find(|row| row.verdict == Verdict::Fail);
    if let Some(row) = failure {
        clauses.push(format!(". It fails: {}", row.note));
    }
    let formula = "a partition's distinct keys are Binomial(D, 1/P); each takes 30 bytes, and its own if it has over 15";
    Finding::new(failure.and_then(|row| row.cause), clauses.concat() + ".", formula.into())
}
