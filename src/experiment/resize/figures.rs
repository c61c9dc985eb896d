//! The plots of the resize experiment.

use super::metrics::{CHAIN_HISTOGRAM, LATENCY, PAUSE, PROBES_HIT_BY_LOAD, PROBES_MISS_BY_LOAD};
use super::params::DEFAULT_MAX_PAUSE_NS;
use super::results::Results;
use crate::experiment::common::Report;
use crate::record::{Axis, Figure, Mark, Point, Scale, Series, Unit};
use crate::table::SearchModel;

const PAUSES_TAB: &str = "Pauses";
const SEARCHES_TAB: &str = "Searches";

pub(super) fn all(report: &Report, results: &Results<'_>) -> Vec<Figure> {
    let common = &results.setup.common;
    let mut figures =
        vec![spikes(report, results).on_tab(PAUSES_TAB), pauses(report).on_tab(PAUSES_TAB)];
    // In a scale model, the pauses that matter are those beyond the run.
    if common.n < common.full_n {
        figures.reverse();
    }
    figures.push(latency_tail(report, results).on_tab("Latency"));
    match results.setup.table.searches {
        SearchModel::Chaining => {
            figures.push(chain_lengths(report).on_tab(SEARCHES_TAB).showing(&CHAIN_HISTOGRAM));
        }
        SearchModel::LinearProbing => {
            figures.push(probes(report).on_tab(SEARCHES_TAB).showing(&PROBES_MISS_BY_LOAD));
        }
        SearchModel::Unknown => {}
    }
    figures
}

/// The axis spans the whole run from the start, so that each spike appears where it will stay.
fn spikes(report: &Report, results: &Results<'_>) -> Figure {
    let setup = results.setup;
    let end = |keys: u64| Point { x: keys as f64, ..Point::default() };
    let measured = report.points(&PAUSE).into_iter().filter(|point| point.measured.is_some());
    let spikes = measured.map(|point| Point { theory: None, ..point });
    let points = [end(0)].into_iter().chain(spikes).chain([end(setup.common.n)]).collect();
    let longest = results.pauses.iter().copied().fold(0.0, f64::max);
    // A limit far above the spikes would flatten them.
    let limit = Some(setup.max_pause_ns.unwrap_or(DEFAULT_MAX_PAUSE_NS))
        .filter(|&limit| limit < 2.0 * longest);
    let x = Axis::new("keys held", Unit::Keys, Scale::Linear);
    let y = Axis::new("pause", Unit::Ns, Scale::Linear);
    Figure::new("The pause at each resize", Mark::Spikes, x, y, points).guide("limit", limit)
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
