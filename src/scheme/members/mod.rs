//! One file for each scheme, and the list of them all.

mod bounded;
mod jump;
mod kafka;
mod ketama;
mod libketama;
mod maglev;
mod modulo;
mod multi_probe;
mod nginx;
mod redis_cluster;
mod rendezvous;
mod ring;
mod twemproxy;

pub(crate) use nginx::POINTS_PER_WEIGHT as NGINX_POINTS_PER_WEIGHT;

use super::SchemeSpec;
use crate::scenario::impl_member_choice;

/// Help lists the schemes in this order. A new one goes at the end.
pub(crate) static SCHEMES: &[&SchemeSpec] = &[
    &ring::SCHEME,
    &modulo::SCHEME,
    &jump::SCHEME,
    &rendezvous::SCHEME,
    &maglev::SCHEME,
    &multi_probe::SCHEME,
    &bounded::SCHEME,
    &nginx::SCHEME,
    &ketama::SCHEME,
    &twemproxy::SCHEME,
    &redis_cluster::SCHEME,
    &kafka::SCHEME,
    &libketama::SCHEME,
];

impl_member_choice!(SchemeSpec, SCHEMES);
