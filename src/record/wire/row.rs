//! Rows and findings as they are stored.

use serde::{Deserialize, Serialize};

use super::UnknownCode;
use crate::record::{self, Cause, Change, Note, Unit, Verdict};

/// One measured value, the predicted value, and the band in which chance would leave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The case's name and swept values, as in `hash=xxh3 vnodes=100`.
    pub case: String,
    /// What was measured, as in `false_positive_rate`.
    pub metric: String,
    /// The row's position in a numeric series.
    pub x: Option<f64>,
    /// The row's name in a series of names, such as a server's. It is empty otherwise.
    pub label: String,
    /// The measurement. With the cause `upper-bound`, no event was seen and this bounds the rate.
    pub measured: Option<f64>,
    /// The prediction.
    pub theory: Option<f64>,
    /// The band's lower edge.
    pub low: Option<f64>,
    /// The band's upper edge.
    pub high: Option<f64>,
    baseline: Option<f64>,
    unit: Unit,
    /// How the measurement stands against the band.
    pub verdict: Verdict,
    /// A stable code for the verdict's cause, such as `narrow-hash`. It is empty if there is none.
    pub cause: String,
    /// The cause in words, or a remark on the method.
    pub note: String,
    /// True if the same scenario gives exactly this row on any machine.
    pub reproducible: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_of_theory: bool,
    #[serde(rename = "luck", skip_serializing_if = "Option::is_none")]
    uncertainty: Option<Uncertainty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Uncertainty {
    #[serde(rename = "usual")]
    std_dev: f64,
    #[serde(rename = "reach")]
    interval: Option<[f64; 2]>,
}

/// A conclusion about one case, in words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The case's name and swept values.
    pub case: String,
    /// A stable code such as `narrow-hash`. It is empty where nothing is wrong.
    pub cause: String,
    /// The conclusion.
    pub sentence: String,
    /// The formula behind the conclusion, with this run's numbers.
    pub formula: String,
    /// Keys, buckets or servers that show the effect.
    pub examples: Vec<String>,
}

fn cause_code(cause: Option<Cause>) -> String {
    cause.map_or("", Cause::code).into()
}

fn parse_cause(code: &str) -> Result<Option<Cause>, UnknownCode> {
    if code.is_empty() { Ok(None) } else { Cause::from_code(code).map(Some) }
}

impl From<&record::Row> for Row {
    fn from(row: &record::Row) -> Self {
        Self {
            case: row.case.clone(),
            metric: row.metric.clone(),
            x: row.x,
            label: row.label.clone(),
            measured: row.measured,
            theory: row.theory,
            low: row.low,
            high: row.high,
            baseline: row.baseline,
            unit: row.unit,
            verdict: row.verdict,
            cause: cause_code(row.cause),
            note: row.note.to_string(),
            reproducible: row.reproducible,
            is_of_theory: row.is_theory_only,
            uncertainty: row
                .uncertainty
                .map(|record::Uncertainty { std_dev, interval }| Uncertainty { std_dev, interval }),
            change: row.change,
        }
    }
}

impl TryFrom<Row> for record::Row {
    type Error = UnknownCode;

    fn try_from(row: Row) -> Result<Self, UnknownCode> {
        Ok(Self {
            case: row.case,
            metric: row.metric,
            x: row.x,
            label: row.label,
            measured: row.measured,
            theory: row.theory,
            low: row.low,
            high: row.high,
            baseline: row.baseline,
            unit: row.unit,
            verdict: row.verdict,
            cause: parse_cause(&row.cause)?,
            note: Note::Remark(row.note).into(),
            reproducible: row.reproducible,
            is_theory_only: row.is_of_theory,
            uncertainty: row
                .uncertainty
                .map(|Uncertainty { std_dev, interval }| record::Uncertainty { std_dev, interval }),
            change: row.change,
        })
    }
}

impl From<&record::Finding> for Finding {
    fn from(finding: &record::Finding) -> Self {
        let record::Finding { case, cause, sentence, formula, examples } = finding.clone();
        Self { case, cause: cause_code(cause), sentence, formula, examples }
    }
}

impl TryFrom<Finding> for record::Finding {
    type Error = UnknownCode;

    fn try_from(finding: Finding) -> Result<Self, UnknownCode> {
        let Finding { case, cause, sentence, formula, examples } = finding;
        Ok(Self { case, cause: parse_cause(&cause)?, sentence, formula, examples })
    }
}
