//! Servers, and lists of them as users write them.

use std::collections::HashSet;

use super::list;
use super::upstream::{self, Upstream};
use crate::error::{Error, Result};
use crate::keys::{Input, loads};
use crate::text;

const HEAVIEST: f64 = 1e9;
const LARGEST_FILE: u64 = 16 << 20;
const MOST_LINES: u64 = 500_000;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Server {
    pub name: String,
    pub weight: f64,
}

/// A list of servers that is being read. It refuses what no cluster could have.
#[derive(Default)]
pub(crate) struct Roster {
    pub servers: Vec<Server>,
    names: HashSet<String>,
}

impl Roster {
    pub const MOST_SERVERS: u64 = 100_000;

    pub fn add(&mut self, name: &str, weight: Option<&str>) -> Result<(), String> {
        if name.is_empty() {
            return Err("a server has an empty name".into());
        }
        let shown = text::excerpt(name);
        let weight = weight.map_or(Ok(1.0), |written| {
            let weight = loads::parse(written.as_bytes())
                .filter(|&weight| weight > 0.0 && weight <= HEAVIEST);
            weight.ok_or_else(|| {
                format!(
                    "the weight of `{shown}` must be a number above 0 and at most 1e9, not `{}`",
                    text::excerpt(written)
                )
            })
        })?;
        if !self.names.insert(name.to_owned()) {
            return Err(format!("the server `{shown}` is listed twice"));
        }
        if self.servers.len() as u64 == Self::MOST_SERVERS {
            return Err(format!("there are more than {} servers", text::count(Self::MOST_SERVERS)));
        }
        self.servers.push(Server { name: name.to_owned(), weight });
        Ok(())
    }

    pub fn add_line(&mut self, line: &str) -> Result<(), String> {
        list::entry(line)?.map_or(Ok(()), |(name, weight)| self.add(&name, weight.as_deref()))
    }
}

/// What a user's file of servers says.
pub(crate) struct ServerFile {
    pub servers: Vec<Server>,
    /// The block that they stand in, if the file is nginx's.
    pub upstream: Option<Upstream>,
    pub warnings: Vec<String>,
}

impl ServerFile {
    /// The same for any two files that list the same servers.
    pub fn digest(&self) -> u64 {
        let lines =
            self.servers.iter().map(|server| format!("{} {}\n", server.name, server.weight));
        xxhash_rust::xxh3::xxh3_64(lines.collect::<String>().as_bytes())
    }

    pub fn lines(input: &Input) -> Result<Vec<Vec<u8>>> {
        let (mut lines, mut bytes) = (Vec::new(), 0);
        input.for_each_line(|number, line| {
            bytes += line.len() as u64;
            if bytes > LARGEST_FILE || number > MOST_LINES {
                let (bytes, lines) = (text::bytes(LARGEST_FILE), text::count(MOST_LINES));
                let limit = format!("a file of servers may have {bytes} and {lines} lines");
                return Err(input.error_at(number, limit));
            }
            lines.push(line.to_vec());
            Ok(())
        })?;
        Ok(lines)
    }

    /// `lines` are those of `input`. `upstream` names a block, if it has several.
    pub fn parse(lines: &[Vec<u8>], upstream: Option<&str>, input: &Input) -> Result<Self> {
        let texts: Vec<_> = lines.iter().map(|line| String::from_utf8_lossy(line)).collect();
        let file = if texts.iter().any(|line| upstream::is_nginx(line)) {
            upstream::read(&texts.join("\n"), upstream, input)?
        } else if upstream.is_some() {
            return Err(Error::input(format!("{input} is a plain list, with no `upstream` block")));
        } else {
            list::read(lines, input)?
        };
        match file.servers.is_empty() {
            false => Ok(file),
            true if file.upstream.is_some() => {
                Err(Error::input(format!("the block in {input} has no server that takes keys")))
            }
            true => Err(Error::input(format!("{input} lists no servers"))
                .help("give one `name weight` a line")),
        }
    }
}
