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

pub(super) fn write_finding(finding: &Finding, out: &mut dyn Write) -> io::Result<()> {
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

/// A line for each case, with the metrics that tell most.
fn overview(record: &Record) -> String {
    let of_metric = |metric: &String| -> Vec<Option<&Row>> {
        record.by_case().map(|(_, rows)| rows.iter().find(|row| row.metric == *metric)).collect()
    };
    let value = |row: &Row| match Cells::of(row) {
        Cells { measured, theory, .. } if measured.is_empty() || theory.is_empty() => {
            measured + &theory
        }
        Cells { measured, theory, .. } => format!("{measured} ({theory})"),
    };
    let heading = if record.predicted { "case" } else { "case; measured (theory)" };
    let mut columns = vec![(
        heading.to_owned(),
        record.by_case().map(|(case, _)| text::fit(&case.case, 60)).collect(),
    )];
    for (metric, _) in record.metrics.iter().filter(|(_, meaning)| meaning.headline) {
        let values: Vec<String> =
            of_metric(metric).into_iter().map(|row| row.map(value).unwrap_or_default()).collect();
        if values.iter().any(|value| !value.is_empty()) {
            columns.push((text::printable(metric), values));
        }
    }
    let numbers = columns.len() - 1;
    if record.rows.iter().any(|row| row.verdict != Verdict::Info) {
        let verdicts = record.by_case().map(|(_, rows)| Verdict::worst_of(rows).to_string());
        columns.push(("verdict".into(), verdicts.collect()));
    }
    let line = |case: usize| columns.iter().map(|(_, values)| values[case].clone()).collect();
    let headings = columns.iter().map(|(heading, _)| heading.clone()).collect();
    grid(headings, (0..record.scenario.cases.len()).map(line), numbers)
}

/// The `numbers` columns after the first are aligned right.
pub(super) fn grid(
    headings: Vec<String>,
    lines: impl Iterator<Item = Vec<String>>,
    numbers: usize,
) -> String {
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
