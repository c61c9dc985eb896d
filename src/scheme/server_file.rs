//! What a user's file of servers says.

use crate::error::{Error, Result};
use crate::keys::Input;
use crate::servers::Server;

pub(crate) struct ServerFile {
    pub servers: Vec<Server>,
    pub scheme: ImpliedScheme,
    /// What the program hashes, as an expression of nginx's variables, if the file says.
    pub hashed_field: Option<String>,
    pub warnings: Vec<String>,
}

/// What the file says about the scheme. It counts only if the user names none.
pub(crate) enum ImpliedScheme {
    /// A plain list suits any scheme.
    Any,
    Named {
        name: &'static str,
        /// The help for a user who has set a parameter that this scheme does not have.
        unused_param_help: &'static str,
    },
    /// The file chooses a method that hashlab does not model, as the error explains.
    Unsupported(Error),
}

/// A program's own configuration file.
pub(crate) struct ConfigFormat {
    /// Completes "the file is", as in "an nginx configuration".
    pub description: &'static str,
    /// Lists the names of the groups of servers in a file's text.
    pub pools: fn(&str, &Input) -> Result<Vec<String>>,
    /// Returns true if a line can only come from such a file.
    pub recognises_line: fn(&str) -> bool,
    /// Reads the text of `input`. The second argument names one of several groups of servers.
    pub read: fn(&str, Option<&str>, &Input) -> Result<ServerFile>,
}

impl ServerFile {
    /// The digest is the same for any two files that list the same servers.
    pub fn digest(&self) -> u64 {
        let lines = self.servers.iter().map(|server| {
            let mark = if server.is_alias { " alias" } else { "" };
            format!("{} {}{mark}\n", server.name, server.weight)
        });
        xxhash_rust::xxh3::xxh3_64(lines.collect::<String>().as_bytes())
    }
}
