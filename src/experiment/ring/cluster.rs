//! The servers and their scheme, as a case describes them.

use super::naming::{self, generated_server};
use super::params::{
    self, HASH, REPLICAS, SCHEME, SERVER, SERVER_SOURCES, SERVERS, SERVERS_FILE, UPSTREAM,
    WEIGHT_FACTOR,
};
use crate::error::Result;
use crate::experiment::common::{Context, hash_params, key_source};
use crate::hash::Hash;
use crate::keys::TrialSeed;
use crate::scenario::{Case, Choice, ParamSpec};
use crate::scheme::{
    self, CheckParams, ImpliedScheme, KeyHash, Naming, SCHEMES, Scheme, SchemeSpec, ServerFile,
    Weights,
};
use crate::servers::Server;
use crate::text;

pub(super) struct Cluster {
    pub spec: &'static SchemeSpec,
    pub scheme: Box<dyn Scheme>,
    pub hash: Hash,
    pub servers: Vec<Server>,
    /// The number of servers that hold each key.
    pub copies: usize,
    pub warnings: Vec<String>,
    pub has_generated_names: bool,
    /// The servers' weights have been multiplied by this.
    pub weight_factor: u64,
}

impl Cluster {
    pub fn new(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        let (listed, mut warnings) = match read_servers_file(case, context)? {
            Some(file) => (Some(file.servers), file.warnings),
            None => (case.get(&SERVER), Vec::new()),
        };
        let spec = case.required(&SCHEME);
        let listed = listed.map(|servers| naming::interpret_all(spec, servers, &mut warnings));
        let listed = listed.transpose().map_err(|problem| case.reject(SERVER_SOURCES, problem))?;
        let hash = match spec.key_hash {
            KeyHash::Any => hash_params::chosen(case)?,
            KeyHash::Fixed { choose, .. } => hash_params::require_unchanged(
                case,
                choose(case, case.get(&HASH).map(|hash| hash.name))?,
            )?,
        };
        let generate = || (0..case.required(&SERVERS)).map(|index| generated_server(spec, index));
        let mut cluster = Self {
            spec,
            scheme: (spec.configure)(case),
            hash,
            has_generated_names: listed.is_none(),
            servers: listed.unwrap_or_else(|| generate().collect()),
            copies: case.required(&REPLICAS) as usize,
            warnings,
            weight_factor: case.get(&WEIGHT_FACTOR).unwrap_or(1),
        };
        for server in &mut cluster.servers {
            server.weight *= cluster.weight_factor as f64;
        }
        cluster.check(&cluster.servers, case, SERVER_SOURCES)?;
        if spec.weights == Weights::Equal {
            for server in &mut cluster.servers {
                server.weight = 1.0;
            }
        }
        Ok(cluster)
    }

    pub fn size(&self) -> usize {
        self.servers.len()
    }

    pub fn takes_any_hash(&self) -> bool {
        matches!(self.spec.key_hash, KeyHash::Any)
    }

    /// Returns true if each seed gives the servers other names, and so another placement.
    pub fn varies_with_seed(&self) -> bool {
        self.has_generated_names && self.spec.naming == Naming::Hashed
    }

    /// Gives `servers` the names that they have in one trial.
    pub fn named_for_trial(&self, servers: &[Server], seed: TrialSeed) -> Vec<Server> {
        let mut servers = servers.to_vec();
        if self.varies_with_seed() && seed != TrialSeed::default() {
            for server in &mut servers {
                server.name = format!("{}.{:08x}", server.name, seed.0 >> 32);
            }
        }
        servers
    }

    /// Counts the servers that can be given a key. On a ring, a server may have no points.
    pub fn usable_servers(&self, servers: &[Server]) -> usize {
        match self.scheme.ring_layout() {
            Some(layout) => layout.point_counts(servers).iter().filter(|&&count| count > 0).count(),
            None => servers.len(),
        }
    }

    /// Fails if the scheme cannot have these servers. `sources` are the parameters that list them.
    pub fn check(&self, servers: &[Server], case: &Case, sources: &[&ParamSpec]) -> Result<()> {
        let name = self.spec.name;
        if self.hash.is_given() && self.spec.naming == Naming::Hashed {
            let suitable = schemes_where(|spec| {
                spec.naming != Naming::Hashed && matches!(spec.key_hash, KeyHash::Any)
            });
            let message = format!("{name} hashes the servers' names, which `hash = given` cannot");
            return Err(case.reject(&[&HASH], message).help(format!("use {suitable}")));
        }
        self.check_weights(servers, case, sources)?;
        self.scheme.check(&CheckParams { servers, hash: self.hash, case, sources })?;

        let copies = self.copies;
        if copies > 1 && !self.spec.has_replicas {
            let suitable = schemes_where(|spec| spec.has_replicas);
            let message = format!("`replicas` is {copies}, but {name} gives a key one server");
            return Err(case.reject(&[&REPLICAS], message).help(format!("use {suitable}")));
        }
        let usable = self.usable_servers(servers);
        if copies > usable {
            let usable = text::counted(usable as u64, "server");
            let message = format!("`replicas` is {copies}, but only {usable} can take a key");
            return Err(case.reject(&[&REPLICAS], message).help("each copy needs its own server"));
        }
        Ok(())
    }

    fn check_weights(&self, servers: &[Server], case: &Case, sources: &[&ParamSpec]) -> Result<()> {
        let (offender, rule, help) = match self.spec.weights {
            Weights::Any => return Ok(()),
            Weights::Equal => (
                servers.iter().find(|server| server.weight != servers[0].weight),
                "has no weights",
                format!(
                    "use equal weights, or a `scheme` that has them, such as {}",
                    schemes_where(|spec| spec.weights == Weights::Any)
                ),
            ),
            Weights::WholeNumbers | Weights::WholeNumbersOrInName => (
                servers.iter().find(|server| server.weight.fract() != 0.0),
                "takes only whole weights",
                "multiply all weights until they are whole".into(),
            ),
        };
        let Some(server) = offender else { return Ok(()) };
        let message = format!("{} {rule}, but {}", self.spec.name, server.describe_weight());
        Err(case.reject(sources, message).help(help))
    }
}

/// Names the first two schemes that have some property, as a suggestion.
fn schemes_where(is_suitable: fn(&SchemeSpec) -> bool) -> String {
    let suitable = SCHEMES.iter().filter(|spec| is_suitable(spec));
    text::alternatives(&suitable.take(2).map(|spec| spec.name).collect::<Vec<_>>())
}

fn read_servers_file(case: &mut Case, context: &Context<'_>) -> Result<Option<ServerFile>> {
    let Some(input) = case.get(&SERVERS_FILE) else { return Ok(None) };
    let file = context
        .server_lines(&input)
        .and_then(|lines| scheme::read_server_file(&lines, case.get(&UPSTREAM).as_deref(), &input))
        .map_err(|error| case.blame(SERVER_SOURCES, error))?;
    if !case.is_given(&SCHEME) {
        adopt_scheme(case, &file.scheme)?;
    }
    if let Some(expression) = &file.hashed_field {
        key_source::adopt_log_field(case, expression)?;
    }
    case.record_file_digest(&SERVERS_FILE, Some(file.digest()));
    Ok(Some(file))
}

/// Takes the scheme from a configuration file, so that the wrong one is never modelled in silence.
fn adopt_scheme(case: &mut Case, implied: &ImpliedScheme) -> Result<()> {
    match implied {
        ImpliedScheme::Any => Ok(()),
        ImpliedScheme::Unsupported(error) => Err(case.blame(SERVER_SOURCES, error.clone())),
        ImpliedScheme::Named { name, unused_param_help } => {
            let spec = Choice::from_name(name).expect("a reader names a scheme of the list");
            case.resolve(&SCHEME, spec);
            case.remove_unused(&params::all()).map_err(|error| error.help(unused_param_help))
        }
    }
}
