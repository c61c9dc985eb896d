//! Where on a ring each server's points go.

use md5::{Digest, Md5};

use super::Server;
use super::ring::{Point, Ring, Span};
use crate::error::Result;
use crate::hash::Hash;
use crate::keys::{BATCH, BatchBuffer, Indices, Template};
use crate::mix::split_mix;
use crate::text;

/// For each unit of weight.
pub(crate) const NGINX_POINTS: u64 = 160;
const POINTS_A_DIGEST: u64 = 4;

#[derive(Clone)]
pub(crate) enum Points {
    /// The digests of labels such as `server#7`. The template's fields are the name and the counter.
    Labels { template: Template, vnodes: u64 },
    /// A hash function for each point: the outputs of SplitMix64, seeded with the name's digest.
    Hashes { vnodes: u64 },
    /// A chain of CRCs, each over the address and the point before it.
    Nginx,
    /// Four points from each MD5 of `label-i`. The total is fixed, and shared out by weight.
    Ketama,
    /// The same, with its own rule for ties.
    Twemproxy,
}

#[derive(Clone)]
pub(crate) struct RingConfig {
    pub points: Points,
    /// Digests are taken modulo this, if it is given.
    pub positions: Option<u64>,
}

impl Points {
    pub fn counts(&self, servers: &[Server]) -> Vec<u64> {
        let total: f64 = servers.iter().map(|server| server.weight).sum();
        let count = |server: &Server| match *self {
            Self::Labels { vnodes, .. } | Self::Hashes { vnodes } => {
                (vnodes as f64 * server.weight).round() as u64
            }
            Self::Nginx => NGINX_POINTS * server.weight as u64,
            Self::Ketama | Self::Twemproxy => {
                // In single precision and in this order, which leaves 25 equal servers 39 digests each.
                let share = server.weight as f32 / total as f32;
                (share * 160.0 / 4.0 * servers.len() as f32) as u64 * POINTS_A_DIGEST
            }
        };
        servers.iter().map(count).collect()
    }

    /// The hash that places them, given the one that places keys.
    pub fn hash_name(&self, of_keys: Hash) -> &'static str {
        if matches!(self, Self::Ketama | Self::Twemproxy) { "md5" } else { of_keys.name }
    }

    /// Calls `visit` with the digest of each of a server's points, in order.
    pub(super) fn each(&self, name: &str, count: u64, hash: Hash, mut visit: impl FnMut(u64)) {
        match self {
            Self::Labels { template, .. } => {
                let (mut buffer, mut digits) = (BatchBuffer::default(), itoa::Buffer::new());
                let mut digests = [0; BATCH];
                for first in (0..count).step_by(BATCH) {
                    let run = Indices::Run(first..count.min(first + BATCH as u64));
                    let labels = buffer.fill_ragged(run, |i, label| {
                        template.append(&[name, digits.format(i)], label);
                    });
                    hash.batch(labels, &mut digests).iter().for_each(|&digest| visit(digest));
                }
            }
            Self::Hashes { .. } => {
                let seed = hash.one(name.as_bytes());
                (0..count).for_each(|i| visit(split_mix(seed, i) >> (64 - hash.width)));
            }
            Self::Nginx => {
                let mut address = crc32fast::Hasher::new();
                let (host, port) = nginx_address(name);
                [host, "\0", port].iter().for_each(|part| address.update(part.as_bytes()));
                (0..count).fold(0u32, |previous, _| {
                    let mut crc = address.clone();
                    crc.update(&previous.to_le_bytes());
                    let point = crc.finalize();
                    visit(point.into());
                    point
                });
            }
            Self::Ketama | Self::Twemproxy => {
                for i in 0..count / POINTS_A_DIGEST {
                    let digest = Md5::digest(format!("{}-{i}", ketama_label(name)));
                    let words = digest.as_chunks().0.iter();
                    words.for_each(|&word| visit(u32::from_le_bytes(word).into()));
                }
            }
        }
    }

    /// What a point is made from. Two points with one label collide under any hash.
    pub(super) fn label(&self, name: &str, point: u64) -> String {
        match self {
            Self::Labels { template, .. } => {
                let mut label = Vec::new();
                template.append(&[name, &point.to_string()], &mut label);
                text::from_bytes(&label)
            }
            Self::Hashes { .. } | Self::Nginx => format!("point {point} of {name}"),
            Self::Ketama | Self::Twemproxy => {
                let (digest, word) = (point / POINTS_A_DIGEST, point % POINTS_A_DIGEST);
                format!("{}-{digest}, word {word}", ketama_label(name))
            }
        }
    }

    /// Of two servers on one position, the one of lower rank owns it.
    fn ranks(&self, servers: &[Server]) -> Vec<u32> {
        let mut order: Vec<usize> = (0..servers.len()).collect();
        if matches!(self, Self::Twemproxy) {
            order.sort_by_key(|&server| {
                let label = ketama_label(&servers[server].name);
                (label.len(), label)
            });
        }
        let mut ranks = vec![0; servers.len()];
        (0..).zip(order).for_each(|(rank, server)| ranks[server] = rank);
        ranks
    }
}

impl RingConfig {
    /// How many positions the ring has.
    pub fn size(&self, hash: Hash) -> f64 {
        self.positions.map_or(2f64.powi(hash.width as i32), |positions| positions as f64)
    }

    pub(super) fn ring(&self, servers: &[Server], hash: Hash) -> Result<Ring> {
        let (span, counts) = (Span::new(hash.width, self.positions), self.points.counts(servers));
        let mut points = Vec::with_capacity(counts.iter().sum::<u64>() as usize);
        for ((owner, server), count) in (0..).zip(servers).zip(counts) {
            self.points.each(&server.name, count, hash, |digest| {
                points.push(Point { position: span.position(digest), owner });
            });
        }
        Ring::new(points, &self.points.ranks(servers), span)
    }
}

/// The host and port of a name as it is written: nginx neither resolves nor normalises it.
fn nginx_address(name: &str) -> (&str, &str) {
    match name.split_at_checked("unix:".len()) {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("unix:") => (path, ""),
        _ => name
            .rsplit_once(':')
            .filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()))
            .unwrap_or((name, "")),
    }
}

fn ketama_label(name: &str) -> &str {
    name.strip_suffix(":11211").unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_nginx_name_is_split_only_before_a_port() {
        assert_eq!(nginx_address("[::1]:80"), ("[::1]", "80"));
        assert_eq!(nginx_address("[::1]"), ("[::1]", ""));
        assert_eq!(nginx_address("unix:/run/app:1"), ("/run/app:1", ""));
    }

    #[test]
    fn ketama_rounds_in_single_precision() {
        let servers = |count| vec![Server { name: String::new(), weight: 1.0 }; count];
        assert_eq!([24, 25].map(|count| Points::Ketama.counts(&servers(count))[0]), [160, 156]);
    }
}
