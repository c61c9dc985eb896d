//! Servers, and lists of them as users write them.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::keys::Input;
use crate::text;

const HEAVIEST: f64 = 1e9;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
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
        let shown = text::excerpt(name);
        let weight = weight.map_or(Ok(1.0), |written| {
            let weight = written.parse().ok().filter(|&weight| weight > 0.0 && weight <= HEAVIEST);
            weight.ok_or_else(|| {
                format!(
                    "the weight of `{shown}` must be a number above 0 and at most 1e9, not `{}`",
                    text::excerpt(written)
                )
            })
        })?;
        if name.is_empty() {
            return Err("a server has an empty name".into());
        }
        if !self.names.insert(name.to_owned()) {
            return Err(format!("the server `{shown}` is listed twice"));
        }
        if self.servers.len() as u64 == Self::MOST_SERVERS {
            return Err(format!("there are more than {} servers", text::count(Self::MOST_SERVERS)));
        }
        self.servers.push(Server { name: name.to_owned(), weight });
        Ok(())
    }

    /// Adds `name` or `name weight`. A spreadsheet's comma or semicolon may stand for the space.
    pub fn add_line(&mut self, line: &str) -> Result<(), String> {
        let words = line.split(|c: char| c.is_whitespace() || c == ',' || c == ';');
        let words = words.map(|word| word.trim_matches('"')).filter(|word| !word.is_empty());
        match words.take_while(|word| !word.starts_with('#')).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [_, heading] if self.servers.is_empty() && heading.eq_ignore_ascii_case("weight") => {
                Ok(())
            }
            [name] => self.add(name, None),
            [name, weight] => self.add(name, Some(weight)),
            _ => Err(format!("expected `name` or `name weight`, not `{}`", text::excerpt(line))),
        }
    }

    pub fn read(input: &Input) -> Result<Vec<Server>> {
        let mut roster = Self::default();
        input.for_each_line(|number, line| {
            let line = str::from_utf8(line)
                .map_err(|_| input.error_at(number, "the line is not UTF-8"))?;
            roster.add_line(line).map_err(|message| input.error_at(number, message))
        })?;
        if roster.servers.is_empty() {
            return Err(Error::input(format!("{input} lists no servers"))
                .help("give one `name weight` a line"));
        }
        Ok(roster.servers)
    }
}
