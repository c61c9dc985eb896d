//! How a user's file is to be read, and its keys one by one.

use std::io::Write;

use super::{DigestShape, DigestSpec, Encoding, Input, columns, loads};
use crate::error::Result;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileSpec {
    pub input: Input,
    pub column: Option<String>,
    pub load_column: Option<String>,
    pub encoding: Encoding,
    pub digests: Option<DigestSpec>,
}

impl FileSpec {
    /// A warning, if the file seems to be other than it is taken for.
    pub fn doubt(&self) -> Result<Option<String>> {
        let (input, head) = (&self.input, self.input.head()?);
        Ok(if head.starts_with(b"PK\x03\x04") {
            Some(format!(
                "{input} looks like a spreadsheet or a zip file, and is read as lines; save it as a CSV"
            ))
        } else if head.len() > 8
            && head
                .chunks(2)
                .take(32)
                .all(|pair| pair.len() < 2 || (pair[0] == 0) != (pair[1] == 0))
        {
            Some(format!(
                "{input} looks like UTF-16 with no BOM, and is read as bytes; save it as UTF-8"
            ))
        } else {
            columns::likely_header(input, &head).filter(|_| self.column.is_none()).map(|names| {
                let names = text::fit(&text::list(&names), 300);
                format!("{input} looks like a CSV with the columns {names}; each whole line is taken as a key, unless --column names one")
            })
        })
    }

    /// Calls `visit` with each key and its load, in order, repeats and empty keys included.
    pub fn for_each_key(
        &self,
        mut visit: impl FnMut(&[u8], f64) -> Result<()>,
    ) -> Result<DigestShape> {
        let input = &self.input;
        let not = |line, written: &[u8], expected: &str| {
            input.error_at(
                line,
                format!("`{}` is not {expected}", text::excerpt(&text::from_bytes(written))),
            )
        };
        // `1.234` is a decimal if any other load shows the point to be a decimal point.
        let (mut doubtful, mut has_decimals) = (None, false);
        let (mut shape, mut joined) = (DigestShape::default(), Vec::new());
        let mut entry = |line: u64, written: &[u8], [load, digest]: [Option<&[u8]>; 2]| {
            if written.is_empty() {
                return visit(written, 0.0);
            }
            let mut key =
                self.encoding.decode(written).map_err(|expected| not(line, written, expected))?;
            if let Some(digests) = &self.digests {
                let parsed = digests.parse(digest.unwrap_or(written), &mut shape);
                let parsed =
                    parsed.map_err(|expected| not(line, digest.unwrap_or(written), &expected))?;
                joined.clear();
                joined.extend(parsed.to_le_bytes());
                match digest {
                    Some(_) => joined.extend_from_slice(&key),
                    None => _ = write!(joined, "line {line}"),
                }
                key = joined[..].into();
            }
            let Some(load) = load else { return visit(&key, 1.0) };
            let value = loads::parse(load).ok_or_else(|| not(line, load, "a load of 0 or more"))?;
            if loads::is_ambiguous(load) {
                doubtful.get_or_insert_with(|| (line, text::from_bytes(load)));
            } else {
                has_decimals |=
                    load.contains(&b'.') && value.fract() != 0.0 && !load.contains(&b',');
            }
            visit(&key, value)
        };
        match &self.column {
            None => input.for_each_line(|line, written| entry(line, written, [None; 2]))?,
            Some(column) => {
                let digests = self.digests.as_ref().and_then(|digests| digests.column.as_deref());
                columns::for_each_row(input, column, [self.load_column.as_deref(), digests], entry)?
            }
        }
        match doubtful {
            Some((line, load)) if !has_decimals => Err(input
                .error_at(line, format!("the point in the load `{load}` may mark thousands or decimals"))
                .help("save the loads without thousands separators, or with other than three decimals")),
            _ => Ok(shape),
        }
    }
}
