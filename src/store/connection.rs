//! What the Redis and MySQL clients share.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use crate::error::Error;
use crate::mix::mix;

/// A run that loses a server waits this long for an answer, and as long again to clean up.
pub(super) const TIMEOUT: Duration = Duration::from_secs(3);

/// Makes a name that nothing on a server has yet.
pub(crate) fn unique_name() -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    format!("hashlab_{:016x}", mix(now as u64) ^ mix(std::process::id().into()).rotate_left(1))
}

/// A server as errors name it. Its password is kept only to be left out of them.
pub(super) struct Endpoint {
    pub name: String,
    pub password: Option<String>,
}

/// Returns true if [`unique_name`] could have made this name.
pub(super) fn is_unique_name(name: &str) -> bool {
    name.strip_prefix("hashlab_").is_some_and(|digits| {
        digits.len() == 16 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

/// Refuses a URL that asks for TLS. To connect without it would send the password in the clear.
pub(super) fn no_tls(flag: &str, request: &str) -> Error {
    Error::input(format!(
        "{flag} asks for TLS with `{request}`, and hashlab connects only over plain TCP"
    ))
    .help("use the server's plain port, or a local tunnel such as stunnel or `ssh -L`")
}

impl Endpoint {
    pub fn error(&self, action: &str, cause: impl Display) -> Error {
        let mut cause = cause.to_string();
        if let Some(password) = self.password.as_deref().filter(|password| !password.is_empty()) {
            cause = cause.replace(password, "…");
        }
        if cause.contains("temporarily unavailable") || cause.contains("timed out") {
            cause = format!("no answer in {} s", TIMEOUT.as_secs());
        }
        Error::system(format!("cannot {action} {}: {cause}", self.name))
    }
}
