//! The record for a person: each case's rows, then its conclusions.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table};

use super::cells::{self, Cells, HEADINGS};
use crate::record::{Finding, Record, Row, Verdict};
use crate::text;

const WIDTH: usize = 100;
/// More cases than this get a line each, and only those that need a look get a table.
const MOST_CASES_IN_FULL: usize = 6;

pub(super) fn write(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}\n", text::printable(&record.scenario.title))?;
    let is_long = record.scenario.cases.len() > MOST_CASES_IN_FULL;
    if is_long {
        writeln!(out, "{}\n", overview(record))?;
    }
    let needs_a_look = |verdict| matches!(verdict, Some(Verdict::Fail | Verdict::Inconclusive));
    let shown = record.by_case().filter(|(case, _)| !is_long || needs_a_look(case.verdict));
    for (case, rows) in shown.take(MOST_CASES_IN_FULL) {
        if !case.case.is_empty() {
            writeln!(out, "{}", text::printable(&case.case))?;
        }
        writeln!(out, "{}\n", details(rows))?;
        record.findings_of(&case.case).try_for_each(|finding| write_finding(finding, out))?;
    }
    if is_long {
        writeln!(out, "--format csv has every row; --set narrows a sweep to one case in full.")?;
    }
    writeln!(out, "{}\n", summary(record))
}

/// One line on the whole run.
pub(crate) fn summary(record: &Record) -> String {
    let outcome = record.outcome();
    let cases = text::counted(record.scenario.cases.len() as u64, "case");
    format!("{}: {outcome} ({cases}: {})", text::printable(&record.scenario.name), record.tally())
}

fn write_finding(finding: &Finding, out: &mut dyn Write) -> io::Result<()> {
    let details = finding.examples.iter().chain([&finding.formula]).map(|detail| (4, detail));
    for (indent, paragraph) in [(2, &finding.sentence)].into_iter().chain(details) {
        for line in text::wrap(paragraph, WIDTH - indent).iter().filter(|line| !line.is_empty()) {
            writeln!(out, "{:indent$}{line}", "")?;
        }
    }
    writeln!(out)
}

fn details(rows: &[Row]) -> String {
    let line = |Cells { name, measured, theory, band, verdict, note, .. }| {
        // The conclusions below the table give a long note in full.
        vec![name, measured, theory, band, verdict.to_string(), text::fit(&note, 48)]
    };
    let headings = HEADINGS.iter().chain(&["note"]).map(ToString::to_string).collect();
    grid(headings, cells::of_case(rows).into_iter().map(line), 3)
}

/// A line for each case, with the metrics that tell most: `measured (theory)`.
fn overview(record: &Record) -> String {
    let find = |rows: &[Row], metric: &String| {
        rows.iter().find(|row| row.metric == *metric).map(Cells::of)
    };
    let metrics: Vec<&String> = (record.metrics.iter())
        .filter_map(|(metric, meaning)| meaning.headline.then_some(metric))
        .filter(|&metric| record.rows.iter().any(|row| row.metric == *metric))
        .collect();
    let both = |Cells { measured, theory, .. }| match theory.is_empty() {
        true => measured,
        false => format!("{measured} ({theory})"),
    };
    let lines = record.by_case().map(|(case, rows)| {
        let values = metrics.iter().map(|metric| find(rows, metric).map(both).unwrap_or_default());
        let verdict = Verdict::worst_of(rows).to_string();
        [text::fit(&case.case, 60)].into_iter().chain(values).chain([verdict]).collect()
    });
    let names = metrics.iter().map(|metric| text::printable(metric));
    let headings = ["case; measured (theory)".into()].into_iter().chain(names);
    grid(headings.chain(["verdict".into()]).collect(), lines, metrics.len())
}

/// The `numbers` columns after the first are aligned right.
fn grid(headings: Vec<String>, lines: impl Iterator<Item = Vec<String>>, numbers: usize) -> String {
    let mut table = Table::new();
    table.load_preset(comfy_table::presets::NOTHING).set_header(headings).add_rows(lines);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if (1..=numbers).contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
