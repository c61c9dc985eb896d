//! One result: a measurement beside its prediction, and the verdict.

use serde::{Deserialize, Serialize};

use super::{Cause, Note, Notes};
use crate::text;

/// How a result stands against its theory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Inside the band.
    Pass,
    /// Outside the band on the harmful side, or an invariant or expectation is broken.
    Fail,
    /// A failure that the scenario declares.
    Xfail,
    /// Outside the band on the harmless side.
    Better,
    /// Too few samples to tell.
    Inconclusive,
    /// Not judged.
    Info,
}

impl Verdict {
    pub(crate) const WORST_FIRST: [Self; 6] =
        [Self::Fail, Self::Xfail, Self::Inconclusive, Self::Better, Self::Pass, Self::Info];

    pub(crate) fn worst_of<'a>(rows: impl IntoIterator<Item = &'a Row> + Clone) -> Self {
        // No run has the keys to make 64 bits collide, so that doubt says nothing of a case.
        let telling = || rows.clone().into_iter().filter(|row| row.cause != Some(Cause::TooWide));
        let occurs = |&verdict: &Self| telling().any(|row| row.verdict == verdict);
        Self::WORST_FIRST.into_iter().find(occurs).unwrap_or(Self::Info)
    }

    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Xfail)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Unit {
    Count,
    Keys,
    Buckets,
    Bits,
    Bytes,
    Entries,
    Requests,
    Ns,
    /// A probability that may be tiny.
    Rate,
    /// A part of a whole, from 0 to 1.
    Share,
    Ratio,
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Ns => text::nanoseconds(value),
            Self::Bytes => text::bytes(value as u64),
            Self::Share if value.abs() < 1e-5 => format!("{}%", text::number(value * 100.0)),
            Self::Share => format!("{}%", text::significant(value * 100.0, 4)),
            _ => text::number(value),
        }
    }
}

/// One measured value, the predicted value, and the band in which chance would leave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The case's name and swept values, as in `hash=xxh3 vnodes=100`.
    pub case: String,
    /// What was measured, as in `false_positive_rate`.
    pub metric: String,
    /// The row's place in a series by number.
    pub x: Option<f64>,
    /// The row's place in a series by name, or empty.
    pub label: String,
    /// The measurement. With the cause `upper-bound`, no event was seen and this bounds the rate.
    pub measured: Option<f64>,
    /// The prediction.
    pub theory: Option<f64>,
    /// The band's lower edge.
    pub low: Option<f64>,
    /// The band's upper edge.
    pub high: Option<f64>,
    pub(crate) baseline: Option<f64>,
    pub(crate) unit: Unit,
    /// How the measurement stands against the band.
    pub verdict: Verdict,
    /// A stable code for why, such as `narrow-hash`, or empty.
    #[serde(with = "super::cause::code")]
    pub(crate) cause: Option<Cause>,
    /// The same in words, or a remark on the method.
    pub(crate) note: Notes,
    /// Whether the same scenario gives this very row on any machine.
    pub reproducible: bool,
    /// Whether `theory` is the result, because it cannot be measured.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_of_theory: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "luck")]
    pub(crate) uncertainty: Option<Uncertainty>,
    /// Set where there is something to say against a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) change: Option<Change>,
}

/// How far chance moves a summary metric from its theory. A user's limit may replace the band.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Uncertainty {
    /// About a standard deviation.
    #[serde(rename = "usual")]
    pub std_dev: f64,
    /// As far as the band reaches, down and up.
    #[serde(rename = "reach")]
    pub interval: Option<[f64; 2]>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Change {
    Regressed,
    Improved,
    /// Neither better nor worse.
    Changed,
    /// Within chance, or the tolerance.
    Tolerated,
}

impl Row {
    /// What it found: its measurement, or its theory where nothing can be measured.
    pub(crate) fn result(&self) -> Option<f64> {
        self.measured.or(self.theory.filter(|_| self.is_of_theory))
    }

    pub(crate) fn is_upper_bound(&self) -> bool {
        self.cause == Some(Cause::UpperBound)
    }

    /// Its metric and its place in the series, as in `share[A]`.
    pub(crate) fn name(&self) -> String {
        match self.x {
            Some(x) if x > 0.999 && x < 1.0 => format!("{}[{x}]", self.metric),
            Some(x) if !self.label.is_empty() => format!("{}[{} {x}]", self.metric, self.label),
            Some(x) => format!("{}[{}]", self.metric, text::number(x)),
            None if self.label.is_empty() => self.metric.clone(),
            None => format!("{}[{}]", self.metric, self.label),
        }
    }

    pub(crate) fn set_verdict(&mut self, verdict: Verdict, cause: Option<Cause>, note: String) {
        self.verdict = verdict;
        if !self.is_upper_bound() {
            self.cause = cause;
        }
        self.note = Note::Reason(note).into();
    }
}
