//! Advice in each format.

use std::io::{self, Write};

use indexmap::IndexMap;
use serde_json::Value;

use super::{Format, csv, table, write_json};
use crate::record::Sheet;

impl Format {
    pub fn write_sheet(self, sheet: &Sheet, out: &mut dyn Write) -> io::Result<()> {
        let names = [sheet.subject].into_iter().chain(sheet.columns.iter().map(|column| column.0));
        let headings: Vec<String> = names.map(String::from).collect();
        let lines = |cell: fn(&Sheet, usize, Option<f64>) -> String| {
            sheet.lines.iter().map(move |(name, values)| {
                let cells =
                    values.iter().enumerate().map(|(column, &value)| cell(sheet, column, value));
                [name.clone()].into_iter().chain(cells).collect::<Vec<_>>()
            })
        };
        match self {
            Self::Table => {
                let shown = lines(|sheet, column, value| {
                    value.map(|value| sheet.columns[column].1.show(value)).unwrap_or_default()
                });
                writeln!(
                    out,
                    "{}\n\n{}\n",
                    sheet.title,
                    table::grid(headings, shown, sheet.columns.len())
                )?;
                sheet.findings.iter().try_for_each(|finding| table::write_finding(finding, out))
            }
            Self::Csv => csv::write_lines(
                [headings].into_iter().chain(lines(|_, _, value| csv::number(value))),
                out,
            ),
            Self::Json => {
                let object = |(name, values): &(String, Vec<Option<f64>>)| {
                    let values =
                        [name.as_str().into()].into_iter().chain(values.iter().map(number));
                    headings.iter().zip(values).collect::<IndexMap<_, Value>>()
                };
                write_json(&sheet.lines.iter().map(object).collect::<Vec<_>>(), out)
            }
        }
    }
}

/// A count is written without a decimal point, so that it reads back as an integer.
fn number(value: &Option<f64>) -> Value {
    match *value {
        Some(whole) if whole as u64 as f64 == whole => (whole as u64).into(),
        other => other.into(),
    }
}
