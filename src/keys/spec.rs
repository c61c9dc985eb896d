//! How a user's file is to be read, and its keys one by one.

use std::io::Write;

use super::audit::Audit;
use super::{DigestShape, DigestSpec, Encoding, Input, Watch, binary, columns, loads};
use crate::error::{Error, Result};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileSpec {
    pub input: Input,
    pub column: Option<String>,
    pub load_column: Option<String>,
    pub encoding: Encoding,
    pub digests: Option<DigestSpec>,
}

/// What reading a whole file has shown, apart from its keys.
#[derive(Default)]
pub(crate) struct ReadSummary {
    pub digest_shape: DigestShape,
    pub warnings: Vec<String>,
}

impl FileSpec {
    /// Warns if the start of the file suggests that it is being read in the wrong way, and fails if
    /// it is not text.
    /// `column_option` is how the user would name a column.
    pub fn format_warning(&self, column_option: &str) -> Result<Option<String>> {
        let input = &self.input;
        let head = input.head()?;
        binary::require_text(input, &head)?;
        if binary::is_utf16_without_bom(&head) {
            let problem = format!("{input} looks like UTF-16 with no BOM");
            if self.column.is_some() {
                return Err(Error::input(problem).help("save it as UTF-8"));
            }
            return Ok(Some(format!("{problem}, and is read as lines of bytes; save it as UTF-8")));
        }
        if self.column.is_some() {
            return Ok(None);
        }
        if let Some(names) = columns::likely_header(input, &head) {
            let names = text::fit(&text::list(&names), 300);
            return Ok(Some(format!(
                "{input} looks like a CSV with the columns {names}; each whole line is taken as a key, unless {column_option} names one"
            )));
        }
        Ok(None)
    }

    /// Gives the warnings about the first lines, for a reader that does not use [`Self::for_each_key`].
    pub fn audit_first_lines(&self) -> Result<Vec<String>> {
        let head = self.input.head()?;
        let is_whole = (head.len() as u64) < Input::HEAD_BYTES;
        let end = if is_whole { head.len() } else { memchr::memrchr(b'\n', &head).unwrap_or(0) };
        let mut audit = Audit::default();
        for (number, line) in (1..).zip(head[..end].split(|&byte| byte == b'\n')) {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if !line.is_empty() {
                audit.check_key(number, line, true);
            }
        }
        Ok(audit.warnings(&self.input))
    }

    /// Calls `visit` with each key and its load, in order, repeats and empty keys included.
    pub fn for_each_key(&self, visit: impl FnMut(&[u8], f64) -> Result<()>) -> Result<ReadSummary> {
        let watch = Watch::start(&self.input);
        let mut audit = Audit::default();
        let outcome = self.read(&mut audit, visit);
        // A change to the file explains whatever else went wrong.
        let growth = watch.check()?;
        let warnings = audit.warnings(&self.input).into_iter().chain(growth).collect();
        Ok(ReadSummary { digest_shape: outcome?, warnings })
    }

    fn read(
        &self,
        audit: &mut Audit,
        mut visit: impl FnMut(&[u8], f64) -> Result<()>,
    ) -> Result<DigestShape> {
        let input = &self.input;
        let is_hashed_as_text = self.encoding == Encoding::Text && self.digests.is_none();
        let invalid = |line, written: &[u8], expected: &str| {
            let found = match written {
                [] => "an empty cell".into(),
                _ => format!("`{}`", text::excerpt(&text::from_bytes(written))),
            };
            input.error_at(line, format!("{found} is not {expected}"))
        };
        // What looks like a total is held back. It is a key after all if another follows.
        let mut load_column = loads::LoadColumn::default();
        let mut total = None::<(Vec<u8>, f64)>;
        let mut shape = DigestShape::default();
        let mut joined = Vec::new();
        let mut entry =
            |audit: &mut Audit, line: u64, written: &[u8], [load, digest]: [Option<&[u8]>; 2]| {
                if written.is_empty() {
                    return visit(written, 0.0);
                }
                if is_hashed_as_text {
                    audit.check_key(line, written, self.column.is_none());
                }
                let mut key = self
                    .encoding
                    .decode(written)
                    .map_err(|expected| invalid(line, written, expected))?;
                if let Some(digests) = &self.digests {
                    let parsed = digests.parse(digest.unwrap_or(written), &mut shape);
                    let parsed = parsed
                        .map_err(|expected| invalid(line, digest.unwrap_or(written), &expected))?;
                    joined.clear();
                    joined.extend(parsed.to_le_bytes());
                    match digest {
                        Some(_) => joined.extend_from_slice(&key),
                        None => _ = write!(joined, "line {line}"),
                    }
                    key = joined[..].into();
                }
                let Some(load) = load else { return visit(&key, 1.0) };
                let value =
                    loads::parse(load).ok_or_else(|| invalid(line, load, "a load of 0 or more"))?;
                if let Some((key, value)) = total.take() {
                    visit(&key, value)?;
                }
                total = load_column.is_total(written, value).then(|| (key.to_vec(), value));
                load_column.add(line, load, value);
                if total.is_some() { Ok(()) } else { visit(&key, value) }
            };
        match &self.column {
            None => input.for_each_line(|line, written| entry(audit, line, written, [None; 2]))?,
            Some(column) => {
                let digests = self.digests.as_ref().and_then(|digests| digests.column.as_deref());
                columns::for_each_row(
                    input,
                    column,
                    [self.load_column.as_deref(), digests],
                    audit,
                    entry,
                )?;
            }
        }
        match load_column.ambiguity() {
            Some((line, message)) => Err(input.error_at(line, message).help(
                "save the loads without thousands separators, or with other than three decimals",
            )),
            None => Ok(shape),
        }
    }
}
