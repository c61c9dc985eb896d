//! The ring itself, and what moves on it.

use serde::{Deserialize, Serialize};

use super::changes::Change;
use super::cluster::Cluster;
use super::results::Results;
use crate::experiment::Report;
use crate::keys::Indices;
use crate::record::{Arcs, Axis, Figure, Mark, Owner, Scale, Unit};
use crate::scheme::{Placement, Scheme};

const STEPS: u64 = 360;
/// More could not be told apart.
const MAX_SERVERS: usize = 52;

/// A ring as it is drawn.
#[derive(Serialize, Deserialize)]
pub(super) struct View {
    /// The owner at each degree, and each server's exact share, by place in the list before any change.
    owners: Vec<u32>,
    shares: Vec<(u32, f64)>,
}

impl View {
    /// `None` unless a key's digest is its place on a ring.
    pub fn of(cluster: &Cluster, placement: &dyn Placement, places: &[u32]) -> Option<Self> {
        let Scheme::Ring(circle) = &cluster.scheme else { return None };
        let arcs = placement.ring().filter(|_| places.len() <= MAX_SERVERS)?.arcs();
        let digest = |step| ((step as f64 + 0.5) / STEPS as f64 * circle.size(cluster.hash)) as u64;
        let mut owners = vec![0; STEPS as usize * cluster.copies];
        placement.route(
            &Vec::from_iter((0..STEPS).map(digest)),
            Indices::Run(0..STEPS),
            &mut owners,
        );
        Some(Self {
            owners: owners
                .into_iter()
                .step_by(cluster.copies)
                .map(|owner| places[owner as usize])
                .collect(),
            shares: places.iter().copied().zip(arcs).collect(),
        })
    }

    fn share(&self, server: usize) -> f64 {
        self.shares.iter().find(|share| share.0 as usize == server).map_or(0.0, |share| share.1)
    }
}

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let Some((first, before)) =
        results.samples.first().and_then(|first| Some((first, first.view.as_ref()?)))
    else {
        return;
    };
    let changes = [
        (
            "The ring, as a server joins",
            "joins",
            results.study.changes.join.as_ref().zip(first.view_after_join.as_ref()),
        ),
        (
            "The ring, as a server leaves",
            "leaves",
            results.removal().zip(first.loss.as_ref().and_then(|loss| loss.view.as_ref())),
        ),
    ];
    let mut shown: Vec<_> = changes.into_iter().filter(|change| change.2.is_some()).collect();
    shown.resize(shown.len().max(1), ("The ring", "", None));
    for (title, verb, change) in shown {
        let newcomers =
            if let Some((Change::Join(newcomers), _)) = change { &newcomers[..] } else { &[] };
        let names = results.names.iter().chain(newcomers.iter().map(|server| &server.name));
        let owner = |(server, name): (usize, &String)| Owner {
            name: name.clone(),
            share: before.share(server),
            share_after: change.map(|(_, after)| after.share(server)),
        };
        let arcs = Arcs {
            owners: names.enumerate().map(owner).collect(),
            before: before.owners.clone(),
            after: change.map(|(_, after)| after.owners.clone()).unwrap_or_default(),
            change: change
                .map(|(change, _)| format!("what moves when {} {verb}", results.who(change)))
                .unwrap_or_default(),
        };
        let axis = |label| Axis::new(label, Unit::Share, Scale::Linear);
        report.figures.push(Figure::new(
            title,
            Mark::Arcs(arcs),
            axis("digest"),
            axis("share"),
            Vec::new(),
        ));
    }
}
