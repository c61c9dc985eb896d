//! Where a figure's values lie on its axes, whatever then draws them.

mod compose;
mod cursor;
mod scale;

pub(crate) use cursor::{cursor_stops, describe_point};
pub(crate) use scale::{AxisScale, Tick};

use crate::record::{Axis, Figure, Mark, Matrix, Point, Scale};
use crate::text;

pub(crate) struct Scales {
    pub x: AxisScale,
    pub y: AxisScale,
}

impl Scales {
    pub fn new(figure: &Figure) -> Self {
        if let Mark::Matrix(Matrix { columns, .. }) = &figure.mark {
            let cells = |axis, count: usize| AxisScale::new(axis, &[-0.5, count as f64 - 0.5]);
            let rows = columns.first().map_or(0, Vec::len);
            return Self { x: cells(&figure.x, columns.len()), y: cells(&figure.y, rows) };
        }
        let points = || figure.series.iter().flat_map(|series| &series.points);
        let xs: Vec<f64> = points().map(|point| point.x).collect();
        let x = match figure.mark {
            Mark::Histogram => {
                let half_a_bar = bar_width(figure) / 2.0;
                let edges = xs.iter().flat_map(|x| [x - half_a_bar, x + half_a_bar]);
                AxisScale::new(&figure.x, &edges.collect::<Vec<_>>())
            }
            _ => AxisScale::new(&figure.x, &xs),
        };

        let central = |point: &Point| [point.measured, point.theory];
        let mut ys: Vec<f64> = points().flat_map(central).flatten().collect();
        if figure.y.scale == Scale::Log {
            // Theory can dive for decades where nothing could be measured; the plot does not follow.
            let is_measurable = |point: &&Point| point.measured.is_some() || point.high.is_some();
            let measurable = points().filter(is_measurable).flat_map(central).flatten();
            let min = measurable.filter(|&y| y > 0.0).reduce(f64::min);
            let max = ys.iter().copied().fold(0.0, f64::max);
            let min_shown = min.map_or(max / 1e9, |min| min / 10.0);
            ys.retain(|&y| y >= min_shown);
        } else {
            ys.extend(points().filter_map(|point| point.low).filter(|&low| low > 0.0));
        }
        ys.extend(points().filter_map(|point| point.high));
        ys.extend(figure.guides.iter().map(|guide| guide.y));
        if figure.mark == Mark::Histogram {
            ys.push(0.0);
        }
        Self { x, y: AxisScale::new(&figure.y, &ys).padded() }
    }
}

/// The number of colours in a heat map. The lowest level is within chance.
pub(crate) const HEAT_LEVELS: usize = 5;

/// The largest value of each level.
fn heat_level_limits(matrix: &Matrix) -> [f64; HEAT_LEVELS] {
    let limit = matrix.limit.min(1.0);
    std::array::from_fn(|level| limit + (1.0 - limit) * level as f64 / (HEAT_LEVELS - 1) as f64)
}

pub(crate) fn heat_level_names(matrix: &Matrix) -> [String; HEAT_LEVELS] {
    let mut names = heat_level_limits(matrix)
        .map(|top| format!("≤ {}", matrix.unit.format((top * 100.0).round() / 100.0)));
    names[0] = format!("{} within chance", text::printable(&matrix.label));
    names
}

pub(crate) fn axis_name(axis: &Axis, scale: &AxisScale) -> String {
    format!("{}{}", text::printable(&axis.label), if scale.is_log() { ", log" } else { "" })
}

pub(crate) fn heat_level(matrix: &Matrix, value: f64) -> usize {
    heat_level_limits(matrix)[..HEAT_LEVELS - 1].partition_point(|&top| top < value)
}

/// The distance from one of a histogram's bars to the next.
pub(crate) fn bar_width(figure: &Figure) -> f64 {
    let points = figure.series.first().map_or(&[][..], |series| &series.points);
    if let [first, second, ..] = points { second.x - first.x } else { 1.0 }
}
