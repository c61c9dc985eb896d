//! Answers as they are stored.

use serde::{Deserialize, Serialize};

use crate::record::{self, Health};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    case: String,
    health: Health,
    headline: String,
    fixes: Vec<Fix>,
    facts: Vec<Fact>,
    chart: Option<BarChart>,
    read: Option<String>,
    score: Option<Score>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fix {
    text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    set: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fact {
    label: String,
    value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct BarChart {
    title: String,
    bars: Vec<Bar>,
    reference: Option<Bar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Bar {
    label: String,
    value: f64,
    text: String,
    over_limit: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Score {
    value: f64,
    rank: f64,
    text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SweepAnswer {
    pub headline: String,
    pub recommendation: Option<String>,
}

impl From<record::Answer> for Answer {
    fn from(answer: record::Answer) -> Self {
        let bar = |record::Bar { label, value, text, is_over_limit }| Bar {
            label,
            value,
            text,
            over_limit: is_over_limit,
        };
        let chart = |record::BarChart { title, bars, reference }| BarChart {
            title,
            bars: bars.into_iter().map(bar).collect(),
            reference: reference.map(bar),
        };
        Self {
            case: answer.case,
            health: answer.health,
            headline: answer.headline,
            fixes: answer
                .fixes
                .into_iter()
                .map(|record::Fix { text, set }| Fix { text, set })
                .collect(),
            facts: answer
                .facts
                .into_iter()
                .map(|record::Fact { label, value }| Fact { label, value })
                .collect(),
            chart: answer.chart.map(chart),
            read: answer.what_was_read,
            score: answer.score.map(|record::Score { value, rank, text }| Score {
                value,
                rank,
                text,
            }),
        }
    }
}

impl From<Answer> for record::Answer {
    fn from(stored: Answer) -> Self {
        let bar = |Bar { label, value, text, over_limit }| record::Bar {
            label,
            value,
            text,
            is_over_limit: over_limit,
        };
        let chart = |BarChart { title, bars, reference }| record::BarChart {
            title,
            bars: bars.into_iter().map(bar).collect(),
            reference: reference.map(bar),
        };
        Self {
            case: stored.case,
            health: stored.health,
            headline: stored.headline,
            fixes: stored
                .fixes
                .into_iter()
                .map(|Fix { text, set }| record::Fix { text, set })
                .collect(),
            facts: stored
                .facts
                .into_iter()
                .map(|Fact { label, value }| record::Fact { label, value })
                .collect(),
            chart: stored.chart.map(chart),
            what_was_read: stored.read,
            score: stored.score.map(|Score { value, rank, text }| record::Score {
                value,
                rank,
                text,
            }),
        }
    }
}
