//! Whether one row is worse than it was.

use crate::record::{BaselineRule, Change, Harm, Metric, Row, Uncertainty};
use crate::text;

/// The last digits of a logarithm or a power differ from one system to the next.
const ROUNDING: f64 = 1e-9;

/// How a row stands against its earlier self, and that in words.
pub(super) type Ruling = (Change, String);

fn differs(old: Option<f64>, new: Option<f64>) -> bool {
    match old.zip(new) {
        Some((old, new)) => (new - old).abs() > ROUNDING * old.abs().max(new.abs()),
        None => old != new,
    }
}

/// How much more harmful `new` is than `old`.
fn worsening(harm: Harm, old: f64, new: f64) -> f64 {
    match harm {
        Harm::High => new - old,
        Harm::Low => old - new,
        Harm::Both => (new - old).abs(),
        Harm::Neither => 0.0,
    }
}

fn shift(row: &Row, old: Option<f64>, new: Option<f64>) -> String {
    let shown = |value: Option<f64>| value.map_or("nothing".into(), |value| row.unit.show(value));
    let change =
        old.zip(new).map(|(old, new)| text::change(old, new)).filter(|text| !text.is_empty());
    let change = change.map(|change| format!(" ({change})")).unwrap_or_default();
    format!("from {} to {}{change}", shown(old), shown(new))
}

/// With the same inputs nothing is left to chance, so any difference counts.
pub(super) fn exactly(metric: &Metric, old: &Row, new: &Row) -> Option<Ruling> {
    let (before, now) = (old.result(), new.result());
    if !differs(before, now) {
        let went = || {
            format!("with the same inputs, its theory went {}", shift(new, old.theory, new.theory))
        };
        return differs(old.theory, new.theory).then(|| (Change::Changed, went()));
    }
    let change = match before.zip(now).map(|(before, now)| worsening(metric.harm, before, now)) {
        None if now.is_none() => Change::Regressed,
        Some(worse) if worse > 0.0 => Change::Regressed,
        Some(worse) if worse < 0.0 => Change::Improved,
        _ => Change::Changed,
    };
    Some((change, format!("with the baseline's very inputs, it went {}", shift(new, before, now))))
}

pub(super) fn of_time(old: &Row, new: &Row, tolerance: f64) -> Option<Ruling> {
    let (before, now) = old.measured.zip(new.measured)?;
    let change = match () {
        () if now > before * (1.0 + tolerance) => Change::Regressed,
        () if before > now * (1.0 + tolerance) => Change::Improved,
        () => Change::Tolerated,
    };
    let (went, tolerance) = (shift(new, old.measured, new.measured), text::percent(tolerance));
    Some((change, format!("against the baseline it went {went}, with a tolerance of {tolerance}")))
}

/// A row's numbers, on the scale on which it can be set beside another's.
struct Gauge {
    result: f64,
    theory: Option<f64>,
    uncertainty: Uncertainty,
    is_upper_bound: bool,
}

impl Gauge {
    fn of(row: &Row, baseline_rule: BaselineRule) -> Option<Self> {
        let unit = match baseline_rule {
            BaselineRule::OverTheory => row.theory.filter(|&theory| theory > 0.0)?,
            _ => 1.0,
        };
        let Uncertainty { std_dev, interval } = row.uncertainty.unwrap_or_default();
        Some(Self {
            result: row.result().or(row.theory)? / unit,
            theory: row.theory.map(|theory| theory / unit),
            uncertainty: Uncertainty {
                std_dev: std_dev / unit,
                interval: interval.map(|ends| ends.map(|end| end / unit)),
            },
            is_upper_bound: row.is_upper_bound(),
        })
    }
}

/// What shows one row to be worse than another.
enum Evidence {
    Theory,
    Measurement,
}

fn worse(
    harm: Harm,
    old: &Gauge,
    new: &Gauge,
    [tolerance, negligible]: [f64; 2],
) -> Option<Evidence> {
    let matters =
        |worsening: f64, from: f64| worsening > negligible.max((tolerance + ROUNDING) * from);
    // One ring's luck can hide that a design is twice as bad, so theory has the first word.
    let expected = old.theory.zip(new.theory).map(|(old, new)| (worsening(harm, old, new), old));
    if expected.is_some_and(|(by, from)| matters(by, from) && by > old.uncertainty.std_dev) {
        return Some(Evidence::Theory);
    }
    let measured = worsening(harm, old.result, if new.is_upper_bound { 0.0 } else { new.result });
    // The old value may have been lucky, and the new one unlucky.
    let (lucky, unlucky) = if harm == Harm::Low { (1, 0) } else { (0, 1) };
    let chance = match (old.uncertainty.interval, new.uncertainty.interval) {
        (Some(old), Some(new)) => old[lucky].hypot(new[unlucky]),
        // A value that may not vary at all has given way to one with no theory.
        (Some([0.0, 0.0]), None) if new.theory.is_none() => 0.0,
        _ => return None,
    };
    let allowed = chance + expected.map_or(0.0, |(by, _)| by.max(0.0));
    (measured > allowed && matters(measured, old.result)).then_some(Evidence::Measurement)
}

/// With other inputs, only a summary metric is judged, and chance is allowed for.
pub(super) fn beyond_chance(
    metric: &Metric,
    old: &Row,
    new: &Row,
    tolerance: f64,
    has_changed: impl Fn(&str) -> bool,
) -> Option<Ruling> {
    let baseline_rule = metric.baseline_rule?;
    let negligible = match baseline_rule {
        BaselineRule::Level { negligible } => negligible,
        BaselineRule::LevelOf { param, negligible } => has_changed(param).then_some(negligible)?,
        BaselineRule::OverTheory | BaselineRule::Time => 0.0,
    };
    let (before, now) = (Gauge::of(old, baseline_rule)?, Gauge::of(new, baseline_rule)?);
    let limits = [tolerance, negligible];
    let (change, evidence) = match (
        worse(metric.harm, &before, &now, limits),
        worse(metric.harm, &now, &before, limits),
    ) {
        (Some(evidence), _) => (Change::Regressed, evidence),
        (None, Some(evidence)) => (Change::Improved, evidence),
        (None, None) => {
            return differs(old.result(), new.result()).then(|| (Change::Tolerated, String::new()));
        }
    };
    let went = match (evidence, baseline_rule) {
        (Evidence::Theory, _) => {
            format!("what to expect went {}", shift(new, old.theory, new.theory))
        }
        (_, BaselineRule::OverTheory) => {
            let [before, now] = [before, now].map(|gauge| text::significant(gauge.result, 3));
            format!("it went from {before} to {now} times its theory")
        }
        _ => format!("it went {}", shift(new, old.result(), new.result())),
    };
    let tolerance = text::percent(tolerance);
    Some((change, format!("{went}, which is beyond chance and the tolerance of {tolerance}")))
}
