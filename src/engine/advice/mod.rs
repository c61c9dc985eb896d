//! Sizing advice: predictions, cut down to what a choice turns on. Each is an ordinary record.

mod bloom;

pub(crate) use bloom::{FilterQuestion, filters};

use crate::record::{Record, Verdict};

/// Keeps these metrics only, as headlines and in this order, with no verdicts and no plots.
fn keep_only(record: &mut Record, metrics: &[&str]) {
    let rank = |metric: &str| metrics.iter().position(|kept| *kept == metric);
    record.rows.retain(|row| rank(&row.metric).is_some());
    record.metrics.retain(|metric, _| rank(metric).is_some());
    record.metrics.sort_by_cached_key(|metric, _| rank(metric));
    record.metrics.values_mut().for_each(|meaning| meaning.headline = true);
    record.scenario.cases.iter_mut().for_each(|case| case.verdict = Some(Verdict::Info));
    record.figures.clear();
}
