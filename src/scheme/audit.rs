//! Finds the points that a ring loses to others on the same position, and why.

use std::collections::HashSet;

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Ring, RingConfig, Server};
use crate::hash::Hash;

const EXAMPLES: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Audit {
    pub lost_points: u64,
    /// Those among them whose label is another point's too.
    pub repeated_labels: u64,
    /// A few pairs in words: repeated labels if there are any, and else other collisions.
    pub examples: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Suspect {
    position: u64,
    label_digest: u64,
    server: u32,
    point: u32,
}

impl Audit {
    /// For each point that is lost, and the one that it is lost to.
    pub const BYTES_A_LOSS: u64 = 2 * size_of::<Suspect>() as u64 + 16;

    pub fn of(ring: &Ring, circle: &RingConfig, servers: &[Server], hash: Hash) -> Self {
        let pairs = ring.points().array_windows().map(|[a, b]| (a.position, b.position));
        let losses = pairs.filter(|(a, b)| a == b).map(|pair| pair.0);
        let tied: HashSet<u64, FixedState> = losses.clone().collect();
        if tied.is_empty() {
            return Self::default();
        }
        let name = |server: u32| servers[server as usize].name.as_str();
        let label = |server, point: u32| circle.points.label(name(server), point.into());
        let mut suspects = Vec::new();
        for (server, count) in (0..).zip(circle.points.counts(servers)) {
            let mut point = 0;
            circle.points.each(name(server), count, hash, |digest| {
                let position = ring.span.position(digest);
                if tied.contains(&position) {
                    let label_digest = xxh3_64(label(server, point).as_bytes());
                    suspects.push(Suspect { position, label_digest, server, point });
                }
                point += 1;
            });
        }
        suspects.sort_unstable();

        let collisions = suspects.array_windows().filter(|[a, b]| a.position == b.position);
        let mut repeats: Vec<_> =
            collisions.clone().filter(|[a, b]| a.label_digest == b.label_digest).collect();
        repeats.sort_by_key(|[a, b]| (a.server, a.point, b.server));
        let repeat = |[a, b]: &&[Suspect; 2]| {
            let (first, second, both) = (name(a.server), name(b.server), label(a.server, a.point));
            format!("`{first}` + `{}` and `{second}` + `{}` are both `{both}`", a.point, b.point)
        };
        let collision = |[a, b]: &[Suspect; 2]| {
            let (first, second) = (label(a.server, a.point), label(b.server, b.point));
            format!("`{first}` and `{second}` both fall on {}", a.position)
        };
        let examples = match repeats.is_empty() {
            true => collisions.take(EXAMPLES).map(collision).collect(),
            false => repeats.iter().take(EXAMPLES).map(repeat).collect(),
        };
        Self { lost_points: losses.count() as u64, repeated_labels: repeats.len() as u64, examples }
    }
}
