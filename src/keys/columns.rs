//! Keys and their loads from named columns of a CSV.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder};

use super::Input;
use super::{MAX_LINE_BYTES, loads};
use crate::error::{Error, Result};
use crate::text;

pub(crate) const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down a header may stand, below titles and notes.
const HEAD_LINES: usize = 30;

struct Header {
    separator: u8,
    /// Where the line after the header starts.
    end: usize,
    line: u64,
    cells: usize,
    key: usize,
    others: [Option<usize>; 2],
}

fn reader<R: Read>(separator: u8, bytes: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes)
}

/// One of a file's first rows, as one separator splits it.
struct Candidate {
    separator: u8,
    after: csv::Position,
    names: Vec<String>,
}

fn first_rows(separator: u8, head: &[u8]) -> Vec<Candidate> {
    let mut rows = reader(separator, head);
    let mut row = ByteRecord::new();
    let mut found = Vec::new();
    while found.len() < HEAD_LINES && matches!(rows.read_byte_record(&mut row), Ok(true)) {
        let names = row.iter().map(|cell| text::from_bytes(cell).trim().to_owned()).collect();
        found.push(Candidate { separator, after: rows.position().clone(), names });
    }
    found
}

fn filled(names: &[String]) -> usize {
    names.iter().filter(|name| !name.is_empty()).count()
}

/// Recognises a file that cannot be read as text. Returns what it seems to be, and what to do about it.
pub(super) fn unsupported_format(head: &[u8]) -> Option<(&'static str, &'static str)> {
    let mut pairs = head.chunks_exact(2).take(32);
    if head.starts_with(b"PK\x03\x04") {
        Some(("a spreadsheet or a zip file", "save it as a CSV"))
    } else if head.len() > 8 && pairs.all(|pair| (pair[0] == 0) != (pair[1] == 0)) {
        Some(("UTF-16 with no BOM", "save it as UTF-8"))
    } else {
        None
    }
}

/// Returns the names of the columns if the file is named as a CSV, or has a header over rows of its width.
pub(super) fn likely_header(input: &Input, head: &[u8]) -> Option<Vec<String>> {
    let name = input.to_string().to_lowercase();
    let is_named = name.split('.').skip(1).any(|extension| ["csv", "tsv"].contains(&extension));
    let is_word = |cell: &String| {
        cell.len() <= 60 && loads::parse(cell.as_bytes()).is_none() && !cell.contains("://")
    };
    let header = |separator: u8| {
        let mut rows: Vec<Vec<String>> =
            first_rows(separator, head).into_iter().map(|row| row.names).collect();
        rows.retain(|row| filled(row) > 0);
        // The head may end in the middle of its last row.
        let width = rows.get(rows.len().saturating_sub(2))?.len();
        let first =
            rows.iter().position(|row| row.len() == width && filled(row) >= width.min(2))?;
        let names = &rows[first];
        let below = &rows[first + 1..];
        let is_even =
            below.iter().rev().skip(1).all(|row| row.len() == width) && below.len() > first;
        let is_plain = |cell: &String| {
            cell.chars().all(|character| character.is_alphabetic() || " _-".contains(character))
        };
        let is_table = match width {
            1 => is_named && is_plain(&names[0]),
            _ => is_named || (is_even && names.iter().all(is_word) && names.iter().any(is_plain)),
        };
        is_table.then(|| names.clone())
    };
    SEPARATORS.into_iter().rev().filter_map(header).max_by_key(|names| filled(names))
}

/// Tries each separator on each of the first lines, until one names the columns.
fn find_header(input: &Input, head: &[u8], key: &str, others: [Option<&str>; 2]) -> Result<Header> {
    if let Some((format, remedy)) = unsupported_format(head) {
        return Err(Error::input(format!("{input} looks like {format}")).help(remedy));
    }
    if head.len() as u64 == Input::HEAD_BYTES && memchr::memchr2(b'\n', b'\r', head).is_none() {
        let limit = text::bytes(Input::HEAD_BYTES);
        return Err(Error::input(format!(
            "{input} has a first line longer than {limit}, the limit for a header of columns"
        )));
    }
    let candidates: Vec<_> =
        SEPARATORS.into_iter().flat_map(|separator| first_rows(separator, head)).collect();
    let position = |names: &[String], wanted: &str| {
        let exact = names.iter().position(|name| name == wanted);
        exact.or_else(|| names.iter().position(|name| text::fold(name) == text::fold(wanted)))
    };

    // Take the widest line that has the key's column. If none has, the error lists the widest line's columns.
    let best = candidates
        .iter()
        .rev()
        .max_by_key(|Candidate { names, .. }| (position(names, key).is_some(), filled(names)));
    let Some(Candidate { separator, after, names }) = best else {
        return Err(Error::input(format!("{input} is empty")));
    };
    let column = |wanted: &str| {
        let found = position(names, wanted)
            .ok_or_else(|| Error::unknown(&format!("column of {input}:"), wanted, names))?;
        if names[found + 1..].contains(&names[found]) {
            Err(Error::input(format!("{input} has two columns named `{}`", text::excerpt(wanted))))
        } else {
            Ok(found)
        }
    };
    Ok(Header {
        separator: *separator,
        end: after.byte() as usize,
        line: after.line() - 1,
        cells: names.len(),
        key: column(key)?,
        others: [others[0].map(column).transpose()?, others[1].map(column).transpose()?],
    })
}

/// Splits one line into trimmed cells.
pub(crate) fn cells(separator: u8, line: &str) -> Vec<String> {
    first_rows(separator, line.trim_matches(' ').as_bytes())
        .pop()
        .map(|row| row.names)
        .unwrap_or_default()
}

/// Ends the input where one row runs past the limit, as an unclosed quote makes it do.
fn read_row(
    rows: &mut csv::Reader<io::Take<impl Read>>,
    row: &mut ByteRecord,
) -> csv::Result<bool> {
    rows.get_mut().set_limit(MAX_LINE_BYTES);
    rows.read_byte_record(row)
}

/// Calls `visit` with each row's line number, key, and cells in the `others` columns.
pub(super) fn for_each_row(
    input: &Input,
    key: &str,
    others: [Option<&str>; 2],
    mut visit: impl FnMut(u64, &[u8], [Option<&[u8]>; 2]) -> Result<()>,
) -> Result<()> {
    let mut rest = input.open()?;
    let mut head = Vec::new();
    (&mut rest)
        .take(Input::HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(|cause| input.unreadable(cause))?;
    let header = find_header(input, &head, key, others)?;
    // The reader counts LFs, and stops before that of a CRLF. The last row is ended like the rest.
    let is_after_line_feed = head[..header.end].ends_with(b"\n");
    let line_end: &[u8] = if is_after_line_feed { b"\n" } else { b"\r" };
    let mut rows = reader(header.separator, head[header.end..].chain(rest).chain(line_end).take(0));
    let mut row = ByteRecord::new();
    while read_row(&mut rows, &mut row).map_err(|cause| input.unreadable(cause))? {
        let line = header.line + rows.position().line() - u64::from(is_after_line_feed);
        if rows.get_ref().limit() == 0 {
            let message = format!("the row is longer than {}", text::bytes(MAX_LINE_BYTES));
            return Err(input.error_at(line, message).help("is a quote left open?"));
        }
        if row.iter().all(|cell| cell.trim_ascii().is_empty()) {
            continue;
        }
        let needed = header.others.into_iter().flatten().fold(header.key, usize::max);
        if row.len() <= needed || row.iter().skip(header.cells).any(|cell| !cell.is_empty()) {
            let message = format!("the row has {} cells, the header {}", row.len(), header.cells);
            return Err(input
                .error_at(line, message)
                .help("quote any cell that holds the separator"));
        }
        let key = &row[header.key];
        if memchr::memchr2(b'\n', b'\r', key).is_some()
            && (header.cells == 1 || key.contains(&header.separator))
        {
            let first = line.saturating_sub(memchr::memchr_iter(b'\n', key).count() as u64);
            return Err(input
                .error_at(first, "the key runs on over what look like other rows")
                .help("is a quote left open?"));
        }
        visit(line, key, header.others.map(|other| Some(&row[other?])))?;
    }
    Ok(())
}
