//! The plots of the uniformity experiment.

use super::collisions::{CollisionSearch, End};
use super::metrics::{BIT_BIAS, LOAD, LOAD_HISTOGRAM, TRUNCATED_COLLISIONS};
use super::results::{Avalanche, Results};
use crate::experiment::common::{Report, mean_of};
use crate::record::{Axis, Figure, Mark, Matrix, Point, Scale, Series, Unit};

const MAX_MATRIX_COLUMNS: usize = 64;

pub(super) fn all(report: &Report, results: &Results<'_>) -> Vec<Figure> {
    let setup = results.setup;
    let mut figures = vec![histogram(report), loads(report)];
    if let Some(traffic) = results.traffic.first().filter(|traffic| !traffic.by_bin.is_empty()) {
        figures.push(requests(&traffic.by_bin));
    }
    if let Some(search) = setup.collisions.filter(|search| search.ends().len() > 1) {
        figures.push(collisions(report, search));
    }
    if setup.measures_bit_bias {
        figures.push(bit_bias(report));
    }
    if let Some(avalanche) = &results.avalanche
        && let Some(flips) = avalanche.flips.filter(|flips| !flips.is_empty())
    {
        figures.push(avalanche_matrix(avalanche, flips));
    }
    figures
}

fn linear(label: &str, unit: Unit) -> Axis {
    Axis::new(label, unit, Scale::Linear)
}

fn histogram(report: &Report) -> Figure {
    let x = linear("keys in a bucket", Unit::Keys);
    let y = linear("buckets", Unit::Buckets);
    Figure::new("Histogram of bucket loads", Mark::Histogram, x, y, report.points(&LOAD_HISTOGRAM))
}

fn loads(report: &Report) -> Figure {
    let x = linear("bucket", Unit::Count);
    let y = linear("keys", Unit::Keys);
    Figure::new("Keys in each bucket", Mark::Points, x, y, report.points(&LOAD))
}

fn requests(by_bucket: &[f64]) -> Figure {
    let point = |(bucket, &requests): (u32, _)| Point {
        x: bucket.into(),
        measured: Some(requests),
        ..Point::default()
    };
    let x = linear("bucket", Unit::Count);
    let y = Axis::new("requests", Unit::Requests, Scale::Auto);
    Figure::new(
        "Requests to each bucket",
        Mark::Points,
        x,
        y,
        (0..).zip(by_bucket).map(point).collect(),
    )
    .guide("fair share", mean_of(by_bucket, |&requests| requests))
}

fn collisions(report: &Report, search: CollisionSearch) -> Figure {
    let points = report.points(&TRUNCATED_COLLISIONS);
    let by_end = search.ends().iter().zip(points.chunks(search.truncations().count()));
    let curve = |(end, points): (&End, &[Point])| Series {
        name: format!("{end} bits"),
        points: points.to_vec(),
    };
    let x = linear("bits kept", Unit::Bits);
    let y = Axis::new("collisions", Unit::Keys, Scale::Log);
    let figure =
        Figure::new("Collisions against the birthday curve", Mark::Curve, x, y, Vec::new());
    Figure { series: by_end.map(curve).collect(), ..figure }
}

fn bit_bias(report: &Report) -> Figure {
    let x = linear("output bit", Unit::Count);
    let y = linear("bias", Unit::Share);
    Figure::new("Bias of each output bit", Mark::Points, x, y, report.points(&BIT_BIAS))
}

/// A long key gets a column for each byte, which shows the worst of its bits.
fn avalanche_matrix(avalanche: &Avalanche<'_>, flips: &[Vec<u64>]) -> Figure {
    let (bits_per_column, x_label) =
        if avalanche.inputs > MAX_MATRIX_COLUMNS { (8, "input byte") } else { (1, "input bit") };
    let column = |inputs: &[Vec<u64>]| {
        let worst = |output: usize| {
            inputs.iter().map(|flips| avalanche.tosses.bias(flips[output])).fold(0.0, f64::max)
        };
        (0..avalanche.outputs).map(|output| (worst(output) * 1000.0).round() / 1000.0).collect()
    };
    let matrix = Matrix {
        label: "bias".into(),
        unit: Unit::Share,
        limit: avalanche.limit,
        columns: flips.chunks(bits_per_column).map(column).collect(),
    };
    let x = linear(x_label, Unit::Count);
    let y = linear("output bit", Unit::Count);
    Figure::new("Avalanche", Mark::Matrix(matrix), x, y, Vec::new())
}
