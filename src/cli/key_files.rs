//! Lets `--keys logs/*.log` mean all the files that the shell puts in its place.

use std::ffi::OsString;
use std::path::Path;

use crate::engine::catalog;
use crate::scenario::Scenario;

/// Repeats `--keys` before each file that follows one. A scenario or a record may follow it too, and
/// stays what it is.
pub(super) fn with_flag_repeated(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let is_key_file = |path: &Path| {
        path.is_file()
            && !catalog::has_extension(path, "toml")
            && Scenario::load(path).is_err()
            && !is_record(path)
    };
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

fn is_record(path: &Path) -> bool {
    let has_version = |head: &[u8]| memchr::memmem::find(head, b"\"format_version\"").is_some();
    crate::keys::Input::new(path).head().is_ok_and(|head| has_version(&head))
}
