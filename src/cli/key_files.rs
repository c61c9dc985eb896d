//! Lets `--keys logs/*.log` mean all the files that the shell puts in its place.

use std::ffi::OsString;
use std::path::Path;

use crate::engine::catalog;

/// Repeats `--keys` before each file that follows one. A scenario or a record may follow it too, and
/// stays what it is.
pub(super) fn with_flag_repeated(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let is_key_file = |path: &Path| path.is_file() && !catalog::is_scenario_or_record(path);
    let mut repeated: Vec<OsString> = Vec::new();
    for argument in arguments {
        if matches!(&repeated[..], [.., flag, _] if flag == "--keys")
            && is_key_file(argument.as_ref())
        {
            repeated.push("--keys".into());
        }
        repeated.push(argument);
    }
    repeated
}
