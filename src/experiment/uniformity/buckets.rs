//! Bucket loads against an ideal hash's.

use super::Uniformity;
use super::measure::Sample;
use super::metrics::{
    CHI_SQUARE, EMPTY_BUCKETS, KEYS, LOAD, LOAD_HISTOGRAM, MAX_LOAD, MODULO_BIAS,
};
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::experiment::common::spread::{Spread, add_histogram};
use crate::record::{Axis, Cause, Figure, Mark, Point, Scale, Unit};
use crate::record::{Note, Statistic};
use crate::text;
use crate::theory::Alpha;
use crate::theory::distribution::{Binomial, Distribution};
use crate::theory::occupancy::Occupancy;

pub(super) fn add(report: &mut Report, study: &Uniformity, samples: &[Sample], alpha: Alpha) {
    let common = &study.common;
    let spreads: Vec<&Spread> = samples.iter().map(|sample| &sample.spread).collect();
    let occupancy = spreads.first().map_or(study.occupancy, |spread| spread.occupancy);
    let trials = common.trials_in(samples);

    let keys = KEYS.reading(mean_of(&spreads, |spread| spread.occupancy.keys as f64));
    report.add(keys.theory(samples.is_empty().then_some(common.n as f64)));

    let band = occupancy.chi_square_band(trials, alpha);
    let needed = occupancy.keys_to_catch_a_stuck_bit(trials, alpha);
    let doubt = format!(
        "it takes {} to catch a hash that skips half the buckets",
        text::counted(needed, "key")
    );
    let chi_square = CHI_SQUARE
        .reading(mean_of(&spreads, |spread| spread.chi_square))
        .theory(occupancy.chi_square_mean())
        .band(band)
        .on_failure(Cause::PoorHash, "the loads are more uneven than chance allows")
        .inconclusive_if((occupancy.keys < needed).then_some(doubt))
        .note(if band.is_some() {
            Note::Trials(Statistic::Mean, trials)
        } else {
            "no band is known for so few keys".into()
        });
    report.add(chi_square);

    let max_load = MAX_LOAD
        .reading(max_of(&spreads, |spread| spread.max_load()))
        .theory(occupancy.max_load_mean(trials))
        .band(occupancy.max_load_band(trials, alpha))
        .on_failure(Cause::PoorHash, "the fullest bucket holds more than chance allows")
        .note(Note::Trials(Statistic::Largest, trials));
    report.add(max_load);

    report.add(
        EMPTY_BUCKETS
            .reading(mean_of(&spreads, |spread| spread.empty_buckets()))
            .theory(occupancy.empty_mean())
            .band(occupancy.empty_band(trials, alpha))
            .on_failure(Cause::PoorHash, "more buckets stay empty than chance allows")
            .note(Note::Trials(Statistic::Mean, trials)),
    );
    add_loads(report, study, occupancy, samples.first(), alpha);
    add_histogram(report, &LOAD_HISTOGRAM, occupancy, (&spreads, trials), alpha);
    add_modulo_bias(report, study, &spreads, alpha);

    let axis = |label, unit| Axis::new(label, unit, Scale::Linear);
    let (histogram, loads) = (report.points(&LOAD_HISTOGRAM), report.points(&LOAD));
    let (load_axis, count_axis) =
        (axis("keys in a bucket", Unit::Keys), axis("buckets", Unit::Buckets));
    report.figures = vec![
        Figure::new("Histogram of bucket loads", Mark::Histogram, load_axis, count_axis, histogram),
        Figure::new(
            "Keys in each bucket",
            Mark::Points,
            bucket_axis(),
            axis("keys", Unit::Keys),
            loads,
        ),
    ];
}

fn bucket_axis() -> Axis {
    Axis::new("bucket", Unit::Count, Scale::Linear)
}

pub(super) fn add_traffic(report: &mut Report, study: &Uniformity, samples: &[Sample]) {
    let Uniformity { common, buckets, .. } = study;
    if let Some(traffic) = &study.traffic {
        let measured: Vec<_> =
            samples.iter().filter_map(|sample| sample.traffic.as_ref()).collect();
        traffic.report(
            report,
            common,
            &measured,
            1.0 / *buckets as f64,
            ("bucket", &|bucket| bucket.to_string()),
        );
        if let Some(by_bucket) =
            measured.first().map(|sample| &sample.by_bin).filter(|bins| !bins.is_empty())
        {
            let point = |(bucket, &requests): (u32, _)| Point {
                x: bucket.into(),
                measured: Some(requests),
                ..Point::default()
            };
            let (y, points) = (
                Axis::new("requests", Unit::Requests, Scale::Auto),
                (0..).zip(by_bucket).map(point).collect(),
            );
            let figure =
                Figure::new("Requests to each bucket", Mark::Points, bucket_axis(), y, points);
            report
                .figures
                .push(figure.guide("fair share", mean_of(by_bucket, |&requests| requests)));
        }
    }
}

fn add_loads(
    report: &mut Report,
    study: &Uniformity,
    occupancy: Occupancy,
    first: Option<&Sample>,
    alpha: Alpha,
) {
    let classes = occupancy
        .classes()
        .map(|class| (class.load.mean(), class.load.band(alpha.bonferroni(occupancy.buckets))));
    let loads: Vec<(u64, Option<f64>)> = match first {
        Some(sample) => {
            sample.loads.iter().map(|&(bucket, load)| (bucket, Some(load as f64))).collect()
        }
        None => {
            (0..occupancy.buckets.min(super::MAX_LOAD_ROWS)).map(|bucket| (bucket, None)).collect()
        }
    };
    for (bucket, load) in loads {
        let is_favoured =
            occupancy.digests.is_some_and(|digests| study.reducer.favours(bucket, digests));
        let (mean, band) = classes[usize::from(is_favoured)];
        let reading = LOAD.reading(load).at(bucket as f64).theory(mean).band(band);
        report.add(reading.on_failure(Cause::PoorHash, "chance would not give a bucket this load"));
    }
}

fn add_modulo_bias(report: &mut Report, study: &Uniformity, spreads: &[&Spread], alpha: Alpha) {
    let (width, [plain, favoured]) = (study.common.hash.width, study.occupancy.classes());
    let (digests, buckets) = (1u128 << width, u128::from(study.buckets));
    if digests < buckets {
        let note =
            format!("{width} bits reach only {} of the buckets", text::count(digests as u64));
        report.add(MODULO_BIAS.reading(None).note(note));
        return;
    }
    let theory = if digests % buckets == 0 { 0.0 } else { 1.0 / (digests / buckets) as f64 };
    if favoured.buckets == 0 {
        report.add(MODULO_BIAS.reading(None).theory(theory).note(if theory > 0.0 {
            "too small to show"
        } else {
            ""
        }));
        return;
    }
    let keys = spreads.iter().map(|spread| spread.occupancy.keys).reduce(|a, b| a + b);
    let keys = keys.unwrap_or(study.common.n * study.common.trials);
    let excess = |in_favoured: f64| {
        in_favoured
            / favoured.buckets as f64
            / ((keys as f64 - in_favoured).max(1.0) / plain.buckets as f64)
            - 1.0
    };
    let measured = spreads.iter().map(|spread| spread.favoured_keys as f64).reduce(|a, b| a + b);
    let band = Binomial { draws: keys, chance: favoured.share() }.band(alpha).map(excess);
    let note = format!(
        "{} buckets are favoured, which adds {} to a plain chi-square",
        text::count(favoured.buckets),
        text::number(study.occupancy.modulo_bias(width))
    );
    let reading = MODULO_BIAS.reading(measured.map(excess)).theory(theory).band(band).note(note);
    report.add(reading.on_failure(
        Cause::PoorHash,
        "the favoured buckets get more keys than even their digests explain",
    ));
}
