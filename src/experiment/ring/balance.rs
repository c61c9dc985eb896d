//! Shares and loads against what chance would leave them.

use std::collections::HashMap;

use super::RingStudy;
use super::cluster::Cluster;
use super::measure::Sample;
use super::metrics::{
    CV, IMBALANCE, LOAD, LOAD_PEAK_TO_MEAN, MIN_TO_MEAN, PEAK_TO_MEAN, REQUESTS, SHARE,
    WORST_PEAK_TO_MEAN,
};
use crate::experiment::Report;
use crate::experiment::report::{max_of, mean_of, trials_note};
use crate::experiment::spread::Spread;
use crate::keys::Draw;
use crate::record::{Axis, Cause, Figure, Finding, Mark, Metric, Row, Scale, Unit, Verdict};
use crate::text;
use crate::theory::law::{Binomial, Law};
use crate::theory::occupancy::Occupancy;
use crate::theory::ring::{self, Shares};
use crate::theory::{Band, Risk};

/// With fewer keys on a server, its load is too coarse for a smooth law.
const FEWEST_KEYS_FOR_BAND: f64 = 100.0;
/// So many points that the ring's own unevenness vanishes: the law of a scheme with no points.
const PERFECT_POINTS: u64 = 1 << 60;

/// How even shares are, each taken over its fair share.
#[derive(Clone, Copy)]
pub(super) struct Evenness {
    peak: f64,
    min: f64,
    cv_squared: f64,
}

impl Evenness {
    pub fn of(shares: &[f64], fair_shares: &[f64]) -> Self {
        let ratios = || shares.iter().zip(fair_shares).map(|(share, fair)| share / fair);
        let count = shares.len() as f64;
        let mean = ratios().sum::<f64>() / count;
        Self {
            peak: ratios().fold(0.0, f64::max),
            min: ratios().fold(f64::INFINITY, f64::min),
            cv_squared: ratios().map(|ratio| (ratio / mean - 1.0).powi(2)).sum::<f64>() / count,
        }
    }
}

fn arc_law(cluster: &Cluster) -> Shares {
    let points =
        |server| if cluster.is_ring() { cluster.points_of(server) } else { PERFECT_POINTS };
    Shares::new(cluster.servers().iter().map(points).zip(cluster.fair_shares()))
}

pub(super) fn imbalance(study: &RingStudy, shares: &[f64], loads: &[u64]) -> f64 {
    let cluster = &study.cluster;
    if cluster.is_ring() {
        let points = cluster.servers().iter().map(|server| cluster.points_of(server));
        arc_law(cluster).imbalance(points.zip(shares.iter().copied()))
    } else {
        let spread = Spread::of(loads.iter().copied());
        spread.chi_square() / spread.occupancy.chi_square_mean()
    }
}

/// A law of shares, and whether its bands can be trusted.
struct Model {
    law: Shares,
    /// What one key adds to a share over its fair share, or `None` if that is too much for a band.
    step: Option<f64>,
}

impl Model {
    fn band(&self, band: impl FnOnce(&Shares) -> Band) -> Option<Band> {
        let (step, band) = (self.step?, band(&self.law));
        Some(Band { low: (band.low - step).max(0.0), high: band.high + step })
    }
}

struct Results<'a> {
    study: &'a RingStudy,
    samples: &'a [Sample],
    names: Vec<String>,
    of_shares: &'a Model,
    of_loads: &'a Model,
    risk: Risk,
    /// Why shares would be outside their bands.
    fault: (Cause, String),
}

fn names(study: &RingStudy) -> Vec<String> {
    let servers = study.cluster.drawn(study.cluster.size, Draw::new(study.subject.seed, 0));
    servers.into_iter().map(|server| server.name).collect()
}

pub(super) fn add(report: &mut Report, study: &RingStudy, samples: &[Sample], risk: Risk) {
    let RingStudy { cluster, subject, .. } = study;
    let fewest_keys = subject.n as f64 * cluster.fair_shares().into_iter().fold(1.0, f64::min);
    let of_arcs = Model { law: arc_law(cluster), step: Some(0.0) };
    let of_loads = Model {
        law: of_arcs.law.sampled(subject.n),
        step: (fewest_keys >= FEWEST_KEYS_FOR_BAND).then_some(1.0 / fewest_keys),
    };
    let hash = subject.hash.name;
    let (of_shares, fault) = match cluster.is_ring() {
        true => (
            &of_arcs,
            (
                Cause::PoorHash,
                format!("{hash} places these labels more unevenly than chance allows"),
            ),
        ),
        false => (
            &of_loads,
            (
                Cause::PoorHash,
                format!("{hash} spreads these keys more unevenly than chance allows"),
            ),
        ),
    };
    let results = Results {
        study,
        samples,
        names: names(study),
        of_shares,
        of_loads: &of_loads,
        risk,
        fault,
    };
    results.add_summary(report);
    results.add_shares(report);
    results.add_loads(report);
    report.figures.push(by_server(report, study, &SHARE, "Each server's share", "share"));
    report.figures.push(by_server(report, study, &LOAD, "Keys routed to each server", "keys"));
    let finding = results.conclude(report);
    report.findings.push(finding);
}

fn by_server(
    report: &Report,
    study: &RingStudy,
    metric: &Metric,
    title: &str,
    label: &str,
) -> Figure {
    let x = Axis::new("server", Unit::Count, Scale::Names(names(study)));
    Figure::new(
        title,
        Mark::Points,
        x,
        Axis::new(label, metric.unit, Scale::Linear),
        report.points(metric),
    )
}

impl Results<'_> {
    fn trials(&self) -> u64 {
        self.study.subject.trials_in(self.samples)
    }

    fn add_summary(&self, report: &mut Report) {
        let Self { study, samples, of_shares: model, risk, .. } = *self;
        let rings = study.rings_in(self.trials());
        let (each, mean) = (risk.split(rings), trials_note("mean", rings));
        let peak_band = model.band(|law| law.peak_band(each));
        let peak = |sample: &Sample| sample.of_shares.peak;
        let mut readings = vec![
            PEAK_TO_MEAN
                .reading(mean_of(samples, peak))
                .theory(model.law.peak_mean())
                .band(peak_band)
                .note(&mean),
        ];
        if study.rings_in(study.subject.trials) > 1 {
            readings.push(
                WORST_PEAK_TO_MEAN
                    .reading(max_of(samples, peak))
                    .band(peak_band)
                    .note(trials_note("worst", rings)),
            );
        }
        let min = MIN_TO_MEAN.reading(mean_of(samples, |sample| sample.of_shares.min));
        readings.push(
            min.theory(model.law.min_mean()).band(model.band(|law| law.min_band(each))).note(&mean),
        );

        let occupancy = Occupancy { keys: study.subject.n, buckets: study.cluster.size as u64 };
        let (cv_band, imbalance_band) = if study.cluster.is_ring() {
            (model.law.cv_band(rings, risk), Some(model.law.imbalance_band(rings, risk)))
        } else {
            // Here the CV is chi-square by another name, so one band serves for both.
            (
                None,
                occupancy
                    .chi_square_band(rings, risk)
                    .map(|band| band.per(occupancy.chi_square_mean())),
            )
        };
        let cv = CV.reading(mean_of(samples, |sample| sample.of_shares.cv_squared).map(f64::sqrt));
        readings.push(
            cv.theory(model.law.cv()).band(cv_band).note(trials_note("root mean square", rings)),
        );
        readings.push(
            IMBALANCE
                .reading(mean_of(samples, |sample| sample.imbalance))
                .theory(1.0)
                .band(imbalance_band)
                .note(&mean),
        );
        for reading in readings {
            report.add(reading.fault(self.fault.0, &self.fault.1));
        }
    }

    fn add_shares(&self, report: &mut Report) {
        let RingStudy { cluster, subject, .. } = self.study;
        let (risk, total) =
            (self.risk.split(cluster.size as u64), cluster.points(cluster.size) as f64);
        let mut bands = HashMap::new();
        for (index, (server, fair)) in
            cluster.servers().iter().zip(cluster.fair_shares()).enumerate()
        {
            let points = cluster.points_of(server);
            let reading = SHARE
                .reading(self.samples.first().map(|sample| sample.shares[index]))
                .labelled(&self.names[index]);
            let band = *bands.entry(points).or_insert_with(|| match cluster.is_ring() {
                true => self.of_shares.law.share(points as f64).band(risk),
                false => {
                    Binomial { draws: subject.n, chance: fair }.band(risk).per(subject.n as f64)
                }
            });
            report.add(match (cluster.is_ring(), points) {
                (true, 0) => reading
                    .exactly(fair, "")
                    .fault(Cause::NoPoints, "its weight rounds to no points; raise `vnodes`"),
                (true, _) => reading
                    .theory(points as f64 / total)
                    .band(band)
                    .fault(self.fault.0, &self.fault.1),
                (false, _) => reading.theory(fair).band(band).fault(self.fault.0, &self.fault.1),
            });
        }
    }

    fn add_loads(&self, report: &mut Report) {
        let RingStudy { cluster, subject, .. } = self.study;
        let (risk, keys) = (self.risk.split(cluster.size as u64), subject.n as f64);
        let (first, total) = (self.samples.first(), cluster.points(cluster.size));
        let why =
            format!("{} spreads these keys more unevenly than chance allows", subject.hash.name);
        let mut predicted = HashMap::new();
        for (index, (server, fair)) in
            cluster.servers().iter().zip(cluster.fair_shares()).enumerate()
        {
            let on = |chance| (chance, Binomial { draws: subject.n, chance }.band(risk));
            let points = cluster.points_of(server);
            let (share, band) = match first {
                Some(sample) if cluster.is_ring() => on(sample.shares[index]),
                _ => *predicted.entry(points).or_insert_with(|| match cluster.is_ring() {
                    true => (
                        points as f64 / total as f64,
                        ring::arc_keys_band(points, total, 1, subject.n, risk)
                            .map(|edge| (edge * keys).round()),
                    ),
                    false => on(fair),
                }),
            };
            let reading = LOAD
                .reading(first.map(|sample| sample.loads[index] as f64))
                .labelled(&self.names[index]);
            report.add(reading.theory(share * keys).band(band).fault(Cause::PoorHash, &why));
        }
        report.add(
            LOAD_PEAK_TO_MEAN
                .reading(mean_of(self.samples, |sample| sample.of_loads.peak))
                .theory(self.of_loads.law.peak_mean())
                .band(self.of_loads.band(|law| law.peak_band(self.risk.split(self.trials()))))
                .fault(Cause::PoorHash, "the busiest server holds more keys than chance allows")
                .note(trials_note("mean", self.trials())),
        );
    }

    fn conclude(&self, report: &Report) -> Finding {
        let (cluster, law) = (&self.study.cluster, &self.of_shares.law);
        let row = |metric| report.rows_of(metric).next().expect("the summary was added");
        let times = |ratio: Option<f64>| {
            format!("{}×", ratio.map_or("?".into(), |ratio| text::significant(ratio, 3)))
        };
        let (peak, min) = (row(&PEAK_TO_MEAN), row(&MIN_TO_MEAN));
        let allowed = peak
            .high
            .map_or(String::new(), |high| format!(" and allows up to {}", times(Some(high))));
        let chance = format!("chance gives {} on average{allowed}", times(peak.theory));
        let rings = self.study.rings_in(self.trials());
        let over = if rings > 1 {
            format!("Over {}, the", text::counted(rings, "trial"))
        } else {
            "The".into()
        };
        let mut sentence = match peak.measured {
            None => format!(
                "For the busiest of {} servers, over its fair share, {chance}.",
                cluster.size
            ),
            Some(_) => format!(
                "{over} busiest of {} servers holds {} its fair share and the idlest {}; {chance}.",
                text::count(cluster.size as u64),
                times(peak.measured),
                times(min.measured)
            ),
        };
        let failure = report.rows.iter().find(|row| row.verdict == Verdict::Fail);
        if let Some(Row { label, note, .. }) = failure {
            let reason = note.split(';').next().unwrap_or_default();
            sentence += &if label.is_empty() {
                format!(" It fails: {reason}.")
            } else {
                format!(" It fails at {label}: {reason}.")
            };
        }

        let (servers, cv) = (cluster.size, text::number(law.cv()));
        let is_weighted =
            cluster.servers().iter().any(|server| server.weight != cluster.servers()[0].weight);
        let formula = match (cluster.is_ring(), text::count(cluster.points(servers))) {
            (true, points) if is_weighted => format!(
                "a server with v of the V = {points} points has the share Beta(v, V − v); CV = {cv}"
            ),
            (true, points) => {
                format!("CV = √((N − 1) / (V + 1)) = √(({servers} − 1) / ({points} + 1)) = {cv}")
            }
            (false, _) => format!(
                "CV = √((N − 1) / n) = √(({servers} − 1) / {}) = {cv}",
                text::count(self.study.subject.n)
            ),
        };
        let mut examples = Vec::new();
        if let Some(first) = self.samples.first() {
            let ratios = first
                .shares
                .iter()
                .zip(cluster.fair_shares())
                .map(|(share, fair)| share / fair)
                .enumerate();
            let by_ratio = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
            let extremes =
                [ratios.clone().max_by(by_ratio), ratios.min_by(by_ratio)].into_iter().flatten();
            examples.extend(extremes.map(|(index, ratio)| {
                format!(
                    "{}: {} of the keys, {}",
                    self.names[index],
                    text::percent(first.shares[index]),
                    times(Some(ratio))
                )
            }));
        }
        Finding {
            cause: failure.map(|row| row.cause.clone()).unwrap_or_default(),
            examples,
            ..Finding::new(None, sentence, formula)
        }
    }
}

pub(super) fn add_traffic(report: &mut Report, study: &RingStudy, samples: &[Sample]) {
    let Some(traffic) = &study.traffic else { return };
    let measured: Vec<_> = samples.iter().filter_map(|sample| sample.traffic.as_ref()).collect();
    let (names, fair_shares) = (names(study), study.cluster.fair_shares());
    for (index, name) in names.iter().enumerate() {
        let reading =
            REQUESTS.reading(measured.first().map(|sample| sample.by_bin[index])).labelled(name);
        report.add(
            reading.theory(traffic.total() * fair_shares[index]).note("theory is its fair share"),
        );
    }
    report.figures.push(by_server(report, study, &REQUESTS, "Requests to each server", "requests"));
    let largest = fair_shares.into_iter().fold(0.0, f64::max);
    traffic.report(
        report,
        &study.subject,
        &measured,
        largest,
        ("server", &|server| names[server as usize].clone()),
    );
}
