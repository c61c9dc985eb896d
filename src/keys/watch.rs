//! Tells whether a file changed while it was being read.

use std::fs::File;
use std::io::Read;
use std::time::SystemTime;

use super::Input;
use crate::error::{Error, Result};
use crate::text;

const START_BYTES: u64 = 1 << 12;

#[derive(PartialEq, Eq)]
struct FileState {
    size: u64,
    modified: Option<SystemTime>,
    /// The file's first bytes, which stay the same if it is only appended to.
    start: Vec<u8>,
}

impl FileState {
    fn of(input: &Input) -> Option<Self> {
        let Input::File(path) = input else { return None };
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        let mut start = Vec::new();
        File::open(path).ok()?.take(START_BYTES).read_to_end(&mut start).ok()?;
        Some(Self { size: metadata.len(), modified: metadata.modified().ok(), start })
    }
}

/// Remembers how a file stood before it was read. A pipe has nothing to remember.
pub(crate) struct Watch {
    input: Input,
    before: Option<FileState>,
}

impl Watch {
    pub fn start(input: &Input) -> Self {
        Self { input: input.clone(), before: FileState::of(input) }
    }

    /// Fails if the file has been cut or rewritten. Returns a warning if it has only grown, as a live
    /// log does.
    pub fn check(&self) -> Result<Option<String>> {
        let input = &self.input;
        // A file that has been deleted or renamed is still read to its end.
        let Some((before, now)) = self.before.as_ref().zip(FileState::of(input)) else {
            return Ok(None);
        };
        if *before == now {
            return Ok(None);
        }
        if now.size > before.size && now.start.starts_with(&before.start) {
            let growth = text::bytes(now.size - before.size);
            return Ok(Some(format!(
                "{input} grew by {growth} while it was read, so another run will see other keys"
            )));
        }
        let change = if now.size < before.size { "cut short" } else { "changed" };
        Err(Error::system(format!("{input} was {change} while it was read"))
            .help("run it again, on a copy"))
    }
}
