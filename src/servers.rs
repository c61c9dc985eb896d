//! Servers, the limits on a list of them, and the lines of a file that lists them.

use std::collections::HashSet;

use crate::error::Result;
use crate::keys::{Input, loads};
use crate::text;

pub(crate) const MAX_SERVERS: u64 = 100_000;
const MAX_WEIGHT: f64 = 1e9;
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_LINES: u64 = 500_000;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Server {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "weight")]
    pub weight: f64,
}

impl Server {
    /// Checks a server as the user wrote it. The weight is 1 if none is written.
    pub fn parse(name: &str, weight: Option<&str>) -> Result<Self, String> {
        if name.is_empty() {
            return Err("a server has an empty name".into());
        }
        let written = weight.unwrap_or("1");
        match loads::parse(written.as_bytes()) {
            Some(weight) if weight > 0.0 && weight <= MAX_WEIGHT => {
                Ok(Self { name: name.to_owned(), weight })
            }
            _ => Err(format!(
                "the weight of `{}` must be a number above 0 and at most 1e9, not `{}`",
                text::excerpt(name),
                text::excerpt(written)
            )),
        }
    }

    /// Says what the server weighs, for an error about its weight.
    pub fn describe_weight(&self) -> String {
        format!("`{}` has weight {}", text::excerpt(&self.name), self.weight)
    }
}

/// The share of the keys to which each server's weight entitles it.
pub(crate) fn fair_shares(servers: &[Server]) -> Vec<f64> {
    let total: f64 = servers.iter().map(|server| server.weight).sum();
    servers.iter().map(|server| server.weight / total).collect()
}

/// A list of servers that is being read. It refuses what no cluster could have.
#[derive(Default)]
pub(crate) struct ServerList {
    pub servers: Vec<Server>,
    names: HashSet<String>,
}

impl ServerList {
    pub fn add(&mut self, name: &str, weight: Option<&str>) -> Result<(), String> {
        let server = Server::parse(name, weight)?;
        if !self.names.insert(name.to_owned()) {
            return Err(format!("the server `{}` is listed twice", text::excerpt(name)));
        }
        if self.servers.len() as u64 == MAX_SERVERS {
            return Err(format!("there are more than {} servers", text::count(MAX_SERVERS)));
        }
        self.servers.push(server);
        Ok(())
    }
}

/// Reads a server file whole, and refuses one that is past the limits.
pub(crate) fn read_lines(input: &Input) -> Result<Vec<Vec<u8>>> {
    let mut lines = Vec::new();
    let mut bytes = 0;
    input.for_each_line(|number, line| {
        bytes += line.len() as u64;
        if bytes > MAX_FILE_BYTES || number > MAX_LINES {
            let limit = format!(
                "a file of servers may have {} and {} lines",
                text::bytes(MAX_FILE_BYTES),
                text::count(MAX_LINES)
            );
            return Err(input.error_at(number, limit));
        }
        lines.push(line.to_vec());
        Ok(())
    })?;
    Ok(lines)
}
