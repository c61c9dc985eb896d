//! One case's part of a record.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::record::{Figure, Finding, Metric, Point, Row, RowBuilder, Verdict};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Report {
    pub rows: Vec<Row>,
    pub figures: Vec<Figure>,
    pub findings: Vec<Finding>,
    /// The metrics that spend from the false-alarm budget. A whole series spends one share.
    pub gated: BTreeSet<String>,
}

impl Report {
    pub(crate) fn add(&mut self, reading: RowBuilder) -> &Row {
        let spends_alpha = reading.spends_alpha();
        let row = reading.into_row();
        if spends_alpha && !self.gated.contains(&row.metric) {
            self.gated.insert(row.metric.clone());
        }
        self.rows.push_mut(row)
    }

    pub(crate) fn rows_of(&self, metric: &Metric) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.metric == metric.name)
    }

    /// A series as points: at its numbers, or at 0, 1, 2 if it goes by name.
    pub(crate) fn points(&self, metric: &Metric) -> Vec<Point> {
        (0..)
            .zip(self.rows_of(metric))
            .map(|(index, row)| Point::from_row(row, row.x.unwrap_or(index.into())))
            .collect()
    }

    pub(crate) fn has(&self, verdict: Verdict) -> bool {
        self.rows.iter().any(|row| row.verdict == verdict)
    }
}

/// The mean of a measurement over trials, or `None` in a prediction.
pub(crate) fn mean_of<S>(samples: &[S], value: impl Fn(&S) -> f64) -> Option<f64> {
    (!samples.is_empty()).then(|| samples.iter().map(value).sum::<f64>() / samples.len() as f64)
}

pub(crate) fn max_of<S>(samples: &[S], value: impl Fn(&S) -> f64) -> Option<f64> {
    samples.iter().map(value).reduce(f64::max)
}
