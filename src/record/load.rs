//! Records that were saved.

use std::io::Read;
use std::path::Path;

use super::{FORMAT_VERSION, Record};
use crate::error::{Error, Result};
use crate::keys::Input;

impl Record {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let (input, mut json) = (Input::new(path), Vec::new());
        input.open()?.read_to_end(&mut json).map_err(|cause| input.unreadable(cause))?;
        let foreign = |cause| {
            Error::input(format!("{input} is no hashlab record: {cause}"))
                .help("give a .json file that --out wrote")
        };
        match serde_json::from_slice(&json).map_err(foreign)? {
            Versioned { format_version: ..=FORMAT_VERSION } => {
                serde_json::from_slice(&json).map_err(foreign)
            }
            Versioned { format_version } => Err(Error::input(format!(
                "{input} has format {format_version}, and this hashlab reads up to {FORMAT_VERSION}"
            ))
            .help("upgrade hashlab")),
        }
    }
}
