//! Where a figure's values lie on its axes, whatever then draws them.

mod compose;
mod reading;
mod ruler;

pub(crate) use reading::{reading, stops};
pub(crate) use ruler::{Ruler, Tick};

use crate::record::{Axis, Figure, Mark, Matrix, Point, Scale};
use crate::text;

pub(crate) struct Frame {
    pub x: Ruler,
    pub y: Ruler,
}

impl Frame {
    pub fn of(figure: &Figure) -> Self {
        if let Mark::Matrix(Matrix { columns, .. }) = &figure.mark {
            let cells = |axis, count: usize| Ruler::new(axis, &[-0.5, count as f64 - 0.5]);
            let rows = columns.first().map_or(0, Vec::len);
            return Self { x: cells(&figure.x, columns.len()), y: cells(&figure.y, rows) };
        }
        let points = || figure.series.iter().flat_map(|series| &series.points);
        let xs: Vec<f64> = points().map(|point| point.x).collect();
        let x = match figure.mark {
            Mark::Histogram => {
                let half_a_bar = bar_width(figure) / 2.0;
                let edges = xs.iter().flat_map(|x| [x - half_a_bar, x + half_a_bar]);
                Ruler::new(&figure.x, &edges.collect::<Vec<_>>())
            }
            _ => Ruler::new(&figure.x, &xs),
        };

        let central = |point: &Point| [point.measured, point.theory];
        let mut ys: Vec<f64> = points().flat_map(central).flatten().collect();
        if figure.y.scale == Scale::Log {
            // Theory can dive for decades where nothing could be measured; the plot does not follow.
            let is_measurable = |point: &&Point| point.measured.is_some() || point.high.is_some();
            let measurable = points().filter(is_measurable).flat_map(central).flatten();
            let least = measurable.filter(|&y| y > 0.0).reduce(f64::min);
            let most = ys.iter().copied().fold(0.0, f64::max);
            let floor = least.map_or(most / 1e9, |least| least / 10.0);
            ys.retain(|&y| y >= floor);
        } else {
            ys.extend(points().filter_map(|point| point.low).filter(|&low| low > 0.0));
        }
        ys.extend(points().filter_map(|point| point.high));
        ys.extend(figure.guides.iter().map(|guide| guide.y));
        ys.extend((figure.mark == Mark::Histogram).then_some(0.0));
        Self { x, y: Ruler::new(&figure.y, &ys).padded() }
    }
}

/// The grades of a heat map's cells. The lowest is within chance.
pub(crate) const GRADES: usize = 5;

/// The most that a cell of each grade holds.
fn grade_tops(matrix: &Matrix) -> [f64; GRADES] {
    let limit = matrix.limit.min(1.0);
    std::array::from_fn(|grade| limit + (1.0 - limit) * grade as f64 / (GRADES - 1) as f64)
}

pub(crate) fn grade_names(matrix: &Matrix) -> [String; GRADES] {
    let mut names = grade_tops(matrix)
        .map(|top| format!("≤ {}", matrix.unit.show((top * 100.0).round() / 100.0)));
    names[0] = format!("{} within chance", text::printable(&matrix.label));
    names
}

pub(crate) fn axis_name(axis: &Axis, ruler: &Ruler) -> String {
    format!("{}{}", text::printable(&axis.label), if ruler.is_log() { ", log" } else { "" })
}

pub(crate) fn grade(matrix: &Matrix, value: f64) -> usize {
    grade_tops(matrix)[..GRADES - 1].partition_point(|&top| top < value)
}

/// The distance from one of a histogram's bars to the next.
pub(crate) fn bar_width(figure: &Figure) -> f64 {
    let points = figure.series.first().map_or(&[][..], |series| &series.points);
    if let [first, second, ..] = points { second.x - first.x } else { 1.0 }
}
