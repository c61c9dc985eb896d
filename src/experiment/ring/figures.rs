//! The plots by server, and the pictures of the ring.

use super::changes::Change;
use super::metrics::{LOAD, PEAK_WITHOUT, REQUESTS, REQUESTS_AFTER_REMOVE, SHARE};
use super::results::Results;
use super::sample::RingView;
use crate::experiment::common::Report;
use crate::record::{Arcs, Axis, Figure, Mark, Metric, Owner, Scale, Unit};

pub(super) fn all(report: &Report, results: &Results<'_>) -> Vec<Figure> {
    let by_server = |metric: &Metric, title: &str, label: &str| {
        let points = report.points(metric);
        let x = Axis::new("server", Unit::Count, Scale::Names(results.names.clone()));
        let y = Axis::new(label, metric.unit, Scale::Linear);
        (!points.is_empty()).then(|| Figure::new(title, Mark::Points, x, y, points))
    };
    let mut figures = Vec::new();
    figures.extend(by_server(&SHARE, "Each server's share", "share"));
    figures.extend(by_server(&LOAD, "Keys routed to each server", "keys"));
    figures.extend(rings(results));
    figures.extend(by_server(&REQUESTS, "Requests to each server", "requests"));
    let load = results.setup.load_noun();
    figures.extend(by_server(&REQUESTS_AFTER_REMOVE, "Each server after the removal", load));
    let title = "Busiest survivor, by the server that is lost";
    figures.extend(by_server(&PEAK_WITHOUT, title, "peak / mean"));
    figures
}

/// Draws the ring once for each change, or once alone if there is no change.
fn rings(results: &Results<'_>) -> Vec<Figure> {
    let Some(first) = results.samples.first() else { return Vec::new() };
    let Some(before) = &first.view else { return Vec::new() };
    let mut figures = Vec::new();
    for change in results.reported_changes() {
        let after = match change {
            Change::Join(_) => first.view_after_join.as_ref(),
            Change::Leave(_) => first.removal.as_ref().and_then(|removal| removal.view.as_ref()),
        };
        if let Some(after) = after {
            figures.push(ring(results, before, Some((change, after))));
        }
    }
    if figures.is_empty() {
        figures.push(ring(results, before, None));
    }
    figures
}

fn ring(results: &Results<'_>, before: &RingView, change: Option<(&Change, &RingView)>) -> Figure {
    let (change, after) = change.unzip();
    let mut names = results.names.clone();
    let mut title = "The ring".to_owned();
    let mut caption = String::new();
    if let Some(change) = change {
        let verb = match change {
            Change::Join(newcomers) => {
                names.extend(newcomers.iter().map(|server| server.name.clone()));
                "joins"
            }
            Change::Leave(_) => "leaves",
        };
        title = format!("The ring, as a server {verb}");
        caption = format!("what moves when {} {verb}", results.describe_changed(change));
    }
    let owners = names.into_iter().enumerate().map(|(server, name)| Owner {
        name,
        share: before.share(server),
        share_after: after.map(|after| after.share(server)),
    });
    let arcs = Arcs {
        owners: owners.collect(),
        before: before.owners.clone(),
        after: after.map(|after| after.owners.clone()).unwrap_or_default(),
        change: caption,
    };
    let axis = |label| Axis::new(label, Unit::Share, Scale::Linear);
    Figure::new(&title, Mark::Arcs(arcs), axis("digest"), axis("share"), Vec::new())
}
