//! What a row has to say beside its numbers. A note is a value until it is shown or stored.

use std::fmt;

use crate::text;

/// One remark on a row.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Note {
    /// Why the row has its verdict, in the words of the experiment that knows.
    Reason(String),
    /// Any other remark of an experiment's, or the note of a stored row, which keeps only words.
    Remark(String),
    /// The value is this statistic of this many trials.
    Trials(Statistic, u64),
    /// The value is outside its band on the harmful side, and the experiment gave no reason.
    OutsideBand,
    /// The value is outside its band on the harmless side.
    HarmlessSide,
    /// No event was seen, so the value is a 95% upper bound.
    UpperBound,
}

/// How a row combines its trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Statistic {
    #[strum(serialize = "mean")]
    Mean,
    #[strum(serialize = "largest")]
    Largest,
    #[strum(serialize = "worst")]
    Worst,
    #[strum(serialize = "root mean square")]
    RootMeanSquare,
}

impl Note {
    /// Whether there is nothing to say: the words are empty, or there was only one trial.
    fn is_empty(&self) -> bool {
        match self {
            Self::Reason(words) | Self::Remark(words) => words.is_empty(),
            Self::Trials(_, trials) => *trials <= 1,
            _ => false,
        }
    }
}

impl From<String> for Note {
    fn from(remark: String) -> Self {
        Self::Remark(remark)
    }
}

impl From<&str> for Note {
    fn from(remark: &str) -> Self {
        Self::Remark(remark.into())
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reason(words) | Self::Remark(words) => out.write_str(words),
            Self::Trials(statistic, trials) => {
                write!(out, "{statistic} of {}", text::counted(*trials, "trial"))
            }
            Self::OutsideBand => out.write_str("outside what chance allows"),
            Self::HarmlessSide => out.write_str("outside the band, on the harmless side"),
            Self::UpperBound => out.write_str("none seen, so this is a 95% upper bound"),
        }
    }
}

/// A row's notes. The one that explains its verdict comes first.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) struct Notes(Vec<Note>);

impl From<String> for Notes {
    fn from(words: String) -> Self {
        Note::Remark(words).into()
    }
}

impl From<Notes> for String {
    fn from(notes: Notes) -> Self {
        notes.to_string()
    }
}

impl Notes {
    /// Adds a note, unless it has nothing to say.
    pub fn push(&mut self, note: Note) {
        if !note.is_empty() {
            self.0.push(note);
        }
    }

    /// The note that explains the verdict, without the remarks on method that follow it.
    pub fn first(&self) -> Option<&Note> {
        self.0.first()
    }
}

impl From<Note> for Notes {
    fn from(note: Note) -> Self {
        let mut notes = Self::default();
        notes.push(note);
        notes
    }
}

impl Extend<Note> for Notes {
    fn extend<I: IntoIterator<Item = Note>>(&mut self, notes: I) {
        for note in notes {
            self.push(note);
        }
    }
}

impl IntoIterator for Notes {
    type Item = Note;
    type IntoIter = std::vec::IntoIter<Note>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Notes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes: Vec<String> = self.0.iter().map(Note::to_string).collect();
        out.write_str(&notes.join("; "))
    }
}
