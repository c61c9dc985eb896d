//! Records that were saved.

use std::fmt::Display;
use std::io::{BufRead, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use super::{FORMAT_VERSION, Record};
use crate::error::{Error, Result};
use crate::keys::Input;
use crate::text;

const LARGEST_RECORD: u64 = 4 << 30;

#[derive(serde::Deserialize)]
struct Versioned {
    format_version: u32,
}

/// One value, or an array of them.
fn each<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<Vec<T>> {
    match json.trim_ascii_start() {
        [b'[', ..] => serde_json::from_slice(json),
        _ => serde_json::from_slice(json).map(|one| vec![one]),
    }
}

impl Record {
    /// The records in a file: one, or those of a run of several scenarios.
    pub(crate) fn load_all(path: &Path) -> Result<Vec<Self>> {
        let (input, mut json) = (Input::new(path), Vec::new());
        let foreign = |cause: &dyn Display| {
            Error::input(format!("{input} is no hashlab record: {cause}"))
                .help("give a .json file that --out wrote")
        };
        let mut reader = input.open()?.take(LARGEST_RECORD + 1);
        // So that a huge file of something else is not read to its end.
        let start = reader.fill_buf().map_err(|cause| input.unreadable(cause))?;
        if !matches!(start.trim_ascii_start(), [b'{' | b'[', ..]) {
            return Err(foreign(&"it does not start as JSON does"));
        }
        reader.read_to_end(&mut json).map_err(|cause| input.unreadable(cause))?;
        if reader.limit() == 0 {
            return Err(foreign(&format!("it is larger than {}", text::bytes(LARGEST_RECORD))));
        }
        let versions = each::<Versioned>(&json).map_err(|cause| foreign(&cause))?;
        match versions.iter().map(|one| one.format_version).max() {
            None => Err(foreign(&"it is an empty list")),
            Some(..=FORMAT_VERSION) => each(&json).map_err(|cause| foreign(&cause)),
            Some(version) => Err(Error::input(format!(
                "{input} has format {version}, and this hashlab reads up to {FORMAT_VERSION}"
            ))
            .help("upgrade hashlab")),
        }
    }

    pub(crate) fn load(path: &Path) -> Result<Self> {
        let [record] = Self::load_all(path)?.try_into().map_err(|_| {
            Error::input(format!("{} holds several records", path.display()))
                .help("--out writes a file for each")
        })?;
        Ok(record)
    }
}
