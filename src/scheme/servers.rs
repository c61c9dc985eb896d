//! Lists of servers as users write them.

use super::list;
use super::upstream::{self, Upstream};
use crate::error::{Error, Result};
use crate::keys::Input;
use crate::servers::{Roster, Server};

impl Roster {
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
