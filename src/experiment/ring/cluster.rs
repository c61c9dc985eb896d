//! The servers, their scheme, and the changes to try on them.

use std::collections::HashSet;

use super::{ADD, LABEL, REMOVE, SCHEME, SERVER, SERVERS, SERVERS_FILE, SchemeKind, VNODES};
use crate::error::Result;
use crate::hash::Hash;
use crate::keys::Draw;
use crate::placement::{Labels, Modulo, Placement, Ring, Roster, Server};
use crate::scenario::{Case, Value};
use crate::text;

pub(super) enum Scheme {
    Ring(Labels),
    Modulo,
}

pub(super) struct Cluster {
    pub scheme: Scheme,
    /// The servers at the start, and then those that will be added.
    all: Vec<Server>,
    pub size: usize,
    has_generated_names: bool,
}

/// Servers join or leave at the list's end, so the others keep their numbers.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub before: usize,
    pub after: usize,
}

impl Cluster {
    pub fn of(case: &Case) -> Result<Self> {
        let list = [&SERVER, &SERVERS_FILE, &SERVERS];
        let generated = |number| Server { name: format!("server-{number}"), weight: 1.0 };
        let mut all = match (case.value(&SERVER), case.input(&SERVERS_FILE)) {
            (Some(Value::Servers(servers)), _) => servers.clone(),
            (_, Some(input)) => Roster::read(&input).map_err(|error| case.blame(&list, error))?,
            _ => (1..=case.get(&SERVERS, Case::count)).map(generated).collect(),
        };
        let size = all.len();
        if size < 2 {
            return Err(case
                .reject(&list, "one server has no balance to measure")
                .help("give at least two"));
        }
        let scheme = match case.get(&SCHEME, Case::choice) {
            SchemeKind::Ring => Scheme::Ring(Labels::new(
                case.get(&LABEL, Case::text),
                case.get(&VNODES, Case::count),
            )),
            SchemeKind::Modulo => Scheme::Modulo,
        };
        let taken: HashSet<String> = all.iter().map(|server| server.name.clone()).collect();
        let fresh =
            (size as u64 + 1..).map(generated).filter(|server| !taken.contains(&server.name));
        all.extend(fresh.take(case.get(&ADD, Case::count) as usize));
        let cluster = Self { scheme, all, size, has_generated_names: case.has(&SERVERS) };
        cluster.check(case).map(|()| cluster)
    }

    fn check(&self, case: &Case) -> Result<()> {
        let servers = self.servers();
        let Scheme::Ring(labels) = &self.scheme else {
            return match servers.iter().find(|server| server.weight != servers[0].weight) {
                Some(odd) => Err(case
                    .reject(
                        &[&SCHEME],
                        format!(
                            "this scheme has no weights, but `{}` has weight {}",
                            text::excerpt(&odd.name),
                            odd.weight
                        ),
                    )
                    .help("use `scheme = \"ring\"`, or equal weights")),
                None => Ok(()),
            };
        };
        let reject =
            |params, message: &str, help: &str| Err(case.reject(params, message).help(help));
        let (label, weights) = (&[&LABEL][..], &[&VNODES, &SERVER, &SERVERS_FILE, &SERVERS][..]);
        let points = || servers.iter().map(|server| labels.points_of(server));
        if !labels.has_server() {
            reject(
                label,
                "the label has no `{server}`, so all servers would get the same points",
                "try \"{server}#{i}\"",
            )
        } else if !labels.has_counter() && points().any(|points| points > 1) {
            reject(
                label,
                "the label has no `{i}`, so a server's points would all be the same",
                "add `{i}`, or set `vnodes = 1`",
            )
        } else if points().filter(|&points| points > 0).count() < 2 {
            reject(
                weights,
                "these weights leave fewer than two servers with a point",
                "raise `vnodes` or the weights",
            )
        } else if self.points(self.all.len()) > Ring::MOST_POINTS {
            let message =
                format!("the ring would have more than {} points", text::count(Ring::MOST_POINTS));
            reject(weights, &message, "lower `vnodes` or the weights")
        } else {
            Ok(())
        }
    }

    pub fn changes(&self, case: &Case) -> Result<Vec<Change>> {
        let left = self.size.saturating_sub(case.get(&REMOVE, Case::count) as usize);
        if left == 0 || (self.is_ring() && self.points(left) == 0) {
            let message =
                format!("`remove` would leave none of the {} servers to take a key", self.size);
            return Err(case.reject(&[&REMOVE], message).help("remove fewer"));
        }
        let sizes = [self.all.len(), left].into_iter().filter(|&after| after != self.size);
        Ok(sizes.map(|after| Change { before: self.size, after }).collect())
    }

    pub fn servers(&self) -> &[Server] {
        &self.all[..self.size]
    }

    pub fn is_ring(&self) -> bool {
        matches!(self.scheme, Scheme::Ring(_))
    }

    pub fn varies_with_seed(&self) -> bool {
        self.has_generated_names && self.is_ring()
    }

    pub fn fair_shares(&self) -> Vec<f64> {
        let total = self.weight(self.size);
        self.servers().iter().map(|server| server.weight / total).collect()
    }

    /// The weight of the first `servers`.
    pub fn weight(&self, servers: usize) -> f64 {
        match self.scheme {
            Scheme::Ring(_) => self.all[..servers].iter().map(|server| server.weight).sum(),
            Scheme::Modulo => servers as f64 * self.all[0].weight,
        }
    }

    pub fn points_of(&self, server: &Server) -> u64 {
        match &self.scheme {
            Scheme::Ring(labels) => labels.points_of(server),
            Scheme::Modulo => 0,
        }
    }

    /// The points of the first `servers`.
    pub fn points(&self, servers: usize) -> u64 {
        self.all[..servers].iter().fold(0, |sum, server| self.points_of(server).saturating_add(sum))
    }

    /// The first `servers`, under the names that they have in this draw.
    pub fn drawn(&self, servers: usize, draw: Draw) -> Vec<Server> {
        let mut servers = self.all[..servers].to_vec();
        if self.varies_with_seed() && draw != Draw::default() {
            servers.iter_mut().for_each(|server| server.name += &format!(".{:08x}", draw.0 >> 32));
        }
        servers
    }

    pub fn build(&self, servers: usize, hash: Hash, draw: Draw) -> Result<Box<dyn Placement>> {
        Ok(match &self.scheme {
            Scheme::Ring(labels) => Box::new(Ring::new(
                labels.points(&self.drawn(servers, draw), hash),
                servers,
                hash.width,
            )?),
            Scheme::Modulo => Box::new(Modulo::new(servers)),
        })
    }
}
