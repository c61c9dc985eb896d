//! The servers and their scheme, as a case describes them.

use super::params::{
    EPSILON, HASH, HASH_TAG, LABEL, POINTS, POSITIONS, PointsKind, REPLICAS, RING_PROBES, SCHEME,
    SERVER, SERVERS, SERVERS_FILE, SchemeKind, TABLE_SIZE, UPSTREAM, VNODES,
};
use crate::error::Result;
use crate::experiment::{Context, common::hash_params};
use crate::hash::Hash;
use crate::keys::{Template, TrialSeed};
use crate::scenario::{Case, ParamSpec, Value};
use crate::scheme::{Points, RingConfig, Scheme, Server, ServerFile, profiles};
use crate::text;

pub(super) static LISTS: &[&ParamSpec] = &[&SERVER.spec, &SERVERS_FILE.spec, &SERVERS.spec];

pub(super) struct Cluster {
    pub kind: SchemeKind,
    pub scheme: Scheme,
    pub hash: Hash,
    pub servers: Vec<Server>,
    pub copies: usize,
    pub warnings: Vec<String>,
    has_generated_names: bool,
}

impl Cluster {
    pub fn of(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        let (listed, warnings) = match (case.value(&SERVER), case.get(&SERVERS_FILE)) {
            (Some(Value::Servers(servers)), _) => (Some(servers.clone()), Vec::new()),
            (_, Some(input)) => {
                let lines = context.server_lines(&input);
                let file = lines
                    .and_then(|lines| {
                        ServerFile::parse(&lines, case.get(&UPSTREAM).as_deref(), &input)
                    })
                    .map_err(|error| case.blame(LISTS, error))?;
                follow_upstream(case, &file)?;
                case.note_input(&SERVERS_FILE, Some(file.digest()));
                (Some(file.servers), file.warnings)
            }
            _ => (None, Vec::new()),
        };
        let kind = case.required(&SCHEME);
        let (scheme, hash) = (scheme(kind, case), hash(kind, case)?);
        let generated = || (0..case.required(&SERVERS)).map(|at| generated(kind, at));
        let mut cluster = Self {
            has_generated_names: listed.is_none(),
            servers: listed.unwrap_or_else(|| generated().collect()),
            copies: case.required(&REPLICAS) as usize,
            kind,
            scheme,
            hash,
            warnings,
        };
        cluster.check(&cluster.servers, case, LISTS)?;
        if !cluster.scheme.has_weights() {
            cluster.servers.iter_mut().for_each(|server| server.weight = 1.0);
        }
        Ok(cluster)
    }

    pub fn size(&self) -> usize {
        self.servers.len()
    }

    pub fn varies_with_seed(&self) -> bool {
        self.has_generated_names && self.scheme.uses_names()
    }

    /// Its servers, or those after a change, under the names that they have in this draw.
    pub fn for_trial(&self, servers: &[Server], trial_seed: TrialSeed) -> Vec<Server> {
        let mut servers = servers.to_vec();
        if self.varies_with_seed() && trial_seed != TrialSeed::default() {
            servers
                .iter_mut()
                .for_each(|server| server.name += &format!(".{:08x}", trial_seed.0 >> 32));
        }
        servers
    }

    /// How many of `servers` can be given a key.
    pub fn takers(&self, servers: &[Server]) -> usize {
        match self.scheme.circle() {
            Some(circle) => {
                circle.points.counts(servers).iter().filter(|&&count| count > 0).count()
            }
            None => servers.len(),
        }
    }
}

/// The server at this place of a generated list. Kafka numbers its partitions from 0.
pub(super) fn generated(kind: SchemeKind, place: u64) -> Server {
    let name = match kind {
        SchemeKind::Kafka => place.to_string(),
        _ => format!("server-{}", place + 1),
    };
    Server { name, weight: 1.0 }
}

pub(super) fn fair_shares(servers: &[Server]) -> Vec<f64> {
    let total: f64 = servers.iter().map(|server| server.weight).sum();
    servers.iter().map(|server| server.weight / total).collect()
}

/// Takes the scheme from an nginx block, so that the wrong ring is never modelled in silence.
fn follow_upstream(case: &mut Case, file: &ServerFile) -> Result<()> {
    let Some(upstream) = file.upstream.as_ref().filter(|_| !case.is_given(&SCHEME)) else {
        return Ok(());
    };
    if !upstream.is_consistent {
        let name = text::excerpt(&upstream.name);
        let block = if name.is_empty() { "the file".into() } else { format!("the block `{name}`") };
        return Err(case
            .reject(LISTS, format!("{block} has no `hash … consistent`, so it names no ring"))
            .help(
                "say which `scheme` to model: --set scheme=nginx shows what that line would do",
            ));
    }
    case.resolve(&SCHEME, SchemeKind::Nginx);
    match case.drop_unused() {
        None => Ok(()),
        Some(error) => Err(error.help(
            "the block's `hash … consistent` selects nginx, whose ring is fixed; \
             --set scheme=ring models a generic ring of these servers",
        )),
    }
}

fn scheme(kind: SchemeKind, case: &Case) -> Scheme {
    let fixed = |points| Scheme::Ring(RingConfig { points, positions: None });
    let own = || {
        let vnodes = case.required(&VNODES);
        let points = match case.required(&POINTS) {
            PointsKind::Hashes => Points::Hashes { vnodes },
            PointsKind::Suffix => {
                let template = Template::parse(&case.required(&LABEL), &["server", "i"]);
                Points::Labels { template, vnodes }
            }
        };
        RingConfig { points, positions: case.get(&POSITIONS) }
    };
    match kind {
        SchemeKind::Ring => Scheme::Ring(own()),
        SchemeKind::Modulo | SchemeKind::Kafka => Scheme::Modulo,
        SchemeKind::Jump => Scheme::Jump,
        SchemeKind::Rendezvous => Scheme::Rendezvous,
        SchemeKind::Maglev => Scheme::Maglev { table_size: case.required(&TABLE_SIZE) },
        SchemeKind::MultiProbe => Scheme::multi_probe(case.required(&RING_PROBES) as u32),
        SchemeKind::Bounded => Scheme::Bounded { circle: own(), epsilon: case.required(&EPSILON) },
        SchemeKind::Nginx => fixed(Points::Nginx),
        SchemeKind::Ketama => fixed(Points::Ketama),
        SchemeKind::Twemproxy => fixed(Points::Twemproxy),
        SchemeKind::RedisCluster => Scheme::RedisCluster,
    }
}

fn hash(kind: SchemeKind, case: &Case) -> Result<Hash> {
    let named = |name| Hash::named(name).expect("one of the list");
    let tag = match case.get(&HASH_TAG).map(|tag| tag.as_bytes().try_into()) {
        None => None,
        Some(Ok(tag)) => Some(tag),
        Some(Err(_)) => {
            return Err(
                case.reject(&[&HASH_TAG], "`hash_tag` must be two characters, as in \"{}\"")
            );
        }
    };
    Ok(match kind {
        SchemeKind::Nginx => named("crc32"),
        SchemeKind::Ketama => profiles::KETAMA_HASH,
        SchemeKind::Twemproxy if case.get(&HASH).map(|hash| hash.name) == Some("md5") => {
            profiles::KETAMA_HASH.tagged(tag)
        }
        SchemeKind::Twemproxy => profiles::TWEMPROXY_HASH.tagged(tag),
        SchemeKind::RedisCluster => profiles::REDIS_HASH,
        SchemeKind::Kafka => profiles::KAFKA_HASH,
        _ => hash_params::chosen(case)?,
    })
}
