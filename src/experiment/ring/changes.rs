//! The changes of servers to try.

use std::collections::HashSet;

use super::cluster::{Cluster, generated};
use super::params::{ADD, ADD_SERVER, REMOVE, REMOVE_SERVER};
use crate::error::{Error, Result};
use crate::scenario::{Case, Value};
use crate::scheme::{Roster, Server};
use crate::text;

/// `each` builds a placement for every server.
const MAX_SERVERS_FOR_EACH: usize = 2_000;

pub(super) enum Change {
    /// These join at the list's end.
    Join(Vec<Server>),
    /// Those at these places leave. The places are in order.
    Leave(Vec<usize>),
}

impl Change {
    pub fn applied(&self, servers: &[Server]) -> Vec<Server> {
        match self {
            Self::Join(newcomers) => [servers, newcomers].concat(),
            Self::Leave(_) => {
                let places = self.places(servers.len()).into_iter();
                places.map(|place| servers[place as usize].clone()).collect()
            }
        }
    }

    /// For each server after it, its place among the `before` servers and then the newcomers.
    pub fn places(&self, before: usize) -> Vec<u32> {
        match self {
            Self::Join(newcomers) => (0..(before + newcomers.len()) as u32).collect(),
            Self::Leave(leavers) => (0..before as u32)
                .filter(|&place| leavers.binary_search(&(place as usize)).is_err())
                .collect(),
        }
    }

    /// The places of the servers that come or go.
    pub fn changed(&self, before: usize) -> Vec<usize> {
        match self {
            Self::Join(newcomers) => (before..before + newcomers.len()).collect(),
            Self::Leave(leavers) => leavers.clone(),
        }
    }
}

pub(super) struct Changes {
    pub join: Option<Change>,
    /// None, one, or with `each` one for every server.
    pub leaves: Vec<Change>,
}

impl Changes {
    pub fn of(cluster: &mut Cluster, case: &mut Case) -> Result<Self> {
        let newcomers = newcomers(cluster, case)?;
        let join = (!newcomers.is_empty()).then_some(Change::Join(newcomers));
        if let Some(join) = &join {
            cluster.check(&join.applied(&cluster.servers), case, &[&ADD_SERVER, &ADD])?;
        }
        let mut leaves = leaves(cluster, case)?;
        let left =
            leaves.iter().map(|leave| cluster.takers(&leave.applied(&cluster.servers))).min();
        if let Some(left) = left.filter(|&left| left < cluster.copies) {
            let all = text::counted(cluster.size() as u64, "server");
            let outcome = match left {
                0 => format!("leave none of the {all} to take a key"),
                _ => format!("leave {left} of the {all} for {} replicas", cluster.copies),
            };
            if case.is_given(&REMOVE) || case.has(&REMOVE_SERVER) {
                let asked = case.value(&REMOVE).or(case.value(&REMOVE_SERVER));
                let asked = text::excerpt(&asked.map(Value::to_string).unwrap_or_default());
                let message = format!("removing `{asked}` would {outcome}");
                return Err(case.reject(&[&REMOVE_SERVER, &REMOVE], message).help("remove fewer"));
            }
            cluster.warnings.push(format!("no server is removed, since that would {outcome}"));
            case.resolve(&REMOVE, 0);
            leaves.clear();
        }
        Ok(Self { join, leaves })
    }

    pub fn all(&self) -> impl Iterator<Item = &Change> {
        self.join.iter().chain(&self.leaves)
    }

    /// Whether every server is removed in turn, to find the worst one to lose.
    pub fn tries_each(&self) -> bool {
        self.leaves.len() > 1
    }
}

fn newcomers(cluster: &Cluster, case: &Case) -> Result<Vec<Server>> {
    let taken: HashSet<&str> = cluster.servers.iter().map(|server| server.name.as_str()).collect();
    let Some(ref line) = case.get(&ADD_SERVER) else {
        let all = (cluster.size() as u64..).map(|place| generated(cluster.kind, place));
        let fresh = all.filter(|server| !taken.contains(server.name.as_str()));
        return Ok(fresh.take(case.required(&ADD) as usize).collect());
    };
    let mut roster = Roster::default();
    let problem = match (roster.add_line(line), &roster.servers[..]) {
        (Err(problem), _) => problem,
        (_, []) => format!("`{}` names no server", text::excerpt(line)),
        (_, [server, ..]) if taken.contains(server.name.as_str()) => {
            format!("the server `{}` is there already", text::excerpt(&server.name))
        }
        _ => return Ok(roster.servers),
    };
    Err(case.reject(&[&ADD_SERVER], problem))
}

fn leaves(cluster: &Cluster, case: &Case) -> Result<Vec<Change>> {
    let size = cluster.size();
    let typed = case.get(&REMOVE_SERVER);
    let Some(typed) = typed.as_deref() else {
        let first = size.saturating_sub(case.required(&REMOVE) as usize);
        return Ok(Vec::from_iter((first < size).then(|| Change::Leave((first..size).collect()))));
    };
    let names: indexmap::IndexSet<&str> =
        cluster.servers.iter().map(|server| server.name.as_str()).collect();
    if let Some(place) = names.get_index_of(typed) {
        return Ok(vec![Change::Leave(vec![place])]);
    }
    if text::fold(typed) == "each" {
        if size > MAX_SERVERS_FOR_EACH {
            let most = text::counted(MAX_SERVERS_FOR_EACH as u64, "server");
            let error = case.reject(&[&REMOVE_SERVER], format!("`each` takes at most {most}"));
            return Err(error.help("name the servers to remove"));
        }
        return Ok((0..size).map(|place| Change::Leave(vec![place])).collect());
    }
    let place = |name: &str| {
        names.get_index_of(name.trim()).ok_or_else(|| {
            let unknown = Error::unknown("server", name.trim(), &Vec::from_iter(&names));
            case.blame(&[&REMOVE_SERVER], unknown)
        })
    };
    let places = typed.trim_end_matches([',', ' ']).split(',').map(place);
    let places = places.collect::<Result<std::collections::BTreeSet<_>>>()?;
    Ok(vec![Change::Leave(places.into_iter().collect())])
}
