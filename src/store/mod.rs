//! A user's real Redis and MySQL, used as a cache before a database.

mod mysql;
mod redis;

use std::fmt::Display;
use std::time::{Duration, SystemTime};

pub(crate) use self::mysql::{Database, MAX_KEY_BYTES};
pub(crate) use self::redis::Cache;
use crate::error::Error;
use crate::mix::mix;

/// For any one answer. A run that loses a server waits this long for it, and again to tidy up.
const PATIENCE: Duration = Duration::from_secs(3);

/// Their URLs may hold passwords, so this has no `Debug`.
#[derive(Clone, Default)]
pub(crate) struct Servers {
    pub redis: Option<String>,
    pub mysql: Option<String>,
}

/// A name that nothing on a server has yet.
pub(crate) fn unique_name() -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    format!("hashlab_{:016x}", mix(now as u64) ^ mix(std::process::id().into()).rotate_left(1))
}

/// A server as errors name it.
struct Described {
    name: String,
    password: Option<String>,
}

impl Described {
    fn error(&self, doing: &str, cause: impl Display) -> Error {
        let mut cause = cause.to_string();
        if let Some(password) = self.password.as_deref().filter(|password| !password.is_empty()) {
            cause = cause.replace(password, "…");
        }
        if cause.contains("temporarily unavailable") || cause.contains("timed out") {
            cause = format!("no answer in {} s", PATIENCE.as_secs());
        }
        Error::system(format!("cannot {doing} {}: {cause}", self.name))
    }
}
