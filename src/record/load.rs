//! Reads saved records.

use std::fmt::Display;
use std::io::{BufRead, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use super::Record;
use super::wire::{self, FORMAT_VERSION};
use crate::error::{Error, Result};
use crate::keys::Input;
use crate::text;

const MAX_RECORD_BYTES: u64 = 4 << 30;

fn parse_one_or_many<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<Vec<T>> {
    match json.trim_ascii_start() {
        [b'[', ..] => serde_json::from_slice(json),
        _ => serde_json::from_slice(json).map(|one| vec![one]),
    }
}

pub(super) fn not_a_record(input: &Input, cause: &dyn Display) -> Error {
    Error::input(format!("{input} is no hashlab record: {cause}"))
        .help("give a .json file that --out wrote")
}

impl Record {
    /// Reads a file that holds one record, or an array of them from a run of several scenarios.
    pub fn load_all(path: &Path) -> Result<Vec<Self>> {
        let input = Input::new(path);
        let not_a_record = |cause: &dyn Display| not_a_record(&input, cause);
        let mut reader = input.open()?.take(MAX_RECORD_BYTES + 1);
        // The first bytes are checked so that a huge file of something else is not read to its end.
        let start = reader.fill_buf().map_err(|cause| input.unreadable(cause))?;
        if !matches!(start.trim_ascii_start(), [b'{' | b'[', ..]) {
            return Err(not_a_record(&"it does not start as JSON does"));
        }
        let mut json = Vec::new();
        reader.read_to_end(&mut json).map_err(|cause| input.unreadable(cause))?;
        if reader.limit() == 0 {
            let limit = text::bytes(MAX_RECORD_BYTES);
            return Err(not_a_record(&format!("it is larger than {limit}")));
        }

        Self::parse_all(&json, &input)
    }

    /// `json` is the text of `input`.
    pub(super) fn parse_all(json: &[u8], input: &Input) -> Result<Vec<Self>> {
        let not_a_record = |cause: &dyn Display| not_a_record(input, cause);
        let headers =
            parse_one_or_many::<wire::Header>(json).map_err(|cause| not_a_record(&cause))?;
        let Some(version) = headers.iter().map(|header| header.format_version).max() else {
            return Err(not_a_record(&"it is an empty list"));
        };
        if version > FORMAT_VERSION {
            return Err(Error::input(format!(
                "{input} has format {version}, and this hashlab reads up to {FORMAT_VERSION}"
            ))
            .help("upgrade hashlab"));
        }
        let stored =
            parse_one_or_many::<wire::Record>(json).map_err(|cause| not_a_record(&cause))?;
        let records: Result<_, wire::UnknownCode> =
            stored.into_iter().map(Self::try_from).collect();
        records.map_err(|cause| {
            Error::input(format!("{input} has {cause}")).help("a newer hashlab may have written it")
        })
    }

    pub fn load(path: &Path) -> Result<Self> {
        let [record] = Self::load_all(path)?.try_into().map_err(|_| {
            Error::input(format!("{} holds several records", path.display()))
                .help("--out writes a file for each")
        })?;
        Ok(record)
    }
}
