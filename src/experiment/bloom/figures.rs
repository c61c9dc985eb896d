//! The filter's plots.

use super::Bloom;
use super::design::Request;
use super::metrics::{RATE, RATE_BY_FILL};
use super::params::FilterKind;
use super::report::Results;
use crate::experiment::Report;
use crate::experiment::common::report::mean_of;
use crate::record::{Axis, Figure, Mark, Point, Scale, Unit};

fn fill_axis() -> Axis {
    Axis::new("fill (keys inserted / n)", Unit::Share, Scale::Linear)
}

fn rate_axis() -> Axis {
    Axis::new("false-positive rate", Unit::Rate, Scale::Log)
}

pub(super) fn of(results: &Results<'_>, report: &Report) -> Vec<Figure> {
    let Bloom { design, common, target, .. } = results.study;
    let rates = Figure::new(
        "False positives as the filter fills",
        Mark::Curve,
        fill_axis(),
        rate_axis(),
        report.points(&RATE_BY_FILL),
    );
    let mut figures = vec![rates.guide("target", *target)];
    if common.n < common.full_n {
        figures.push(to_full_scale(results.study, report));
    }
    // Before the last window there are no rates to show, and a bitmap never has any.
    let has_no_rates = design.request.kind == FilterKind::Bitmap
        || results.counts(0).iter().any(|count| count.positives.is_none());
    if let Some(figure) = bits_set(results) {
        figures.insert(if has_no_rates { 0 } else { figures.len() }, figure);
    }
    figures
}

fn to_full_scale(Bloom { design, full, target, .. }: &Bloom, report: &Report) -> Figure {
    const STEPS: u32 = 30;
    let request = Request { k: Some(full.k), ..full.request };
    let grown = |step: u32| {
        let factor = (full.capacity / design.capacity).powf(f64::from(step) / f64::from(STEPS));
        let grown = request.design(design.capacity * factor, design.keys * factor);
        Point { x: grown.capacity, theory: Some(grown.outlook().rate()), ..Point::default() }
    };
    let measured = report.rows_of(&RATE).map(|row| Point::from_row(row, design.capacity));
    let x = Axis::new("n, with the filter grown to match", Unit::Keys, Scale::Log);
    let points = measured.chain((1..=STEPS).map(grown)).collect();
    Figure::new("From this run to full scale", Mark::Curve, x, rate_axis(), points)
        .guide("target", *target)
}

fn bits_set(results: &Results<'_>) -> Option<Figure> {
    let Bloom { design, stops, .. } = results.study;
    let point = |stop: usize| {
        let (outlook, counts) = (results.outlook_at(stop), results.counts(stop));
        // The windows so far stand for the whole array, whose band is not theirs.
        let is_partial = counts.iter().any(|count| count.positives.is_none());
        let bits = |census_bits: u64| if is_partial { census_bits as f64 } else { design.bits };
        let band = outlook
            .bits_set_band(results.trials, results.alpha.bonferroni(stops.len() as u64))?
            .per(design.bits);
        Some(Point {
            x: results.fill_at(stop),
            measured: mean_of(&counts, |count| {
                count.census.bits_set as f64 / bits(count.census.bits)
            }),
            theory: Some(outlook.bits_set_mean()? / design.bits),
            low: Some(band.low).filter(|_| !is_partial),
            high: Some(band.high).filter(|_| !is_partial),
            upper_bound: false,
        })
    };
    let (y, points) = (
        Axis::new("bits set", Unit::Share, Scale::Linear),
        (0..stops.len()).map(point).collect::<Option<_>>()?,
    );
    Some(Figure::new("Bits set as the filter fills", Mark::Curve, fill_axis(), y, points))
}
