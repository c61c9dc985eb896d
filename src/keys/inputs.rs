//! One or more files that are read as one.

use std::fmt;
use std::path::Path;

use super::Input;
use crate::error::Result;
use crate::mix::mix;
use crate::text;

/// There is always at least one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Inputs(Vec<Input>);

impl From<Input> for Inputs {
    fn from(input: Input) -> Self {
        Self(vec![input])
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0[..] {
            [first, second] => write!(out, "{first} and {second}"),
            [first, _, ..] => {
                write!(out, "{first} and {}", text::counted(self.0.len() as u64 - 1, "more file"))
            }
            _ => self.first().fmt(out),
        }
    }
}

impl Inputs {
    /// Takes a path on each line, relative to `folder`.
    pub fn from_lines(paths: &str, folder: &Path) -> Option<Self> {
        let inputs: Vec<Input> = paths
            .lines()
            .filter(|path| !path.is_empty())
            .map(|path| Input::within(folder, path))
            .collect();
        (!inputs.is_empty()).then_some(Self(inputs))
    }

    pub fn first(&self) -> &Input {
        &self.0[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Input> {
        self.0.iter()
    }

    pub fn has_pipe(&self) -> bool {
        self.iter().any(Input::is_pipe)
    }

    /// The size of the files in bytes, to which a pipe adds nothing.
    pub fn size(&self) -> Result<u64> {
        self.iter().map(Input::size).sum()
    }

    /// The files are decompressed one at a time.
    pub fn decompression_memory(&self) -> Result<u64> {
        self.iter().try_fold(0, |most, input| Ok(input.decompression_memory()?.max(most)))
    }

    pub fn sampled_digest(&self) -> Option<u64> {
        self.iter().map(Input::sampled_digest).reduce(|all, one| Some(mix(all?) ^ one?))?
    }
}
