//! Servers, the limits on a list of them, and the lines of a file that lists them.

use std::collections::HashSet;

use crate::error::Result;
use crate::keys::{Input, loads};
use crate::text;

const MAX_WEIGHT: f64 = 1e9;
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_LINES: u64 = 500_000;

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
    pub const MAX_SERVERS: u64 = 100_000;

    pub fn add(&mut self, name: &str, weight: Option<&str>) -> Result<(), String> {
        if name.is_empty() {
            return Err("a server has an empty name".into());
        }
        let shown = text::excerpt(name);
        let weight = weight.map_or(Ok(1.0), |written| {
            let weight = loads::parse(written.as_bytes())
                .filter(|&weight| weight > 0.0 && weight <= MAX_WEIGHT);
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
        if self.servers.len() as u64 == Self::MAX_SERVERS {
            return Err(format!("there are more than {} servers", text::count(Self::MAX_SERVERS)));
        }
        self.servers.push(Server { name: name.to_owned(), weight });
        Ok(())
    }
}

/// Reads a server file whole, and refuses one that is past the limits.
pub(crate) fn read_lines(input: &Input) -> Result<Vec<Vec<u8>>> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    input.for_each_line(|number, line| {
        bytes += line.len() as u64;
        if bytes > MAX_FILE_BYTES || number > MAX_LINES {
            let (bytes, lines) = (text::bytes(MAX_FILE_BYTES), text::count(MAX_LINES));
            let limit = format!("a file of servers may have {bytes} and {lines} lines");
            return Err(input.error_at(number, limit));
        }
        lines.push(line.to_vec());
        Ok(())
    })?;
    Ok(lines)
}
