//! What an experiment measures, declared once.

use super::Unit;

/// The side of its band on which a value does harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Harm {
    High,
    Low,
    Both,
    Neither,
}

#[derive(Debug)]
pub(crate) struct Metric {
    pub name: &'static str,
    pub unit: Unit,
    pub harm: Harm,
    pub help: &'static str,
    /// The title of its figure, if a sweep should plot it.
    pub plot: Option<&'static str>,
    pub baseline_rule: Option<BaselineRule>,
}

/// How a metric is held to a baseline whose inputs were not the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BaselineRule {
    /// By its value, and by what theory expects of it. A change below `negligible` is none.
    Level { negligible: f64 },
    /// As a level, but only if this parameter has changed: others move it up and down at random.
    LevelOf { param: &'static str, negligible: f64 },
    /// It grows with the sizes, so by its value over its theory.
    OverTheory,
    /// Only when asked.
    Time,
}

impl Metric {
    pub const fn new(name: &'static str, unit: Unit, harm: Harm, help: &'static str) -> Self {
        Self { name, unit, harm, help, plot: None, baseline_rule: None }
    }

    pub const fn baseline_rule(self, baseline_rule: BaselineRule) -> Self {
        Self { baseline_rule: Some(baseline_rule), ..self }
    }

    pub const fn plotted(self, title: &'static str) -> Self {
        Self { plot: Some(title), ..self }
    }
}
