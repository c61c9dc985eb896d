//! The filter's fill and false positives against its model, and against its target.

use std::time::Duration;

use super::design::{Design, Shape};
use super::diagnose::{TOLERANCE, missed_target, no_room};
use super::measure::{Count, MAX_MEMBERS_CHECKED, Sample};
use super::metrics::*;
use super::params::{FilterKind, Workload};
use super::{Bloom, conclude, figures};
use crate::experiment::Report;
use crate::experiment::common::report::mean_of;
use crate::filter::MAX_POSITIONS;
use crate::record::{Cause, Metric, RowBuilder, Verdict};
use crate::record::{Note, Statistic};
use crate::text;
use crate::theory::filter::{self as theory, BloomModel, FprModel, Hashes};
use crate::theory::{Alpha, Band};

const ROUGH: &str =
    "not judged: LevelDB's positions are correlated, which adds up to half again to theory";

const MORE_POSITIVES: &str = "it gives more false positives than an ideal hash of its width";

pub(super) struct Results<'a> {
    pub study: &'a Bloom,
    pub samples: &'a [Sample],
    pub trials: u64,
    pub alpha: Alpha,
    /// The keys that the filter takes: all of them, unless it fills up.
    pub held: f64,
    lacks_a_bit: bool,
}

pub(super) fn build(study: &Bloom, samples: &[Sample], alpha: Alpha) -> Report {
    let keys = study.design.keys;
    let full_after =
        |sample: &Sample| sample.counts.last().and_then(|count| count.census.full_after);
    let held = mean_of(samples, |sample| full_after(sample).map_or(keys, |held| held as f64));
    let held =
        held.unwrap_or_else(|| study.design.room().map_or(keys, |room| keys.min(room.round())));
    let trials = study.common.trials_in(samples);
    let mut results = Results { study, samples, trials, alpha, held, lacks_a_bit: false };
    results.lacks_a_bit = results.fits_one_bit_less() == Some(true);
    let mut report = Report::default();
    results.add_sizes(&mut report);
    results.add_contents(&mut report);
    results.add_rates(&mut report);
    results.add_targets(&mut report);
    results.add_dropped(&mut report);
    results.add_times(&mut report);
    report.figures = figures::of(&results, &report);
    report.findings = conclude::findings(&results, &report);
    report
}

impl Results<'_> {
    fn last(&self) -> usize {
        self.study.stops.len() - 1
    }

    /// Every trial's counts at a stop: none in a prediction, or before the stop is reached.
    pub fn counts(&self, stop: usize) -> Vec<Count> {
        self.samples.iter().filter_map(|sample| sample.counts.get(stop).copied()).collect()
    }

    pub fn outlook_at(&self, stop: usize) -> FprModel {
        self.study.design.holding(self.held.min(self.study.stops[stop].keys as f64))
    }

    pub fn outlook(&self) -> FprModel {
        self.outlook_at(self.last())
    }

    pub fn fill_at(&self, stop: usize) -> f64 {
        self.study.stops[stop].keys as f64 / self.study.common.n as f64
    }

    /// Why the filter would be off its model. `harm` is what a poor hash does to this metric.
    fn fault(&self, reading: RowBuilder, harm: &str) -> RowBuilder {
        let (cause, why) = self.model_fault(harm);
        reading.on_failure(cause, why)
    }

    fn model_fault(&self, harm: &str) -> (Cause, String) {
        let (hash, k) = (self.study.common.hash.name, self.study.design.k);
        match self.lacks_a_bit {
            true => (
                Cause::MissingBits,
                format!("the filter behaves as if each key set {} bits, not {k}", k - 1),
            ),
            false => (Cause::PoorHash, format!("{hash} is poor on these keys: {harm}")),
        }
    }

    /// Keys that share a hash leave bits unset too, but they neither lose members nor shorten queries.
    fn fits_one_bit_less(&self) -> Option<bool> {
        let design = &self.study.design;
        let Shape::BloomFilter(scheme, scatter @ BloomModel { k: 2.., .. }) = &design.shape else {
            return None;
        };
        let shape = Shape::BloomFilter(*scheme, BloomModel { k: scatter.k - 1, ..*scatter });
        let short = Design { shape, ..design.clone() }.holding(self.held);
        let set = mean_of(&self.counts(self.last()), |count| count.census.bits_set as f64)?;
        let is_in = |band: Band, value: f64| (band.low..=band.high).contains(&value);
        if is_in(self.outlook().bits_set_band(self.trials, self.alpha)?, set) {
            return None;
        }
        let positives = short.positives_band_at(
            short.rate_given(set)?,
            self.study.last_stop().probes,
            self.trials,
            self.alpha,
        );
        let has_lost = self
            .samples
            .iter()
            .filter_map(|sample| sample.members)
            .any(|members| members.found < members.checked);
        Some(
            is_in(short.bits_set_band(self.trials, self.alpha)?, set)
                && (has_lost || is_in(positives, self.positives(self.last())?)),
        )
    }

    fn add_sizes(&self, report: &mut Report) {
        let Bloom { design, full, target, .. } = self.study;
        let size = |metric: &Metric, value| metric.size(value, !self.samples.is_empty());
        let bits = mean_of(&self.counts(self.last()), |count| count.census.bits as f64)
            .unwrap_or(design.bits);
        report.add(size(&BITS, bits));
        report.add(size(&MEMORY, (bits / 8.0).ceil()));
        report.add(size(&BITS_PER_KEY, bits / design.capacity));
        report.add(size(&K, design.k.into()));
        if let Shape::Cuckoo { fingerprint_bits, .. } | Shape::Fuse { fingerprint_bits } =
            design.shape
        {
            report.add(size(&FINGERPRINT_BITS, fingerprint_bits.into()));
        }
        if design.request.kind != FilterKind::Bitmap {
            let ideal =
                || full.with(super::Request { width: 128, ..full.request }).outlook().rate();
            let needed = theory::width_needed(full.keys, target.unwrap_or_else(ideal).max(1e-30));
            report.add(HASH_BITS_NEEDED.reading(None).theory(f64::from(needed)));
        }
    }

    fn add_contents(&self, report: &mut Report) {
        let (design, outlook) = (&self.study.design, self.outlook());
        if let Some(mean) = outlook.bits_set_mean() {
            let reading = BITS_SET
                .reading(mean_of(&self.counts(self.last()), |count| count.census.bits_set as f64));
            report.add(match design.request.kind {
                FilterKind::Bitmap => reading.exactly(mean, "each key must have a bit of its own"),
                _ => self
                    .fault(
                        reading,
                        "too few bits are set, because more keys share a hash than chance allows",
                    )
                    .theory(mean)
                    .band(outlook.bits_set_band(self.trials, self.alpha))
                    .note(Note::Trials(Statistic::Mean, self.trials)),
            });
        }
        let members = self.samples.iter().filter_map(|sample| sample.members);
        let missed =
            members.map(|members| (members.checked - members.found) as f64).reduce(|a, b| a + b);
        let note = format!("checked on a sample of {} members", text::count(MAX_MEMBERS_CHECKED));
        let reading = FALSE_NEGATIVES.reading(missed).exactly(0.0, "the filter has lost members");
        report.add(reading.note(if self.held > MAX_MEMBERS_CHECKED as f64 {
            note
        } else {
            String::new()
        }));

        if let Some(room) = design.room() {
            let refused = (!self.samples.is_empty()).then_some(design.keys - self.held);
            let reading = REFUSED_KEYS.reading(refused).exactly(0.0, "");
            let reading = reading.theory((design.keys - room).round().max(0.0));
            report.add(reading.on_failure(Cause::Overfull, no_room(design, self.held)));
        }
    }

    fn positives(&self, stop: usize) -> Option<f64> {
        let counts = self.counts(stop).into_iter().filter_map(|count| count.positives);
        counts.reduce(|a, b| a + b).map(|positives| positives as f64)
    }

    /// The rate measured at a stop, over all trials.
    fn rate(&self, metric: &Metric, stop: usize) -> RowBuilder {
        let queries = self.study.stops[stop].probes * self.trials;
        let rate = self
            .positives(stop)
            .filter(|_| queries > 0)
            .map(|positives| positives / queries as f64);
        // A bitmap's rate is not too rare to see. It is zero.
        if self.is_exact() {
            metric.reading(rate)
        } else {
            metric.reading(rate).bounded_by(queries)
        }
    }

    fn is_exact(&self) -> bool {
        self.study.design.request.kind == FilterKind::Bitmap
    }

    /// The same, judged by the model.
    fn modelled_rate(&self, metric: &Metric, stop: usize, alpha: Alpha) -> RowBuilder {
        let (outlook, probes) = (self.outlook_at(stop), self.study.stops[stop].probes);
        let reading = self.rate(metric, stop).theory(outlook.rate());
        if self.is_exact() {
            return reading.exactly(0.0, "a bitmap has no false positives");
        } else if probes == 0 {
            return reading.note("too rare to measure with these probes");
        }
        match outlook.positives_band(probes, self.trials, alpha) {
            Some(band) => {
                self.fault(reading, MORE_POSITIVES).band(band.per((probes * self.trials) as f64))
            }
            None if outlook.is_rough => reading.note(ROUGH),
            None => reading.note("filters this small vary too much for a band"),
        }
    }

    /// A note, if a rate of twice `rate` would too often stay under `high`.
    fn doubt(&self, rate: f64, high: f64) -> Option<String> {
        let queries = (self.study.last_stop().probes * self.trials) as f64;
        let doubled = 2.0 * rate * queries;
        let is_caught = 2.0 * rate > 1.0 || doubled - 1.28 * doubled.sqrt() > high * queries;
        let needed =
            theory::probes_to_catch_double(rate.max(1e-300), self.alpha) / self.trials as f64;
        (!is_caught && !self.is_exact()).then(|| match needed * self.trials as f64 > queries {
            true => format!("it takes about {} probes to catch twice this rate", text::number(needed.ceil())),
            false => "filters this small vary too much to catch twice this rate; it takes more keys or probes".into(),
        })
    }

    fn add_rates(&self, report: &mut Report) {
        let (outlook, probes) = (self.outlook(), self.study.last_stop().probes);
        let queries = (probes * self.trials) as f64;
        let implied = |count: &Count| match count.census.block_rate {
            Some(rate) => Some(outlook.with_floor(rate)),
            None => outlook.rate_given(count.census.bits_set as f64),
        };
        let implied: Option<Vec<f64>> = self.counts(self.last()).iter().map(implied).collect();
        let implied = mean_of(&implied.unwrap_or_default(), |&rate| rate);
        let a_priori = outlook.positives_band(probes, self.trials, self.alpha);
        let given_state =
            implied.map(|rate| outlook.positives_band_at(rate, probes, self.trials, self.alpha));
        report.add(
            self.fault(FALSE_POSITIVES.reading(self.positives(self.last())), MORE_POSITIVES)
                .theory(implied.unwrap_or(outlook.rate()) * queries)
                .band(given_state.or(a_priori))
                .note(format!(
                    "of {}{}",
                    text::counted(queries as u64, "probe"),
                    self.study.probes.remark
                )),
        );
        let doubt = a_priori.and_then(|band| self.doubt(outlook.rate(), band.high / queries));
        report.add(self.modelled_rate(&RATE, self.last(), self.alpha).inconclusive_if(doubt));

        let measured_stops = self.study.stops.iter().filter(|stop| stop.probes > 0).count() as u64;
        for stop in 0..=self.last() {
            report.add(
                self.modelled_rate(&RATE_BY_FILL, stop, self.alpha.bonferroni(measured_stops))
                    .at(self.fill_at(stop)),
            );
        }
    }

    /// The highest measured rate that does not show `target` to be missed.
    fn highest_allowed(&self, target: f64) -> f64 {
        let (n, probes) = (self.study.design.capacity, self.study.last_stop().probes);
        let bits = theory::bits_for(n, target);
        let well_sized = BloomModel::ideal(bits, theory::best_k(bits, n, MAX_POSITIONS))
            .outlook(Hashes { keys: n, width: None });
        let tolerated = theory::count_band(
            probes * self.trials,
            (TOLERANCE * target).min(1.0),
            0.0,
            self.alpha,
        );
        // A filter whose model meets the target is not failed for the luck that its kind can have.
        let own = Some(self.outlook()).filter(|own| own.rate() <= 1.05 * target);
        let bands = [well_sized]
            .into_iter()
            .chain(own)
            .filter_map(|filter| filter.positives_band(probes, self.trials, self.alpha));
        bands.map(|band| band.high).fold(tolerated.high, f64::max) / (probes * self.trials) as f64
    }

    fn add_targets(&self, report: &mut Report) {
        let Bloom { design, full, target, .. } = self.study;
        let outlook = full.outlook();
        let mut full_scale = FULL_SCALE_RATE.reading(None).theory(outlook.rate()).note(format!(
            "{} in {}; the hash's width sets a floor of {}",
            text::counted(full.keys.round() as u64, "key"),
            text::bytes(full.bytes()),
            text::number(outlook.hashes.floor())
        ));
        if let Some(target) = *target {
            let is_off_model = report.rows_of(&RATE).any(|row| row.verdict == Verdict::Fail);
            let (cause, why) = if is_off_model || self.lacks_a_bit {
                self.model_fault(MORE_POSITIVES)
            } else {
                missed_target(design, target)
            };
            let high = self.highest_allowed(target);
            let reading = self.rate(&TARGET_RATE, self.last()).theory(target).at_most(high);
            report.add(reading.on_failure(cause, why).inconclusive_if(self.doubt(target, high)));

            if outlook.rate() > TOLERANCE * target {
                let (cause, why) = missed_target(full, target);
                full_scale = full_scale.on_failure(cause, why).note("");
            }
        }
        report.add(full_scale.theory_at_most(target.map(|target| TOLERANCE * target)));
    }

    fn add_dropped(&self, report: &mut Report) {
        if self.study.workload == Workload::Dedup {
            let mean = theory::dropped(self.held, |keys| self.study.design.holding(keys).rate());
            let band = self.outlook().dropped_band(mean, self.trials, self.alpha);
            let ended: Vec<&Sample> =
                self.samples.iter().filter(|sample| sample.members.is_some()).collect();
            report.add(
                self.fault(
                    WRONGLY_DROPPED.reading(mean_of(&ended, |sample| sample.dropped as f64)),
                    MORE_POSITIVES,
                )
                .theory(mean)
                .band(band.map(|band| band.per(self.trials as f64)))
                .note(Note::Trials(Statistic::Mean, self.trials)),
            );
        }
    }

    fn add_times(&self, report: &mut Report) {
        let (stop, samples) = (self.study.last_stop(), self.samples);
        let per = |time: Duration, count: u64| time.as_nanos() as f64 / count.max(1) as f64;
        let members: Vec<_> = samples.iter().filter_map(|sample| sample.members).collect();
        report
            .add(INSERT_TIME.reading(mean_of(samples, |sample| per(sample.inserting, stop.keys))));
        report
            .add(QUERY_TIME.reading(mean_of(samples, |sample| per(sample.querying, stop.probes))));
        report.add(
            MEMBER_QUERY_TIME
                .reading(mean_of(&members, |members| per(members.querying, members.checked))),
        );
    }
}
