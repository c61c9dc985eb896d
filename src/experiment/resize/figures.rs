//! The plots of the resize experiment.

use super::metrics::{CHAIN_HISTOGRAM, LATENCY, PAUSE, PROBES_HIT_BY_LOAD, PROBES_MISS_BY_LOAD};
use super::results::Results;
use crate::experiment::common::Report;
use crate::record::{Axis, Figure, Mark, Point, Scale, Series, Unit};
use crate::table::SearchModel;

pub(super) fn all(report: &Report, results: &Results<'_>) -> Vec<Figure> {
    let mut figures = vec![pauses(report), latency_tail(report, results)];
    match results.setup.table.searches {
        SearchModel::Chaining => figures.push(chain_lengths(report)),
        SearchModel::LinearProbing => figures.push(probes(report)),
        SearchModel::Unknown => {}
    }
    figures
}

fn pauses(report: &Report) -> Figure {
    let x = Axis::new("keys held", Unit::Keys, Scale::Log);
    let y = Axis::new("pause", Unit::Ns, Scale::Log);
    Figure::new("Slowest insert after each resize starts", Mark::Curve, x, y, report.points(&PAUSE))
}

fn latency_tail(report: &Report, results: &Results<'_>) -> Figure {
    let rows = report.rows_of(&LATENCY).zip(results.tail_points());
    let points = rows.map(|(row, (rarity, _))| Point::from_row(row, rarity as f64));
    let x = Axis::new("one insert in this many", Unit::Count, Scale::Log);
    let y = Axis::new("takes at least", Unit::Ns, Scale::Log);
    Figure::new("The tail of insert times", Mark::Curve, x, y, points.collect())
}

fn chain_lengths(report: &Report) -> Figure {
    let x = Axis::new("entries in a chain", Unit::Entries, Scale::Linear);
    let y = Axis::new("buckets", Unit::Buckets, Scale::Linear);
    Figure::new(
        "Histogram of chain lengths",
        Mark::Histogram,
        x,
        y,
        report.points(&CHAIN_HISTOGRAM),
    )
}

fn probes(report: &Report) -> Figure {
    let series = vec![
        Series { name: "hit".into(), points: report.points(&PROBES_HIT_BY_LOAD) },
        Series { name: "miss".into(), points: report.points(&PROBES_MISS_BY_LOAD) },
    ];
    let x = Axis::new("load", Unit::Ratio, Scale::Linear);
    let y = Axis::new("slots visited", Unit::Entries, Scale::Auto);
    Figure { series, ..Figure::new("Probes as the load rises", Mark::Curve, x, y, Vec::new()) }
}
