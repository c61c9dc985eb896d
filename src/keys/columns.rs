//! Keys and their loads from named columns of a CSV.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder};

use super::Input;
use super::input::LONGEST_LINE;
use crate::error::{Error, Result};
use crate::text;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down a header may stand, below titles and notes.
const HEAD_LINES: usize = 30;
const HEAD_BYTES: u64 = 1 << 16;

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

/// Tries each separator on each of the first lines, until one names the columns.
fn find_header(input: &Input, head: &[u8], key: &str, others: [Option<&str>; 2]) -> Result<Header> {
    let mut candidates = Vec::new();
    for separator in SEPARATORS {
        let mut rows = reader(separator, head);
        let mut row = ByteRecord::new();
        for _ in 0..HEAD_LINES {
            if !matches!(rows.read_byte_record(&mut row), Ok(true)) {
                break;
            }
            let names: Vec<String> =
                row.iter().map(|cell| text::from_bytes(cell).trim().to_owned()).collect();
            candidates.push((separator, rows.position().clone(), names));
        }
    }
    let position = |names: &[String], wanted: &str| {
        let exact = names.iter().position(|name| name == wanted);
        exact.or_else(|| names.iter().position(|name| text::fold(name) == text::fold(wanted)))
    };
    let filled = |names: &[String]| names.iter().filter(|name| !name.is_empty()).count();
    // The widest line that has the key's column; failing that, the widest, to list its columns.
    let best = candidates
        .iter()
        .rev()
        .max_by_key(|(_, _, names)| (position(names, key).is_some(), filled(names)));
    let Some((separator, after, names)) = best else {
        return Err(Error::input(format!("{input} is empty")));
    };
    let column = |wanted: &str| {
        position(names, wanted)
            .ok_or_else(|| Error::unknown(&format!("column of {input}:"), wanted, names))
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

/// Ends the input where one row runs past the limit, as an unclosed quote makes it do.
fn read_row(
    rows: &mut csv::Reader<io::Take<impl Read>>,
    row: &mut ByteRecord,
) -> csv::Result<bool> {
    rows.get_mut().set_limit(LONGEST_LINE);
    rows.read_byte_record(row)
}

/// Calls `visit` with each row's line number, key, and cells in the `others` columns.
pub(super) fn for_each_row(
    input: &Input,
    key: &str,
    others: [Option<&str>; 2],
    mut visit: impl FnMut(u64, &[u8], [Option<&[u8]>; 2]) -> Result<()>,
) -> Result<()> {
    let (mut rest, mut head) = (input.open()?, Vec::new());
    (&mut rest).take(HEAD_BYTES).read_to_end(&mut head).map_err(|cause| input.unreadable(cause))?;
    let header = find_header(input, &head, key, others)?;
    // The reader counts LFs, and stops before that of a CRLF. The last row is ended like the rest.
    let is_after_line_feed = head[..header.end].ends_with(b"\n");
    let line_end: &[u8] = if is_after_line_feed { b"\n" } else { b"\r" };
    let mut rows = reader(header.separator, head[header.end..].chain(rest).chain(line_end).take(0));
    let mut row = ByteRecord::new();
    while read_row(&mut rows, &mut row).map_err(|cause| input.unreadable(cause))? {
        let line = header.line + rows.position().line() - u64::from(is_after_line_feed);
        if rows.get_ref().limit() == 0 {
            return Err(input.line_too_long(line).help("is a quote left open?"));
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
        visit(line, &row[header.key], header.others.map(|other| Some(&row[other?])))?;
    }
    Ok(())
}

/// A number of requests: `1234`, `1234.5`, `1e3`, `1,234`, `1 234` or `1.234,5`.
pub(super) fn parse_load(written: &[u8]) -> Option<f64> {
    let mut digits = str::from_utf8(written).ok()?.trim().to_owned();
    digits.retain(|c| !c.is_whitespace() && !matches!(c, '_' | '\''));
    let groups_thousands = |mark: char| {
        let whole = digits.split(if mark == ',' { '.' } else { ',' }).next().unwrap_or_default();
        !whole.starts_with('0')
            && whole.contains(mark)
            && whole.split(mark).skip(1).all(|group| group.len() == 3)
    };
    let plain = if groups_thousands(',') {
        digits.replace(',', "")
    } else if groups_thousands('.') && (digits.contains(',') || digits.matches('.').count() > 1) {
        digits.replace('.', "").replace(',', ".")
    } else {
        digits.replace(',', ".")
    };
    plain.parse().ok().filter(|load| (0.0..=1e18).contains(load))
}

/// Whether `1.234` could be a thousand and more, or one and a bit.
pub(super) fn is_ambiguous_load(written: &[u8]) -> bool {
    matches!(written.trim_ascii(), [b'1'..=b'9', whole @ .., b'.', _, _, _] if whole.len() < 3 && whole.iter().all(u8::is_ascii_digit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_are_read_as_spreadsheets_write_them() {
        for written in ["1234.5", "1,234.5", "1.234,5", " 1 234,5 ", "1.2345e3", "1'234.5"] {
            assert_eq!(parse_load(written.as_bytes()), Some(1234.5), "{written}");
        }
        assert_eq!(parse_load(b"1,234"), Some(1234.0));
        assert_eq!(parse_load(b"1.234.567"), Some(1_234_567.0));
        assert_eq!(parse_load(b"0,125"), Some(0.125));
        for written in ["", "-1", "many", "NaN", "inf", "1,2,3"] {
            assert_eq!(parse_load(written.as_bytes()), None, "{written}");
        }
    }
}
