//! From a measurement and its band to a row with a verdict.

use super::{Luck, Row, Unit, Verdict};
use crate::theory::Band;

/// Why a row has its verdict. Scripts match on these codes, so none may change.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::AsRefStr,
    strum::EnumIter,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Cause {
    /// The hash does not treat these keys as a random function would.
    PoorHash,
    /// The hash has too few bits for this many keys.
    NarrowHash,
    /// The hash spreads these keys more evenly than chance.
    TooEven,
    /// A few keys draw much of the traffic.
    SkewedKeys,
    /// The filter holds more keys than it was sized for.
    Overfull,
    /// The filter's index cannot reach all of its bits evenly.
    NarrowIndex,
    /// Double hashing repeats positions too often: the filter is small, or it is LevelDB's.
    DoubleHashing,
    /// The filter's bits and k cannot meet the target.
    Undersized,
    /// The filter sets fewer bits for a key than its k.
    MissingBits,
    /// A server has no points: its weight rounds to none, or the ring has dropped them.
    NoPoints,
    /// Two of a ring's points have the same label.
    CollidingLabels,
    /// Keys share a hash tag, and so a server.
    SharedTags,
    /// The scheme moves keys between servers that both stay.
    NeedlessMoves,
    /// The hash piles keys into so few places that the run was stopped.
    CollapsedTable,
    /// Something that must always hold does not.
    BrokenInvariant,
    /// There are too few samples to catch a defect.
    TooFewSamples,
    /// The hash is too wide for so few keys to collide. Its truncations are judged instead.
    TooWide,
    /// No event was seen, so `measured` is a 95% upper bound on the rate.
    UpperBound,
    /// The value is outside the `min` or `max` of an `[[expect]]`.
    OutsideLimit,
    /// A failure that an `[[expect]]` declares did not occur.
    MissingFailure,
    /// The value is worse than the baseline's.
    Regression,
    /// The baseline has this case or row, and the run does not.
    Missing,
    /// The run stopped before it finished this case.
    Incomplete,
}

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
    pub summary: Option<Summary>,
}

/// How a metric is held to a baseline whose inputs were not the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Summary {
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
        Self { name, unit, harm, help, plot: None, summary: None }
    }

    pub const fn summary(self, summary: Summary) -> Self {
        Self { summary: Some(summary), ..self }
    }

    pub const fn plotted(self, title: &'static str) -> Self {
        Self { plot: Some(title), ..self }
    }

    /// A size stands in `measured` after a run, and in `theory` in a prediction.
    pub fn size(&self, size: f64, has_run: bool) -> Reading {
        self.reading(has_run.then_some(size)).theory((!has_run).then_some(size))
    }

    /// Starts a row. `measured` is `None` in a prediction.
    pub fn reading(&self, measured: impl Into<Option<f64>>) -> Reading {
        let row = Row {
            case: String::new(),
            metric: self.name.to_owned(),
            x: None,
            label: String::new(),
            measured: measured.into(),
            theory: None,
            low: None,
            high: None,
            baseline: None,
            unit: self.unit,
            verdict: Verdict::Info,
            cause: String::new(),
            note: String::new(),
            reproducible: self.unit != Unit::Ns,
            is_of_theory: false,
            luck: self.summary.filter(|&kind| kind != Summary::Time).map(|_| Luck::default()),
            change: None,
        };
        Reading {
            row,
            harm: self.harm,
            judge: Judge::Nobody,
            fault: None,
            doubt: None,
            bound: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Judge {
    Nobody,
    /// A band that chance can leave, so the row spends from the false-alarm budget.
    Chance,
    Invariant,
    /// The prediction itself is held to a limit.
    Theory,
    /// It could not be measured, and that is the failure.
    Abandoned,
}

/// A row that is being put together.
pub(crate) struct Reading {
    row: Row,
    harm: Harm,
    judge: Judge,
    fault: Option<(Cause, String)>,
    doubt: Option<(Cause, String)>,
    bound: Option<f64>,
}

impl Reading {
    pub fn at(mut self, x: f64) -> Self {
        self.row.x = Some(x);
        self
    }

    pub fn labelled(mut self, label: impl Into<String>) -> Self {
        self.row.label = label.into();
        self
    }

    pub fn theory(mut self, theory: impl Into<Option<f64>>) -> Self {
        self.row.theory = theory.into();
        self
    }

    /// Judges the measurement by this band, if there is one.
    pub fn band(mut self, band: impl Into<Option<Band>>) -> Self {
        if let Some(band) = band.into() {
            (self.row.low, self.row.high, self.judge) =
                (Some(band.low), Some(band.high), Judge::Chance);
        }
        self
    }

    /// The same for a band that a prediction cannot know, but a run will.
    pub fn band_or_later(self, band: Option<Band>) -> Self {
        Self { judge: Judge::Chance, ..self.band(band) }
    }

    /// Judges the measurement by an upper edge alone.
    pub fn at_most(mut self, high: f64) -> Self {
        (self.row.high, self.judge) = (Some(high), Judge::Chance);
        self
    }

    /// Makes the prediction the result, for what cannot be measured, and holds it to any limit.
    pub fn theory_at_most(mut self, high: Option<f64>) -> Self {
        (self.row.high, self.row.is_of_theory) = (high, true);
        Self { judge: if high.is_some() { Judge::Theory } else { Judge::Nobody }, ..self }
    }

    /// Any other measurement breaks an invariant, as `broken` says.
    pub fn exactly(self, value: f64, broken: &str) -> Self {
        self.theory(value).within(Band::exactly(value), broken)
    }

    /// The same for any measurement outside this band.
    pub fn within(self, band: Band, broken: &str) -> Self {
        let reading = self.band(band).fault(Cause::BrokenInvariant, broken);
        Self { judge: Judge::Invariant, harm: Harm::Both, ..reading }
    }

    /// Its standard deviation, where the band does not always give one.
    pub fn usual_luck(mut self, usual: Option<f64>) -> Self {
        self.row.luck = usual.map(|usual| Luck { usual, reach: None }).or(self.row.luck);
        self
    }

    pub fn harm(self, harm: Harm) -> Self {
        Self { harm, ..self }
    }

    /// What a failure would mean.
    pub fn fault(self, cause: Cause, note: impl Into<String>) -> Self {
        Self { fault: Some((cause, note.into())), ..self }
    }

    pub fn failed(self, cause: Cause, note: impl Into<String>) -> Self {
        Self { judge: Judge::Abandoned, ..self.fault(cause, note) }
    }

    /// Makes a pass inconclusive, if there is a note on the samples that it would take.
    pub fn doubt(self, doubt: Option<String>) -> Self {
        self.doubt_of(Cause::TooFewSamples, doubt)
    }

    pub fn doubt_of(self, cause: Cause, doubt: Option<String>) -> Self {
        Self { doubt: doubt.map(|note| (cause, note)), ..self }
    }

    /// Shows a rate of zero among `samples` as its 95% upper bound.
    pub fn bounded_by(self, samples: u64) -> Self {
        let bound = -(0.05f64.ln() / samples as f64).exp_m1();
        Self { bound: (self.row.measured == Some(0.0)).then_some(bound), ..self }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.row.note = note.into();
        self
    }

    pub fn spends_risk(&self) -> bool {
        self.judge == Judge::Chance
    }

    pub fn into_row(self) -> Row {
        let Self { mut row, harm, judge, fault, doubt, bound } = self;
        if let (Some(luck), Some(theory), Some(high)) = (&mut row.luck, row.theory, row.high)
            && judge != Judge::Theory
        {
            // At the usual risks, a band is about eight standard deviations wide.
            let low = row.low.unwrap_or(0.0);
            luck.usual = if luck.usual > 0.0 { luck.usual } else { (high - low) / 8.0 };
            luck.reach = Some([(theory - low).max(0.0), (high - theory).max(0.0)]);
        }
        let mut notes = Vec::new();
        let mut cause = None;
        let judged = match judge {
            Judge::Nobody => None,
            Judge::Abandoned => Some(f64::NAN),
            Judge::Theory => row.theory,
            Judge::Chance | Judge::Invariant => row.measured,
        };
        if let Some(value) = judged {
            let is_high = row.high.is_some_and(|high| value > high);
            let is_low = row.low.is_some_and(|low| value < low);
            let harms = judge == Judge::Abandoned
                || (is_high && matches!(harm, Harm::High | Harm::Both))
                || (is_low && matches!(harm, Harm::Low | Harm::Both));
            let (verdict, reason) = if harms {
                (
                    Verdict::Fail,
                    fault.or_else(|| Some((Cause::PoorHash, "outside what chance allows".into()))),
                )
            } else if is_high || is_low {
                (
                    Verdict::Better,
                    Some((Cause::TooEven, "outside the band, on the harmless side".into())),
                )
            } else if let Some(doubt) = doubt {
                (Verdict::Inconclusive, Some(doubt))
            } else {
                (Verdict::Pass, None)
            };
            row.verdict = verdict;
            cause = reason.as_ref().map(|reason| reason.0);
            notes.extend(reason.map(|reason| reason.1));
        }
        if bound.is_some() {
            (row.measured, cause) = (bound, Some(Cause::UpperBound));
            notes.push("none seen, so this is a 95% upper bound".into());
        }
        notes.extend((!row.note.is_empty()).then_some(row.note));
        row.note = notes.join("; ");
        row.cause = cause.map(|cause| cause.to_string()).unwrap_or_default();
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static HIGH_HARMS: Metric = Metric::new("metric", Unit::Rate, Harm::High, "");

    fn banded(measured: impl Into<Option<f64>>) -> Reading {
        HIGH_HARMS.reading(measured).band(Band { low: 1.0, high: 2.0 })
    }

    #[test]
    fn a_band_includes_its_edges_and_only_the_harmful_side_fails() {
        let verdicts = [0.9, 1.0, 2.0, 2.1].map(|measured| banded(measured).into_row().verdict);
        assert_eq!(verdicts, [Verdict::Better, Verdict::Pass, Verdict::Pass, Verdict::Fail]);
        assert_eq!(banded(None).into_row().verdict, Verdict::Info);
    }

    #[test]
    fn doubt_weakens_a_pass_but_not_a_failure() {
        let verdict =
            |measured| banded(measured).doubt(Some("needs more".into())).into_row().verdict;
        assert_eq!([verdict(1.5), verdict(3.0)], [Verdict::Inconclusive, Verdict::Fail]);
    }

    #[test]
    fn no_events_are_judged_as_zero_and_shown_as_a_bound() {
        let row = HIGH_HARMS.reading(0.0).at_most(1e-9).bounded_by(1_000_000).into_row();
        assert_eq!((row.verdict, row.is_upper_bound()), (Verdict::Pass, true));
        assert!((row.measured.unwrap() - 2.9957e-6).abs() < 1e-9);
    }
}
