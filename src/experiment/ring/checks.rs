//! What a scheme cannot be built from.

use super::cluster::Cluster;
use super::params::{HASH, LABEL, POSITIONS, REPLICAS, SCHEME, SchemeKind, TABLE_SIZE, VNODES};
use crate::error::Result;
use crate::scenario::{Case, ParamSpec};
use crate::scheme::{Points, REDIS_SLOTS, Ring, RingConfig, Scheme, Server, next_prime};
use crate::text;

impl Cluster {
    /// Fails if the scheme cannot have these servers, which `sources` list.
    pub fn check(&self, servers: &[Server], case: &Case, sources: &[&ParamSpec]) -> Result<()> {
        if self.hash.is_given() && self.scheme.uses_names() {
            let message =
                format!("{} hashes the servers' names, which `hash = given` cannot", self.kind);
            return Err(case.reject(&[&HASH], message).help("use modulo or jump"));
        }
        self.check_servers(servers, case, sources)?;
        match self.scheme {
            Scheme::Maglev { table_size } => check_table(table_size, servers.len() as u64, case)?,
            Scheme::RedisCluster if servers.len() as u64 > REDIS_SLOTS => {
                return Err(case.reject(sources, "Redis Cluster has slots for only 16,384 nodes"));
            }
            _ => {}
        }
        if let Some(circle) = self.scheme.circle() {
            self.check_circle(circle, servers, case, sources)?;
        }
        self.check_copies(servers, case)
    }

    fn check_servers(&self, servers: &[Server], case: &Case, sources: &[&ParamSpec]) -> Result<()> {
        let refuse = |odd: &dyn Fn(&Server) -> bool, rule: &str, help: &str| {
            servers.iter().find(|server| odd(server)).map_or(Ok(()), |server| {
                let message = format!("{} {rule}, but {}", self.kind, described(server));
                Err(case.reject(&[sources, &[&SCHEME]].concat(), message).help(help))
            })
        };
        if !self.scheme.has_weights() {
            let help = "use equal weights, or a `scheme` that has them, such as ring or rendezvous";
            refuse(&|server| server.weight != servers[0].weight, "has no weights", help)?;
        }
        if matches!(self.kind, SchemeKind::Nginx | SchemeKind::Ketama | SchemeKind::Twemproxy) {
            let help = "multiply all weights until they are whole";
            refuse(&|server| server.weight.fract() != 0.0, "takes only whole weights", help)?;
        }
        if self.kind == SchemeKind::Twemproxy {
            let is_number = |part: &str| part.parse::<u32>().is_ok();
            let holds_weight = |server: &Server| match server.name.split(':').collect::<Vec<_>>()[..]
            {
                [_, port, weight] => is_number(port) && is_number(weight),
                _ => false,
            };
            let help = "write `host:port weight`, or `alias weight` for a server that has an alias";
            refuse(&holds_weight, "hashes a name without its `:weight`", help)?;
        }
        Ok(())
    }

    fn check_circle(
        &self,
        circle: &RingConfig,
        servers: &[Server],
        case: &Case,
        sources: &[&ParamSpec],
    ) -> Result<()> {
        let reject = |params: &[&ParamSpec], message: &str, help: &str| {
            Err(case.reject(params, message).help(help))
        };
        let (counts, sizes) = (circle.points.counts(servers), [sources, &[&VNODES]].concat());
        if let Points::Labels { template, .. } = &circle.points {
            if !template.has(0) {
                let message =
                    "the label has no `{server}`, so all servers would get the same points";
                return reject(&[&LABEL], message, "try \"{server}#{i}\"");
            }
            if !template.has(1) && counts.iter().any(|&count| count > 1) {
                let message = "the label has no `{i}`, so a server's points would all be the same";
                return reject(&[&LABEL], message, "add `{i}`, or set `vnodes = 1`");
            }
        }
        if circle.positions.is_some_and(|positions| u128::from(positions) > 1 << self.hash.width) {
            let (name, width) = (self.hash.name, self.hash.width);
            let message = format!("{name} reaches only 2^{width} positions");
            return reject(&[&POSITIONS], &message, "lower `positions`, or use a wider hash");
        }
        match self.scheme.total_points(servers) {
            0 => reject(&sizes, "these weights leave no server a point", "raise them, or `vnodes`"),
            total if total > Ring::MAX_POINTS => {
                let message = format!(
                    "{}, and the limit is {}",
                    self.why_so_large(servers),
                    text::count(Ring::MAX_POINTS)
                );
                reject(&sizes, &message, "lower the weights, or `vnodes`")
            }
            _ => Ok(()),
        }
    }

    fn check_copies(&self, servers: &[Server], case: &Case) -> Result<()> {
        let (copies, takers) = (self.copies, self.takers(servers));
        if copies > 1 && !matches!(self.kind, SchemeKind::Ring | SchemeKind::Rendezvous) {
            let message =
                format!("`replicas` is {copies}, but {} gives a key one server", self.kind);
            return Err(case.reject(&[&REPLICAS], message).help("use ring or rendezvous"));
        }
        if copies > takers {
            let takers = text::counted(takers as u64, "server");
            let message = format!("`replicas` is {copies}, but only {takers} can take a key");
            return Err(case.reject(&[&REPLICAS], message).help("each copy needs its own server"));
        }
        Ok(())
    }

    /// The ring's points, and the weight that does most to make them many.
    pub fn why_so_large(&self, servers: &[Server]) -> String {
        let points = text::count(self.scheme.total_points(servers));
        let heaviest = servers.iter().rev().max_by(|a, b| a.weight.total_cmp(&b.weight));
        match heaviest.filter(|server| server.weight > 1.0) {
            Some(server) => format!("{}, which makes a ring of {points} points", described(server)),
            None => {
                format!("{} make {points} points", text::counted(servers.len() as u64, "server"))
            }
        }
    }
}

fn described(server: &Server) -> String {
    format!("`{}` has weight {}", text::excerpt(&server.name), server.weight)
}

fn check_table(size: u64, servers: u64, case: &Case) -> Result<()> {
    let (message, fix) = match next_prime(size) {
        _ if size < servers => (format!("leaves some of {servers} servers no slot"), 100 * servers),
        prime if prime != size => ("is not prime".into(), size),
        _ => return Ok(()),
    };
    Err(case
        .reject(&[&TABLE_SIZE], format!("a `table_size` of {size} {message}"))
        .help(format!("try {}", next_prime(fix))))
}
