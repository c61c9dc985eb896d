//! The tidy CSV: one row for each result, with the case's parameters beside it.

use std::io::{self, Write};

use indexmap::IndexSet;
use serde_json::Value;

use crate::record::{Cause, Record, Row};

const COLUMNS: [&str; 15] = [
    "scenario",
    "experiment",
    "case",
    "metric",
    "x",
    "label",
    "measured",
    "theory",
    "low",
    "high",
    "baseline",
    "unit",
    "verdict",
    "cause",
    "note",
];

pub(super) fn write<'a>(records: &'a [Record], out: &mut dyn Write) -> io::Result<()> {
    let with_earlier_run = |record: &'a Record| {
        let name = &record.scenario.name;
        let before =
            record.before.as_ref().map(|before| (format!("{name} (before)"), &*before.record));
        before.into_iter().chain([(name.clone(), record)])
    };
    let records: Vec<(String, &Record)> = records.iter().flat_map(with_earlier_run).collect();
    let cases = records.iter().flat_map(|(_, record)| &record.scenario.cases);
    let params: IndexSet<&String> = cases.flat_map(|case| case.params.keys()).collect();
    let param_columns = params.iter().map(|name| format!("param_{name}"));
    let headings = COLUMNS.map(String::from).into_iter().chain(param_columns).collect();
    let cases = records
        .iter()
        .flat_map(|(name, record)| record.by_case().map(move |case| (name, record, case)));
    let lines = cases.flat_map(|(name, record, (case, rows))| {
        let values: Vec<String> = params.iter().map(|&name| param(case.params.get(name))).collect();
        rows.iter().map(move |row| [&cells(name, record, row)[..], &values].concat())
    });
    write_lines([headings].into_iter().chain(lines), out)
}

fn cells(scenario: &str, record: &Record, row: &Row) -> [String; COLUMNS.len()] {
    [
        text(scenario),
        text(&record.scenario.experiment),
        text(&row.case),
        text(&row.metric),
        number(row.x),
        text(&row.label),
        number(row.measured),
        number(row.theory),
        number(row.low),
        number(row.high),
        number(row.baseline),
        row.unit.to_string(),
        row.verdict.to_string(),
        text(row.cause.map_or("", Cause::code)),
        text(&row.note.to_string()),
    ]
}

pub(super) fn write_lines(
    lines: impl Iterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    for cells in lines {
        // This keeps the kind of an I/O error, by which a closed pipe is told from a full disk.
        table.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        })?;
    }
    table.flush()
}

/// Writes the shortest digits that read back as the same number.
pub(super) fn number(value: Option<f64>) -> String {
    match value {
        None => String::new(),
        Some(value) if value != 0.0 && !(1e-9..1e21).contains(&value.abs()) => format!("{value:e}"),
        Some(value) => value.to_string(),
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn text(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<i128>().is_err();
    let apostrophe = if is_formula { "'" } else { "" };
    format!("{apostrophe}{}", crate::text::printable(text))
}

fn param(value: Option<&Value>) -> String {
    match value {
        None => String::new(),
        Some(Value::String(string)) => text(string),
        Some(Value::Number(value)) if value.is_f64() => number(value.as_f64()),
        // A list of thousands of servers would be repeated on each of their rows.
        Some(Value::Array(items)) if items.len() > 32 => format!("{} entries", items.len()),
        Some(other) => text(&other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_back_exactly() {
        for value in [0.0, 1e-4, 0.1 + 0.2, 191_701_167_548.0, 3.3e-300] {
            assert_eq!(number(Some(value)).parse(), Ok(value));
        }
        assert_eq!(number(Some(1e7)), "10000000");
    }

    #[test]
    fn text_is_never_a_formula() {
        assert_eq!(["=1+1", " @x", "\t=1", "a=b"].map(text), ["'=1+1", "' @x", "'\\t=1", "a=b"]);
    }
}
