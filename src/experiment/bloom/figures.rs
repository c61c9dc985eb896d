//! The filter's plots.

use super::metrics::{BITS_SET, FULL_SCALE_RATE, RATE, RATE_BY_FILL};
use super::results::Results;
use super::sample::Reading;
use super::setup::Setup;
use crate::experiment::common::{Report, mean_of};
use crate::filter::SizeRequest;
use crate::record::{Axis, BitField, Figure, Mark, Point, Scale, Unit};
use crate::text;

const RATE_TAB: &str = "False positives";

fn fill_axis() -> Axis {
    Axis::new("keys inserted, of n", Unit::Share, Scale::Linear)
}

fn rate_axis() -> Axis {
    Axis::new("false-positive rate", Unit::Rate, Scale::Log)
}

/// Returns true while a filter that is built in windows has more of them to come.
fn is_partial(readings: &[Reading]) -> bool {
    readings.iter().any(|reading| reading.false_positives.is_none())
}

pub(super) fn all(report: &Report, results: &Results<'_>) -> Vec<Figure> {
    let Setup { filter, common, target, .. } = results.setup;
    let title = "False positives as the filter fills";
    let rates =
        Figure::new(title, Mark::Curve, fill_axis(), rate_axis(), report.points(&RATE_BY_FILL));
    let mut figures = vec![rates.guide("target", *target).on_tab(RATE_TAB).showing(&RATE_BY_FILL)];
    if common.n < common.full_n {
        figures
            .push(to_full_scale(results.setup, report).on_tab(RATE_TAB).showing(&FULL_SCALE_RATE));
    }
    let mut of_bits: Vec<Figure> = first_bits(results)
        .into_iter()
        .chain(bits_set(results))
        .map(|figure| figure.on_tab("Bits"))
        .collect();
    // The bits come first when there are no rates to look at.
    if filter.spec.is_exact || is_partial(&results.readings(0)) {
        std::mem::swap(&mut figures, &mut of_bits);
    }
    [figures, of_bits].concat()
}

fn first_bits(results: &Results<'_>) -> Option<Figure> {
    let first = results.samples.first().filter(|first| !first.first_bits.is_empty())?;
    let stats = first.readings.last()?.stats;
    let caption = format!(
        "{} of {} bits are set, after {}",
        text::percent(stats.bits_set as f64 / stats.bits as f64),
        text::abbreviated(stats.bits as f64),
        text::counted(results.setup.checkpoints[first.readings.len() - 1].keys, "key"),
    );
    Some(Figure::without_axes(
        "The filter's first bits",
        Mark::Bits(BitField { bytes: first.first_bits.clone(), caption }),
    ))
}

fn to_full_scale(Setup { filter, full_scale, target, .. }: &Setup, report: &Report) -> Figure {
    const STEPS: u32 = 30;
    let SizeRequest { capacity, keys, .. } = filter.request;
    let predicted = (1..=STEPS).map(|step| {
        let factor =
            (full_scale.request.capacity / capacity).powf(f64::from(step) / f64::from(STEPS));
        let grown = full_scale.resized(SizeRequest {
            capacity: capacity * factor,
            keys: keys * factor,
            k: Some(full_scale.dimensions.k),
            ..full_scale.request
        });
        Point {
            x: grown.request.capacity,
            theory: Some(grown.final_model().rate()),
            ..Point::default()
        }
    });
    let measured = report.rows_of(&RATE).map(|row| Point::from_row(row, capacity));
    let x = Axis::new("n, with the filter grown to match", Unit::Keys, Scale::Log);
    let points = measured.chain(predicted).collect();
    Figure::new("From this run to full scale", Mark::Curve, x, rate_axis(), points)
        .guide("target", *target)
}

fn bits_set(results: &Results<'_>) -> Option<Figure> {
    let bits = results.setup.filter.dimensions.bits;
    let checkpoints = results.setup.checkpoints.len();
    let point = |checkpoint: usize| {
        let model = results.model_at(checkpoint);
        let readings = results.readings(checkpoint);
        let band = model
            .bits_set_band(results.trials, results.alpha.bonferroni(checkpoints as u64))?
            .per(bits);
        // The windows so far stand for the whole array, but its band would be too narrow for them.
        let is_partial = is_partial(&readings);
        let fill = |reading: &Reading| {
            reading.stats.bits_set as f64
                / if is_partial { reading.stats.bits as f64 } else { bits }
        };
        Some(Point {
            x: results.fill_at(checkpoint),
            measured: mean_of(&readings, fill),
            theory: Some(model.bits_set_mean()? / bits),
            low: (!is_partial).then_some(band.low),
            high: (!is_partial).then_some(band.high),
            upper_bound: false,
        })
    };
    let points = (0..checkpoints).map(point).collect::<Option<_>>()?;
    let y = Axis::new("bits set", Unit::Share, Scale::Linear);
    Some(
        Figure::new("Bits set as the filter fills", Mark::Curve, fill_axis(), y, points)
            .showing(&BITS_SET),
    )
}
