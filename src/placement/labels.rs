//! The points of the generic ring: the digests of labels such as `server#7`.

use super::Server;
use super::ring::Point;
use crate::hash::Hash;
use crate::keys::{BATCH, BatchBuffer, Indices, Template};

#[derive(Clone)]
pub(crate) struct Labels {
    template: Template,
    pub vnodes: u64,
}

impl Labels {
    pub fn new(template: &str, vnodes: u64) -> Self {
        Self { template: Template::parse(template, &["server", "i"]), vnodes }
    }

    pub fn has_server(&self) -> bool {
        self.template.has(0)
    }

    pub fn has_counter(&self) -> bool {
        self.template.has(1)
    }

    pub fn points_of(&self, server: &Server) -> u64 {
        (self.vnodes as f64 * server.weight).round() as u64
    }

    /// Every server's points, in list order.
    pub fn points(&self, servers: &[Server], hash: Hash) -> Vec<Point> {
        let total: u64 = servers.iter().map(|server| self.points_of(server)).sum();
        let mut points = Vec::with_capacity(total as usize);
        let (mut buffer, mut digests, mut digits) =
            (BatchBuffer::default(), [0; BATCH], itoa::Buffer::new());
        for (owner, server) in (0..).zip(servers) {
            let count = self.points_of(server);
            for first in (0..count).step_by(BATCH) {
                let run = Indices::Run(first..count.min(first + BATCH as u64));
                let labels = buffer.fill_ragged(run, |i, label| {
                    self.template.append(&[&server.name, digits.format(i)], label);
                });
                let positions = hash.batch(labels, &mut digests);
                points.extend(positions.iter().map(|&position| Point { position, owner }));
            }
        }
        points
    }
}
