//! The filter's fill and false positives against its model, and against its target.

use super::diagnose::{TOLERANCE, missed_target};
use super::measure::{Count, MOST_MEMBERS_CHECKED, Sample};
use super::{Bloom, Stop};
use crate::experiment::Report;
use crate::experiment::report::{mean_of, trials_note};
use crate::filter::MOST_POSITIONS;
use crate::record::{
    Axis, Cause, Figure, Finding, Harm, Mark, Metric, Point, Reading, Row, Scale, Unit, Verdict,
};
use crate::text;
use crate::theory::Risk;
use crate::theory::bloom::{self, Model};

static BITS: Metric =
    Metric::new("bits", Unit::Bits, Harm::Neither, "The size of the filter as built");
static K: Metric = Metric::new("k", Unit::Count, Harm::Neither, "Bits set for each key");
static BITS_SET: Metric = Metric::new(
    "bits_set",
    Unit::Bits,
    Harm::Low,
    "Bits that are 1 once all keys are in. Mean of trials",
);
static FALSE_NEGATIVES: Metric = Metric::new(
    "false_negatives",
    Unit::Keys,
    Harm::Both,
    "Members that test as absent, of up to a million. Must be 0. Sum of trials",
);
static FALSE_POSITIVES: Metric = Metric::new(
    "false_positives",
    Unit::Keys,
    Harm::High,
    "Probes that test as present, against what the measured `bits_set` implies. Sum of trials",
);
static RATE: Metric = Metric::new(
    "false_positive_rate",
    Unit::Rate,
    Harm::High,
    "The same as a rate, against the model of the filter as built, hash width included",
)
.plotted("False-positive rate");
static RATE_BY_FILL: Metric = Metric::new(
    "rate_by_fill",
    Unit::Rate,
    Harm::High,
    "[fill] The rate at 20 points as the filter fills",
);
static TARGET_RATE: Metric = Metric::new(
    "target_rate",
    Unit::Rate,
    Harm::High,
    "The same rate against `target`. Fails when surely above both 1.25 × target and a well-sized filter's band",
);
static FULL_SCALE_RATE: Metric = Metric::new(
    "full_scale_rate",
    Unit::Rate,
    Harm::High,
    "`theory` at the unscaled `n`. Fails above 1.25 × target, under `--predict` too",
);
static INSERT_TIME: Metric = Metric::new(
    "insert_time",
    Unit::Ns,
    Harm::High,
    "Wall time for each key: making, hashing and inserting it, on all threads",
);
static QUERY_TIME: Metric =
    Metric::new("query_time", Unit::Ns, Harm::High, "The same for each probe");

pub(super) static METRICS: &[&Metric] = &[
    &BITS,
    &K,
    &BITS_SET,
    &FALSE_NEGATIVES,
    &FALSE_POSITIVES,
    &RATE,
    &RATE_BY_FILL,
    &TARGET_RATE,
    &FULL_SCALE_RATE,
    &INSERT_TIME,
    &QUERY_TIME,
];

struct Results<'a> {
    study: &'a Bloom,
    samples: &'a [Sample],
    trials: u64,
    risk: Risk,
}

pub(super) fn build(study: &Bloom, samples: &[Sample], risk: Risk) -> Report {
    let results = Results { study, samples, trials: study.subject.trials_in(samples), risk };
    let mut report = Report::default();
    results.add_structure(&mut report);
    let rate = results.add_rates(&mut report);
    let verdicts = results.add_targets(&mut report, &rate);

    let Stop { keys, probes } = study.last_stop();
    let per = |time: std::time::Duration, count: u64| time.as_nanos() as f64 / count as f64;
    report.add(INSERT_TIME.reading(mean_of(samples, |sample| per(sample.inserting, keys))));
    report.add(QUERY_TIME.reading(mean_of(samples, |sample| per(sample.querying, probes))));

    report.figures = results.figures(&report, &rate);
    report.findings = results.conclude(&rate, &verdicts);
    report
}

impl Results<'_> {
    /// Every trial's counts at a stop: none in a prediction, or before the stop is reached.
    fn counts(&self, stop: usize) -> Vec<Count> {
        self.samples.iter().filter_map(|sample| sample.counts.get(stop).copied()).collect()
    }

    fn final_counts(&self) -> Vec<Count> {
        self.counts(self.study.stops.len() - 1)
    }

    fn model_at(&self, stop: Stop) -> Model {
        Model { keys: stop.keys as f64, ..self.study.model }
    }

    fn fill_at(&self, stop: Stop) -> f64 {
        stop.keys as f64 / self.study.subject.n as f64
    }

    fn poor_hash(&self) -> String {
        format!(
            "{} gives more false positives on these keys than an ideal hash of its width",
            self.study.subject.hash.name
        )
    }

    fn add_structure(&self, report: &mut Report) {
        let model = self.study.model;
        let size = |metric: &Metric, value: f64| match self.samples {
            [] => metric.reading(None).theory(value),
            _ => metric.reading(value),
        };
        let per_key = text::significant(model.bits / self.study.subject.n as f64, 4);
        report.add(size(&BITS, model.bits).note(format!(
            "{}, {per_key} bits a key",
            text::bytes((model.bits / 8.0).ceil() as u64)
        )));
        report.add(size(&K, model.k.into()));
        report.add(
            BITS_SET
                .reading(mean_of(&self.final_counts(), |count| count.bits_set as f64))
                .theory(model.fill() * model.bits)
                .band(model.bits_set_band(self.trials, self.risk))
                .fault(
                    Cause::PoorHash,
                    "too few bits are set: more keys share a hash than chance allows",
                )
                .note(trials_note("mean", self.trials)),
        );
        let missed =
            self.samples.iter().map(|sample| sample.false_negatives as f64).reduce(|a, b| a + b);
        let is_sampled = self.study.last_stop().keys > MOST_MEMBERS_CHECKED;
        let note = format!("checked on a sample of {} members", text::count(MOST_MEMBERS_CHECKED));
        let reading = FALSE_NEGATIVES.reading(missed).exactly(0.0, "the filter has lost members");
        report.add(reading.note(if is_sampled { note } else { String::new() }));
    }

    /// The rate measured at a stop, over all trials.
    fn rate(&self, metric: &Metric, stop: usize) -> Reading {
        let queries = self.study.stops[stop].probes * self.trials;
        let positives = self.counts(stop).iter().map(|count| count.positives).reduce(|a, b| a + b);
        let rate =
            positives.filter(|_| queries > 0).map(|positives| positives as f64 / queries as f64);
        metric.reading(rate).bounded_by(queries)
    }

    /// The same, judged by the model.
    fn modelled_rate(&self, metric: &Metric, stop: usize, risk: Risk) -> Reading {
        let (model, probes) =
            (self.model_at(self.study.stops[stop]), self.study.stops[stop].probes);
        let reading = self.rate(metric, stop).theory(model.rate());
        if probes == 0 {
            return reading.note("too rare to measure with these probes");
        }
        let band =
            model.positives_band(probes, self.trials, risk).per((probes * self.trials) as f64);
        reading.band(band).fault(Cause::PoorHash, self.poor_hash())
    }

    /// A note, if a rate of twice `rate` would too often stay under `high`.
    fn doubt(&self, rate: f64, high: f64) -> Option<String> {
        let queries = (self.study.last_stop().probes * self.trials) as f64;
        let doubled = 2.0 * rate * queries;
        let is_caught = 2.0 * rate > 1.0 || doubled - 1.28 * doubled.sqrt() > high * queries;
        let needed = bloom::probes_to_catch_double(rate, self.risk) / self.trials as f64;
        (!is_caught).then(|| match needed * self.trials as f64 > queries {
            true => format!("it takes about {} probes to catch twice this rate", text::number(needed.ceil())),
            false => "filters this small vary too much to catch twice this rate; it takes more keys or probes".into(),
        })
    }

    fn add_rates(&self, report: &mut Report) -> Row {
        let Bloom { model, stops, subject, .. } = self.study;
        let (counts, probes) = (self.final_counts(), self.study.last_stop().probes);
        let queries = probes * self.trials;
        let implied = mean_of(&counts, |count| model.rate_at(count.bits_set as f64 / model.bits));
        let a_priori = model.positives_band(probes, self.trials, self.risk);
        let source = if subject.keys.file().is_some() {
            ", which are members with a suffix added"
        } else {
            ""
        };
        report.add(
            FALSE_POSITIVES
                .reading(counts.iter().map(|count| count.positives as f64).reduce(|a, b| a + b))
                .theory(implied.unwrap_or(model.rate()) * queries as f64)
                .band(implied.map_or(a_priori, |rate| {
                    model.positives_band_at(rate, probes, self.trials, self.risk)
                }))
                .fault(Cause::PoorHash, self.poor_hash())
                .note(format!("of {}{source}", text::counted(queries, "probe"))),
        );
        let doubt = self.doubt(model.rate(), a_priori.high / queries as f64);
        let rate =
            report.add(self.modelled_rate(&RATE, stops.len() - 1, self.risk).doubt(doubt)).clone();

        let measured_stops = stops.iter().filter(|stop| stop.probes > 0).count() as u64;
        for (index, &stop) in stops.iter().enumerate() {
            report.add(
                self.modelled_rate(&RATE_BY_FILL, index, self.risk.split(measured_stops))
                    .at(self.fill_at(stop)),
            );
        }
        rate
    }

    /// Returns the rows of the target, if there is one, and of the full scale.
    fn add_targets(&self, report: &mut Report, rate: &Row) -> (Option<Row>, Row) {
        let Bloom { model, full_model, subject, stops, .. } = self.study;
        let mut full_scale = FULL_SCALE_RATE.reading(None).theory(full_model.rate()).note(format!(
            "{} in {}; the hash's width sets a floor of {}",
            text::counted(full_model.keys.round() as u64, "key"),
            text::bytes((full_model.bits / 8.0).ceil() as u64),
            text::number(full_model.floor())
        ));
        let mut against_target = None;
        if let Some(target) = self.study.target {
            let (n, probes) = (subject.n as f64, self.study.last_stop().probes);
            let queries = probes * self.trials;
            let bits = bloom::bits_for(n, target);
            let well_sized =
                Model { bits, k: bloom::best_k(bits, n, MOST_POSITIONS), keys: n, width: 64 };
            let tolerated =
                bloom::count_band(queries, (TOLERANCE * target).min(1.0), 0.0, self.risk).high;
            let high = tolerated
                .max(well_sized.positives_band(probes, self.trials, self.risk).high)
                / queries as f64;
            let (cause, why) = match rate.verdict {
                Verdict::Fail => (Cause::PoorHash, self.poor_hash()),
                _ => missed_target(self.study, *model, subject.n, target),
            };
            let reading = self.rate(&TARGET_RATE, stops.len() - 1).theory(target).at_most(high);
            against_target =
                Some(report.add(reading.fault(cause, why).doubt(self.doubt(target, high))).clone());

            let (cause, why) = missed_target(self.study, *full_model, subject.full_n, target);
            full_scale = full_scale.fault(cause, why);
            if full_model.rate() > TOLERANCE * target {
                full_scale = full_scale.note("");
            }
        }
        let full_scale =
            full_scale.theory_at_most(self.study.target.map(|target| TOLERANCE * target));
        (against_target, report.add(full_scale).clone())
    }

    fn figures(&self, report: &Report, rate: &Row) -> Vec<Figure> {
        let Bloom { model, full_model, stops, target, subject } = self.study;
        let fill_axis = || Axis::new("fill (keys inserted / n)", Unit::Share, Scale::Linear);
        let rate_axis = || Axis::new("false-positive rate", Unit::Rate, Scale::Log);
        let curve = Figure::new(
            "False positives as the filter fills",
            Mark::Curve,
            fill_axis(),
            rate_axis(),
            report.points(&RATE_BY_FILL),
        );
        let mut figures = vec![curve.guide("target", *target)];

        if subject.n < subject.full_n {
            let growth = full_model.keys / model.keys;
            let grown = |step: u32| {
                let factor = growth.powf(f64::from(step) / 30.0);
                let grown =
                    Model { bits: model.bits * factor, keys: model.keys * factor, ..*model };
                Point {
                    x: subject.n as f64 * factor,
                    theory: Some(grown.rate()),
                    ..Point::default()
                }
            };
            let points = [Point::of(rate, subject.n as f64)]
                .into_iter()
                .chain((1..=30).map(grown))
                .collect();
            let x = Axis::new("n, with the filter grown to match", Unit::Keys, Scale::Log);
            figures.push(
                Figure::new("From this run to full scale", Mark::Curve, x, rate_axis(), points)
                    .guide("target", *target),
            );
        }

        let bits_set = |(index, &stop): (usize, &Stop)| {
            let model = self.model_at(stop);
            let band = model
                .bits_set_band(self.trials, self.risk.split(stops.len() as u64))
                .per(model.bits);
            Point {
                x: self.fill_at(stop),
                measured: mean_of(&self.counts(index), |count| count.bits_set as f64 / model.bits),
                theory: Some(model.fill()),
                low: Some(band.low),
                high: Some(band.high),
                upper_bound: false,
            }
        };
        let (y, points) = (
            Axis::new("bits set", Unit::Share, Scale::Linear),
            stops.iter().enumerate().map(bits_set).collect(),
        );
        figures.push(Figure::new(
            "Bits set as the filter fills",
            Mark::Curve,
            fill_axis(),
            y,
            points,
        ));
        figures
    }

    fn conclude(
        &self,
        rate: &Row,
        (against_target, full_scale): &(Option<Row>, Row),
    ) -> Vec<Finding> {
        let Bloom { model, full_model, subject, target, .. } = self.study;
        let predicted = text::rate(model.rate());
        let result = match rate.measured {
            None => format!("Theory predicts a false-positive rate of {predicted}"),
            Some(bound) if rate.is_upper_bound() => {
                format!(
                    "No false positive was seen, so the rate is below {}; theory says {predicted}",
                    text::rate(bound)
                )
            }
            Some(measured) => format!(
                "The false-positive rate is {}; theory says {predicted}",
                text::rate(measured)
            ),
        };
        let goal = target.map(text::rate).unwrap_or_default();
        let judged = against_target
            .as_ref()
            .filter(|row| row.verdict == Verdict::Fail || rate.verdict != Verdict::Fail)
            .unwrap_or(rate);
        let verdict = match judged.verdict {
            Verdict::Fail if against_target.as_ref() == Some(judged) => {
                format!(". That misses the target of {goal}: {}", judged.note)
            }
            Verdict::Fail => format!(": {}", judged.note),
            Verdict::Inconclusive => format!(". That is inconclusive: {}", judged.note),
            Verdict::Pass if target.is_some() => format!(". That meets the target of {goal}"),
            _ => String::new(),
        };
        let finding = |row: &Row, sentence, model| Finding {
            cause: row.cause.clone(),
            ..Finding::new(None, sentence, formula(model))
        };
        let mut findings = vec![finding(judged, format!("{result}{verdict}."), model)];

        let fails_unseen = full_scale.verdict == Verdict::Fail && judged.verdict != Verdict::Fail;
        if subject.n < subject.full_n || fails_unseen {
            let why = if full_scale.verdict == Verdict::Fail {
                format!(": {}", full_scale.note)
            } else {
                String::new()
            };
            let size = text::bytes((full_model.bits / 8.0).ceil() as u64);
            let (keys, rate) =
                (text::counted(subject.full_n, "key"), text::rate(full_model.rate()));
            findings.push(finding(
                full_scale,
                format!("At the full {keys}, in {size}, the rate will be {rate}{why}."),
                full_model,
            ));
        }
        findings
    }
}

fn formula(model: &Model) -> String {
    let Model { k, width, .. } = *model;
    let (keys, bits) = (text::number(model.keys.round()), text::number(model.bits));
    let textbook = text::number(bloom::textbook_rate(model.bits, model.keys, k));
    let floor = text::number(model.floor());
    format!(
        "(1 − e^(−kn/m))^k = (1 − e^(−{k} × {keys} / {bits}))^{k} = {textbook}; floor = 1 − (1 − 2^−{width})^n = {floor}"
    )
}
