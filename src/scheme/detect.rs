//! Tells which kind of server file a user has given, and reads it.

use super::{SCHEMES, ServerFile, server_list};
use crate::error::{Error, Result};
use crate::keys::Input;

/// `lines` are those of `input`. `group` names one of several groups of servers in it.
pub(crate) fn read_server_file(
    lines: &[Vec<u8>],
    group: Option<&str>,
    input: &Input,
) -> Result<ServerFile> {
    let texts: Vec<_> = lines.iter().map(|line| String::from_utf8_lossy(line)).collect();
    let mut formats = SCHEMES.iter().filter_map(|scheme| scheme.config_format.as_ref());
    match formats.find(|format| texts.iter().any(|line| (format.recognises_line)(line))) {
        Some(format) => (format.read)(&texts.join("\n"), group, input),
        None if group.is_some() => {
            Err(Error::input(format!("{input} is a plain list, with no `upstream` block")))
        }
        None => server_list::read(lines, input),
    }
}
