//! The conclusions that an experiment draws from its rows.

use super::Cause;

/// A conclusion about one case.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Finding {
    /// The case's id. The engine fills it in.
    pub case: String,
    /// The cause is `None` where nothing is wrong.
    pub cause: Option<Cause>,
    pub sentence: String,
    /// The formula behind the conclusion, with this run's numbers.
    pub formula: String,
    /// Keys, buckets or servers that show the effect.
    pub examples: Vec<String>,
}

impl Finding {
    pub fn new(cause: Option<Cause>, sentence: String, formula: String) -> Self {
        Self { cause, sentence, formula, ..Self::default() }
    }
}
