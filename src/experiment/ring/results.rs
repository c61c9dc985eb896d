//! The trials so far, and what every part of the report needs to know of them.

use super::RingStudy;
use super::measure::Sample;
use super::metrics::{LOOKUP_TIME, MEMORY};
use crate::experiment::Report;
use crate::keys::{BATCH, TrialSeed};
use crate::record::{Axis, Cause, Figure, Mark, Metric, Scale, Unit};
use crate::scheme::RingConfig;
use crate::text;
use crate::theory::Alpha;

/// From this share of its positions taken, a ring loses enough points to show in its balance.
const CROWDED: f64 = 0.01;

pub(super) struct Results<'a> {
    pub study: &'a RingStudy,
    pub samples: &'a [Sample],
    pub alpha: Alpha,
    /// The servers' names in the first trial.
    pub names: Vec<String>,
    pub trials: u64,
    /// Why points would lie more unevenly than chance allows, and why keys would.
    pub of_points: Fault,
    pub of_keys: Fault,
}

pub(super) type Fault = (Cause, String);

impl<'a> Results<'a> {
    pub fn new(study: &'a RingStudy, samples: &'a [Sample], alpha: Alpha) -> Self {
        let servers =
            study.cluster.for_trial(&study.cluster.servers, TrialSeed::new(study.common.seed, 0));
        let of_keys = key_fault(study);
        Self {
            names: servers.into_iter().map(|server| server.name).collect(),
            trials: study.common.trials_in(samples),
            of_points: point_fault(study, samples).unwrap_or_else(|| of_keys.clone()),
            of_keys,
            study,
            samples,
            alpha,
        }
    }

    /// How many of the trials have points of their own.
    pub fn circles(&self) -> u64 {
        if self.study.cluster.varies_with_seed() { self.trials } else { 1 }
    }

    /// Adds the figure of a series by server.
    pub fn plot(&self, report: &mut Report, metric: &Metric, title: &str, label: &str) {
        let x = Axis::new("server", Unit::Count, Scale::Names(self.names.clone()));
        let y = Axis::new(label, metric.unit, Scale::Linear);
        report.figures.push(Figure::new(title, Mark::Points, x, y, report.points(metric)));
    }

    pub fn add_costs(&self, report: &mut Report) {
        let (cluster, first) = (&self.study.cluster, self.samples.first());
        report.add(LOOKUP_TIME.reading(first.and_then(|sample| sample.lookup_ns)));
        let bytes = cluster.scheme.memory(&cluster.servers, cluster.copies) as f64;
        report.add(MEMORY.size(bytes, first.is_some()));
    }
}

pub(super) fn times(ratio: f64) -> String {
    format!("{}×", text::significant(ratio, 3))
}

fn point_fault(study: &RingStudy, samples: &[Sample]) -> Option<Fault> {
    let cluster = &study.cluster;
    let circle = cluster.scheme.circle()?;
    let (points, positions) =
        (cluster.scheme.total_points(&cluster.servers), circle.size(cluster.hash));
    Some(if samples.iter().any(|sample| sample.audit.repeated_labels > 0) {
        (Cause::CollidingLabels, "servers lose points whose labels are another's too".into())
    } else if let Some(server) = samples.first().and_then(|first| dropped(study, circle, first)) {
        (Cause::NoPoints, format!("the ring has none of the points of `{}`", text::excerpt(server)))
    } else if points as f64 > CROWDED * positions {
        let (positions, points) = (text::number(positions), text::count(points));
        (Cause::NarrowHash, format!("{positions} positions are too few for {points} points"))
    } else {
        let hash = circle.points.hash_name(cluster.hash);
        (
            Cause::PoorHash,
            format!("the hash {hash} places these servers more unevenly than chance allows"),
        )
    })
}

/// A server that owns nothing, though it is due points and the ring lost none to collisions.
fn dropped<'a>(study: &'a RingStudy, circle: &RingConfig, first: &Sample) -> Option<&'a str> {
    let servers = &study.cluster.servers;
    let mut each = servers.iter().zip(circle.points.counts(servers)).zip(&first.shares);
    let ((server, _), _) =
        each.find(|&((_, points), &share)| points > first.audit.lost_points && share == 0.0)?;
    // Only arcs are exact: a share of routed keys can be 0 by chance, and a poor hash can crowd points together.
    (!study.laws.has_routed_shares()
        && first.shares.iter().all(|&share| share == 0.0 || share > 1e-9))
    .then_some(&server.name)
}

fn key_fault(study: &RingStudy) -> Fault {
    let (common, hash) = (&study.common, study.cluster.hash);
    let step = common.n.div_ceil(BATCH as u64) as usize;
    let is_tagged = |index| hash.finds_tag(&common.keys.key(index));
    if hash.tag.is_some() && (0..common.n).step_by(step).any(is_tagged) {
        (Cause::SharedTags, "keys that share a hash tag all go to one server".into())
    } else {
        (
            Cause::PoorHash,
            format!("the hash {} spreads these keys more unevenly than chance allows", hash.name),
        )
    }
}
