//! Pages that the code writes.

/// Fails if a file differs from `text`, unless `UPDATE_DOCS` is set, which rewrites it.
pub(crate) fn keep_current(file: &str, text: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(text.lines());
    assert!(is_current, "{file} is out of date: run `UPDATE_DOCS=1 cargo test current`");
}
