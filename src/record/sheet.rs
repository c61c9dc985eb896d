//! Advice as a small table, with a column for each quantity.

use super::{Finding, Unit};

pub(crate) struct Sheet {
    pub title: String,
    /// What its lines are, such as `filter`.
    pub subject: &'static str,
    pub columns: Vec<(&'static str, Unit)>,
    /// Each line's name, and its value in each column that applies to it.
    pub lines: Vec<(String, Vec<Option<f64>>)>,
    pub findings: Vec<Finding>,
}
