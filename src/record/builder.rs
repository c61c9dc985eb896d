//! From a measurement and its band to a row with a verdict.

use super::{BaselineRule, Cause, Harm, Metric, Note, Notes, Row, Uncertainty, Unit, Verdict};
use crate::theory::Band;

impl Metric {
    /// A size stands in `measured` after a run, and in `theory` in a prediction.
    pub fn size(&self, size: f64, has_run: bool) -> RowBuilder {
        self.reading(has_run.then_some(size)).theory((!has_run).then_some(size))
    }

    /// Starts a row. `measured` is `None` in a prediction.
    pub fn reading(&self, measured: impl Into<Option<f64>>) -> RowBuilder {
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
            cause: None,
            note: Notes::default(),
            reproducible: self.unit != Unit::Ns,
            is_of_theory: false,
            uncertainty: self
                .baseline_rule
                .filter(|&kind| kind != BaselineRule::Time)
                .map(|_| Uncertainty::default()),
            change: None,
        };
        RowBuilder {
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
pub(crate) struct RowBuilder {
    row: Row,
    harm: Harm,
    judge: Judge,
    fault: Option<(Cause, Note)>,
    doubt: Option<(Cause, Note)>,
    bound: Option<f64>,
}

impl RowBuilder {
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
        let reading = self.band(band).on_failure(Cause::BrokenInvariant, broken);
        Self { judge: Judge::Invariant, harm: Harm::Both, ..reading }
    }

    /// Its standard deviation, where the band does not always give one.
    pub fn std_dev(mut self, std_dev: Option<f64>) -> Self {
        self.row.uncertainty =
            std_dev.map(|std_dev| Uncertainty { std_dev, interval: None }).or(self.row.uncertainty);
        self
    }

    pub fn harm(self, harm: Harm) -> Self {
        Self { harm, ..self }
    }

    /// What a failure would mean.
    pub fn on_failure(self, cause: Cause, note: impl Into<String>) -> Self {
        Self { fault: Some((cause, Note::Reason(note.into()))), ..self }
    }

    pub fn failed(self, cause: Cause, note: impl Into<String>) -> Self {
        Self { judge: Judge::Abandoned, ..self.on_failure(cause, note) }
    }

    /// Makes a pass inconclusive, if there is a note on the samples that it would take.
    pub fn inconclusive_if(self, doubt: Option<String>) -> Self {
        self.inconclusive_because(Cause::TooFewSamples, doubt)
    }

    pub fn inconclusive_because(self, cause: Cause, doubt: Option<String>) -> Self {
        Self { doubt: doubt.map(|note| (cause, Note::Reason(note))), ..self }
    }

    /// Shows a rate of zero among `samples` as its 95% upper bound.
    pub fn bounded_by(self, samples: u64) -> Self {
        let bound = -(0.05f64.ln() / samples as f64).exp_m1();
        Self { bound: (self.row.measured == Some(0.0)).then_some(bound), ..self }
    }

    pub fn note(mut self, note: impl Into<Note>) -> Self {
        self.row.note = Notes::from(note.into());
        self
    }

    /// Adds a note after those that the row has.
    pub fn and_note(mut self, note: Note) -> Self {
        self.row.note.push(note);
        self
    }

    pub fn spends_alpha(&self) -> bool {
        self.judge == Judge::Chance
    }

    pub fn into_row(self) -> Row {
        let Self { mut row, harm, judge, fault, doubt, bound } = self;
        if let (Some(uncertainty), Some(theory), Some(high)) =
            (&mut row.uncertainty, row.theory, row.high)
            && judge != Judge::Theory
        {
            // At the usual risks, a band is about eight standard deviations wide.
            let low = row.low.unwrap_or(0.0);
            uncertainty.std_dev =
                if uncertainty.std_dev > 0.0 { uncertainty.std_dev } else { (high - low) / 8.0 };
            uncertainty.interval = Some([(theory - low).max(0.0), (high - theory).max(0.0)]);
        }
        let mut notes = Notes::default();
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
                (Verdict::Fail, fault.or_else(|| Some((Cause::PoorHash, Note::OutsideBand))))
            } else if is_high || is_low {
                (Verdict::Better, Some((Cause::TooEven, Note::HarmlessSide)))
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
            notes.push(Note::UpperBound);
        }
        notes.extend(row.note);
        row.note = notes;
        row.cause = cause;
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static HIGH_HARMS: Metric = Metric::new("metric", Unit::Rate, Harm::High, "");

    fn banded(measured: impl Into<Option<f64>>) -> RowBuilder {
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
        let verdict = |measured| {
            banded(measured).inconclusive_if(Some("needs more".into())).into_row().verdict
        };
        assert_eq!([verdict(1.5), verdict(3.0)], [Verdict::Inconclusive, Verdict::Fail]);
    }

    #[test]
    fn no_events_are_judged_as_zero_and_shown_as_a_bound() {
        let row = HIGH_HARMS.reading(0.0).at_most(1e-9).bounded_by(1_000_000).into_row();
        assert_eq!((row.verdict, row.is_upper_bound()), (Verdict::Pass, true));
        assert!((row.measured.unwrap() - 2.9957e-6).abs() < 1e-9);
    }
}
