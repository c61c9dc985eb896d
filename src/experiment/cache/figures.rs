//! The cache's plots.

use super::metrics::{LATENCY, QUERIES};
use super::results::Results;
use super::rows::{self, QUANTILES};
use crate::experiment::common::Report;
use crate::record::{Axis, Figure, Mark, Point, Scale, Unit};

pub(super) fn all(report: &Report, results: &Results<'_>) -> Vec<Figure> {
    let mut figures = vec![queries_over_time(results)];
    if results.setup.real_servers.is_some() {
        figures.push(latency_tail(report, results));
    }
    figures
}

fn queries_over_time(results: &Results<'_>) -> Figure {
    let points = results.checkpoints.iter().enumerate().map(|(checkpoint, &requests)| {
        Point::from_row(&rows::queries(results, checkpoint).into_row(), requests as f64)
    });
    let x = Axis::new("requests", Unit::Requests, Scale::Linear);
    let y = Axis::new("queries per request", Unit::Ratio, Scale::Linear);
    Figure::new("Queries as the requests go on", Mark::Curve, x, y, points.collect())
        .on_tab("Queries")
        .showing(&QUERIES)
}

fn latency_tail(report: &Report, results: &Results<'_>) -> Figure {
    let requests = (results.setup.demand.requests * results.trials) as f64;
    let points = report.rows_of(&LATENCY).zip(QUANTILES).map(|(row, quantile)| {
        let one_in = (1.0 / (1.0 - quantile)).round();
        Point::from_row(row, one_in.min(requests))
    });
    let x = Axis::new("one request in this many", Unit::Count, Scale::Log);
    let y = Axis::new("takes at least", Unit::Ns, Scale::Log);
    Figure::new("The tail of request times", Mark::Curve, x, y, points.collect()).on_tab("Latency")
}
