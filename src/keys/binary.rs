//! Recognises files that are not text, by their first bytes.

use super::Input;
use crate::error::{Error, Result};

/// The first bytes of a format, its name, and how to get text out of it.
const FORMATS: &[(&[u8], &str, &str)] = &[
    (b"PAR1", "a Parquet file", "duckdb -csv -c \"SELECT * FROM read_parquet('FILE')\" > keys.csv"),
    (b"Obj\x01", "an Avro file", "avro-tools tojson FILE > keys.jsonl"),
    (b"ORC", "an ORC file", "orc-contents FILE > keys.jsonl"),
    (
        b"ARROW1",
        "an Arrow file",
        "python -c \"import pandas; pandas.read_feather('FILE').to_csv('keys.csv', index=False)\"",
    ),
    (
        b"SQLite format 3",
        "an SQLite database",
        "sqlite3 -csv -header FILE 'SELECT * FROM table' > keys.csv",
    ),
    (
        b"PK\x03\x04",
        "a spreadsheet or a zip file",
        "unzip -p FILE, or save the spreadsheet as a CSV",
    ),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", "soffice --convert-to csv FILE"),
    (b"REDIS0", "a Redis dump", "redis-cli --scan > keys.txt, on a server that has loaded it"),
];

/// In random bytes one in nine is a control character. In text with a few odd keys, far fewer are.
const MIN_CONTROL_SHARE: f64 = 0.02;

/// In such a file, one byte of each pair is a zero for as long as the text is ASCII.
pub(crate) fn is_utf16_without_bom(head: &[u8]) -> bool {
    head.len() > 8 && head.chunks_exact(2).take(32).all(|pair| (pair[0] == 0) != (pair[1] == 0))
}

/// Fails if `head`, the start of `input`, is that of a binary format.
pub(crate) fn require_text(input: &Input, head: &[u8]) -> Result<()> {
    let controls = head.iter().filter(|&&byte| byte < b' ' && !byte.is_ascii_whitespace()).count();
    if controls == 0 || is_utf16_without_bom(head) {
        return Ok(());
    }
    if let Some((_, name, command)) = FORMATS.iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Err(Error::input(format!("{input} is {name}, and hashlab reads only text"))
            .help(format!("convert it first: {command}")));
    }
    // The head may end in the middle of a character, which is no sign of anything.
    let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
    if head.contains(&0) && !is_utf8 && controls as f64 >= MIN_CONTROL_SHARE * head.len() as f64 {
        return Err(Error::input(format!("{input} is a binary file, and hashlab reads only text")).help(
            "export it as text; write binary keys in hex, one a line, and set keys.encoding=hex",
        ));
    }
    Ok(())
}
