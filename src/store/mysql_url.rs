//! Reads the URL of a MySQL or MariaDB. No error quotes a value, since that may be a password.

use mysql::{Opts, UrlError};
use url::Url;

use super::connection::no_tls;
use crate::error::{Error, Result};
use crate::text;

fn invalid(problem: &str) -> Error {
    Error::input(format!("--mysql {problem}"))
        .help("write mysql://USER[:PASSWORD]@HOST[:PORT]/DATABASE")
}

/// Recognises the options with which the usual drivers set up TLS.
fn is_tls_option(name: &str) -> bool {
    ["ssl", "tls", "cert", "cipher", "priv_key", "danger"]
        .iter()
        .any(|word| name.to_lowercase().contains(word))
}

fn is_switched_off(value: &str) -> bool {
    ["disabled", "disable", "false", "0"].contains(&value.to_lowercase().as_str())
}

pub(super) fn parse(text: &str) -> Result<Opts> {
    let mut url =
        Url::parse(text).map_err(|cause| invalid(&format!("is no valid URL: {cause}")))?;
    if !matches!(url.scheme(), "mysql" | "mariadb") {
        let scheme = text::excerpt(url.scheme());
        return Err(invalid(&format!(
            "starts with `{scheme}:`, and must start with `mysql://` or `mariadb://`"
        )));
    }
    url.set_scheme("mysql").map_err(|()| invalid("is no valid URL"))?;

    let (tls, others): (Vec<_>, Vec<_>) =
        url.query_pairs().into_owned().partition(|(name, _)| is_tls_option(name));
    if let Some((name, _)) = tls.iter().find(|(_, value)| !is_switched_off(value)) {
        return Err(no_tls("--mysql", &text::excerpt(name)));
    }
    url.query_pairs_mut().clear().extend_pairs(others);

    let options = Opts::from_url(url.as_str()).map_err(|cause| match cause {
        UrlError::UnknownParameter(name) => {
            invalid(&format!("has the unknown option `{}`", text::excerpt(&name)))
        }
        UrlError::InvalidValue(name, _) => {
            invalid(&format!("has a bad value for `{}`", text::excerpt(&name)))
        }
        _ => invalid("is no valid URL"),
    })?;
    if options.get_db_name().is_none() {
        return Err(invalid("must end with a database"));
    }
    Ok(options)
}
