//! A folder of exports. A file in it is whole or absent, whatever stops the writing.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::Format;
use crate::error::{Error, Result};
use crate::record::Record;

/// A file is written under a name that starts with this, and then renamed.
const DRAFT_PREFIX: &str = ".hashlab-draft-";

pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Makes the folder and tries a write, so that no run is wasted on a bad destination.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Self(path.to_owned());
        std::fs::create_dir_all(path).and_then(|()| folder.scratch_file()).map_err(|cause| {
            Error::input(format!("cannot write to the folder {}: {cause}", path.display()))
        })?;
        folder.remove_abandoned_drafts();
        Ok(folder)
    }

    /// Removes what a killed run was writing. A run that is alive holds a lock on its drafts.
    fn remove_abandoned_drafts(&self) {
        const TIME_TO_LOCK: Duration = Duration::from_mins(1);
        let is_abandoned = |path: &Path| -> io::Result<bool> {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            // An empty draft may be so new that its owner has yet to lock it.
            let was_locked = metadata.len() > 0
                || metadata.modified()?.elapsed().is_ok_and(|age| age > TIME_TO_LOCK);
            Ok(was_locked && file.try_lock().is_ok())
        };
        for entry in self.0.read_dir().into_iter().flatten().flatten() {
            let is_draft = entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX);
            if is_draft && is_abandoned(&entry.path()).unwrap_or(false) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }

    fn path(&self, name: &str, format: Format) -> PathBuf {
        self.0.join(format!("{name}.{}", format.extension()))
    }

    /// Fails if something that cannot be replaced has the name of one of a run's files.
    pub fn require_replaceable(&self, name: &str) -> Result<()> {
        for path in Format::SAVED.map(|format| self.path(name, format)) {
            let cause = match path.metadata() {
                Ok(found) if found.is_dir() => "it is a folder".into(),
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => cause.to_string(),
                _ => continue,
            };
            return Err(Error::input(format!("cannot write {}: {cause}", path.display())));
        }
        Ok(())
    }

    /// Fails if one of a run's files would replace `input`.
    pub fn require_input_kept(&self, name: &str, input: &Path) -> Result<()> {
        let Ok(real) = input.canonicalize() else { return Ok(()) };
        let is_input = |&format: &Format| {
            self.path(name, format).canonicalize().is_ok_and(|path| path == real)
        };
        if Format::SAVED.iter().any(is_input) {
            Err(Error::input(format!(
                "the results would replace {}, which the run reads",
                input.display()
            ))
            .help("give another --out, or --name"))
        } else {
            Ok(())
        }
    }

    /// Removes files that a newer run has outdated. A failure is ignored, since such a file does no harm.
    pub fn remove(&self, name: &str, formats: &[Format]) {
        for &format in formats {
            let _ = std::fs::remove_file(self.path(name, format));
        }
    }

    /// Returns `name`, or else `name-2` and so on: the first that no export in these formats has.
    pub fn unused_name(&self, name: &str, formats: &[Format]) -> String {
        let is_taken = |name: &str| formats.iter().any(|&format| self.path(name, format).exists());
        let mut unused = name.to_owned();
        let mut number = 1;
        while is_taken(&unused) {
            number += 1;
            unused = format!("{name}-{number}");
        }
        unused
    }

    /// Writes a file in each format, and returns their paths. None is replaced until all are written.
    pub fn save(&self, name: &str, record: &Record, formats: &[Format]) -> Result<Vec<PathBuf>> {
        let draft = |&format: &Format| {
            let path = self.path(name, format);
            // A record that was read from a file may have any name.
            if name.contains(std::path::is_separator) {
                return Err(Error::input(format!("`{name}` cannot name a file")));
            }
            self.draft(&path, |out| format.write(std::slice::from_ref(record), out))
                .map(|file| (file, path))
        };
        let drafts = formats.iter().map(draft).collect::<Result<Vec<_>>>()?;
        drafts.into_iter().map(|(file, path)| persist(file, &path).map(|()| path)).collect()
    }

    pub fn replace(
        &self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        persist(self.draft(path, write)?, path)
    }

    fn draft(
        &self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<NamedTempFile> {
        let written = self.scratch_file().and_then(|file| {
            let mut out = BufWriter::new(file.as_file());
            write(&mut out).and_then(|()| out.flush())?;
            drop(out);
            file.as_file().sync_all().map(|()| file)
        });
        written.map_err(|cause| unwritable(path, cause))
    }

    fn scratch_file(&self) -> io::Result<NamedTempFile> {
        // The file gets the usual permissions, because a temporary file's own mode would hide it from other users.
        let draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .make_in(&self.0, |path| File::create_new(path))?;
        // On a file system that has no locks, no other run can take one either.
        let _ = draft.as_file().try_lock();
        Ok(draft)
    }
}

fn persist(file: NamedTempFile, path: &Path) -> Result<()> {
    file.persist(path).map(drop).map_err(|cause| unwritable(path, cause.error))
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::system(format!("cannot write {}: {cause}", path.display()))
}
