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
        Ok(if let Some((looks, remedy)) = columns::foreign_form(&head) {
            Some(format!("{input} looks like {looks}, and is read as lines of bytes; {remedy}"))
        } else if self.column.is_some() {
            None
        } else if let Some(names) = columns::likely_header(input, &head) {
            let names = text::fit(&text::list(&names), 300);
            Some(format!(
                "{input} looks like a CSV with the columns {names}; each whole line is taken as a key, unless --column names one"
            ))
        } else {
            let is_padded = |pair: &[u8]| matches!(pair, [b' ' | b'\t', b'\r' | b'\n']);
            (self.encoding == Encoding::Text
                && self.digests.is_none()
                && head.windows(2).any(is_padded))
            .then(|| {
                format!(
                    "{input} has lines that end in spaces, which are kept as part of their keys"
                )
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
            let found = match written {
                [] => "an empty cell".into(),
                _ => format!("`{}`", text::excerpt(&text::from_bytes(written))),
            };
            input.error_at(line, format!("{found} is not {expected}"))
        };
        // What looks like a total is held back. It is a key after all if another follows.
        let (mut tally, mut total) = (loads::Tally::default(), None::<(Vec<u8>, f64)>);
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
            if let Some((key, value)) = total.take() {
                visit(&key, value)?;
            }
            total = tally.is_total(written, value).then(|| (key.to_vec(), value));
            tally.add(line, load, value);
            if total.is_some() { Ok(()) } else { visit(&key, value) }
        };
        match &self.column {
            None => input.for_each_line(|line, written| entry(line, written, [None; 2]))?,
            Some(column) => {
                let digests = self.digests.as_ref().and_then(|digests| digests.column.as_deref());
                columns::for_each_row(input, column, [self.load_column.as_deref(), digests], entry)?
            }
        }
        match tally.doubt() {
            Some((line, doubt)) => Err(input.error_at(line, doubt).help(
                "save the loads without thousands separators, or with other than three decimals",
            )),
            None => Ok(shape),
        }
    }
}
