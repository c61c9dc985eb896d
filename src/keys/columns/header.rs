//! Finds a table's header and its separator, below any titles and notes.

use std::ops::Range;

use csv::{ByteRecord, ReaderBuilder};

use super::drawn::is_rule;
use crate::error::{Error, Result};
use crate::keys::{Input, loads};
use crate::text;

pub(crate) const SEPARATORS: [u8; 4] = *b",;\t|";
/// A header is looked for in this many rows.
const MAX_HEADER_ROW: usize = 30;
const MAX_NAME_BYTES: usize = 60;

/// One of a file's first rows, as one separator splits it.
pub(super) struct Header {
    pub separator: u8,
    /// The row's bytes in the file.
    pub span: Range<usize>,
    pub names: Vec<String>,
    /// True if a rule is drawn under the row, so that the cells below are padded to line up.
    pub is_drawn: bool,
}

pub(super) fn reader_builder(separator: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

fn first_rows(separator: u8, head: &[u8]) -> Vec<Header> {
    let mut rows = reader_builder(separator).from_reader(head);
    let mut row = ByteRecord::new();
    let mut found = Vec::new();
    let mut start = 0;
    while found.len() < MAX_HEADER_ROW && matches!(rows.read_byte_record(&mut row), Ok(true)) {
        let end = rows.position().byte() as usize;
        let next_line = head[end..].trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next();
        found.push(Header {
            separator,
            span: start..end,
            names: row.iter().map(|cell| text::from_bytes(cell).trim().to_owned()).collect(),
            is_drawn: next_line.is_some_and(is_rule),
        });
        start = end;
    }
    found
}

/// Splits one line into trimmed cells.
pub(crate) fn cells(separator: u8, line: &str) -> Vec<String> {
    let row = first_rows(separator, line.trim_matches(' ').as_bytes()).pop();
    row.map(|row| row.names).unwrap_or_default()
}

fn filled(names: &[String]) -> usize {
    names.iter().filter(|name| !name.is_empty()).count()
}

/// Returns the names of the columns if the file is named as a CSV, or has a header over rows of its
/// width, or over a rule.
pub(crate) fn likely_header(input: &Input, head: &[u8]) -> Option<Vec<String>> {
    let name = input.to_string().to_lowercase();
    let is_named = name.split('.').skip(1).any(|extension| ["csv", "tsv"].contains(&extension));
    let is_word = |cell: &String| {
        cell.len() <= MAX_NAME_BYTES
            && loads::parse(cell.as_bytes()).is_none()
            && !cell.contains("://")
    };
    let is_plain = |cell: &String| cell.chars().all(|c| c.is_alphabetic() || " _-".contains(c));
    let header = |separator: u8| {
        let mut rows = first_rows(separator, head);
        rows.retain(|row| filled(&row.names) > 0);
        if let Some(drawn) = rows.iter().find(|row| row.is_drawn) {
            return Some(drawn.names.iter().filter(|name| !name.is_empty()).cloned().collect());
        }
        let rows: Vec<Vec<String>> = rows.into_iter().map(|row| row.names).collect();
        // The head may end in the middle of its last row.
        let width = rows.get(rows.len().saturating_sub(2))?.len();
        let first =
            rows.iter().position(|row| row.len() == width && filled(row) >= width.min(2))?;
        let names = &rows[first];
        let below = &rows[first + 1..];
        let is_even =
            below.iter().rev().skip(1).all(|row| row.len() == width) && below.len() > first;
        let is_table = match width {
            1 => is_named && is_plain(&names[0]),
            _ => is_named || (is_even && names.iter().all(is_word) && names.iter().any(is_plain)),
        };
        is_table.then(|| names.clone())
    };
    SEPARATORS.into_iter().rev().filter_map(header).max_by_key(|names: &Vec<String>| filled(names))
}

impl Header {
    /// Takes the widest row that has the `wanted` column. If none has, it takes the widest row.
    pub fn find(input: &Input, head: &[u8], wanted: &str) -> Result<Self> {
        if head.len() as u64 == Input::HEAD_BYTES && memchr::memchr2(b'\n', b'\r', head).is_none() {
            let limit = text::bytes(Input::HEAD_BYTES);
            return Err(Error::input(format!(
                "{input} has a first line longer than {limit}, the limit for a header of columns"
            )));
        }
        let candidates = SEPARATORS.into_iter().flat_map(|separator| first_rows(separator, head));
        let best =
            candidates.rev().max_by_key(|row| (row.position(wanted).is_some(), filled(&row.names)));
        let mut header = best.ok_or_else(|| Error::input(format!("{input} is empty")))?;
        // A shell's table of one column has no separator in its header, and may have commas below.
        if header.is_drawn && header.names.len() == 1 {
            header.separator = b'|';
        }
        Ok(header)
    }

    fn position(&self, wanted: &str) -> Option<usize> {
        let exact = self.names.iter().position(|name| name == wanted);
        exact.or_else(|| self.names.iter().position(|name| text::fold(name) == text::fold(wanted)))
    }

    pub fn column(&self, input: &Input, head: &[u8], wanted: &str) -> Result<usize> {
        let Some(column) = self.position(wanted) else {
            let error = Error::unknown(&format!("column of {input}:"), wanted, &self.names);
            if wanted.is_ascii() || str::from_utf8(&head[self.span.clone()]).is_ok() {
                return Err(error);
            }
            return Err(error.help(
                "the header is not UTF-8, and may be in Windows-1252 or Latin-1: save the file as UTF-8, \
                 or pipe it through `iconv -f cp1252 -t utf-8`",
            ));
        };
        if self.names[column + 1..].contains(&self.names[column]) {
            return Err(Error::input(format!(
                "{input} has two columns named `{}`",
                text::excerpt(wanted)
            )));
        }
        Ok(column)
    }
}
