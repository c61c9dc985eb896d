//! The work that a table has done. Shards store this, under the names that are spelled out.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Work {
    #[serde(rename = "resizes")]
    pub resizes: u64,
    #[serde(rename = "entries_moved")]
    pub entries_moved: u64,
    /// The entries that were removed before their turn to move came.
    #[serde(rename = "entries_spared")]
    pub entries_spared: u64,
    /// The entries that were compared in searches for a key.
    #[serde(rename = "comparisons")]
    pub comparisons: u64,
    #[serde(rename = "peak_bytes")]
    pub peak_bytes: u64,
}

impl Work {
    /// Raises the peak if the table now holds more than it ever has.
    #[inline]
    pub(super) fn with_bytes_held(self, bytes: u64) -> Self {
        Self { peak_bytes: self.peak_bytes.max(bytes), ..self }
    }
}
