//! A folder of exports. A file in it is whole or absent, whatever stops the writing.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Format;
use crate::error::{Error, Result};
use crate::record::Record;

const FILES: [(&str, Format); 2] = [("csv", Format::Csv), ("json", Format::Json)];

pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Makes the folder and tries a write, so that no run is wasted on a bad destination.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Self(path.to_owned());
        std::fs::create_dir_all(path).and_then(|()| folder.scratch_file()).map_err(|cause| {
            Error::input(format!("cannot write to the folder {}: {cause}", path.display()))
        })?;
        Ok(folder)
    }

    fn path(&self, name: &str, extension: &str) -> PathBuf {
        self.0.join(format!("{name}.{extension}"))
    }

    /// `name`, or else `name-2` and so on: the first that no export has.
    pub fn unused_name(&self, name: &str) -> String {
        let is_taken =
            |name: &str| FILES.iter().any(|(extension, _)| self.path(name, extension).exists());
        let (mut unused, mut number) = (name.to_owned(), 1);
        while is_taken(&unused) {
            number += 1;
            unused = format!("{name}-{number}");
        }
        unused
    }

    /// Writes `name.csv` and `name.json`, and returns their paths.
    pub fn save(&self, name: &str, record: &Record) -> Result<Vec<PathBuf>> {
        let save = |(extension, format)| {
            let path = self.path(name, extension);
            match self.replace(&path, format, record) {
                Ok(()) => Ok(path),
                Err(cause) => {
                    Err(Error::system(format!("cannot write {}: {cause}", path.display())))
                }
            }
        };
        FILES.into_iter().map(save).collect()
    }

    fn replace(&self, path: &Path, format: Format, record: &Record) -> io::Result<()> {
        let file = self.scratch_file()?;
        let mut out = BufWriter::new(file.as_file());
        format.write(std::slice::from_ref(record), &mut out)?;
        out.flush()?;
        drop(out);
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    fn scratch_file(&self) -> io::Result<NamedTempFile> {
        // Created as any file is: a temporary file's own mode would hide it from other users.
        tempfile::Builder::new().make_in(&self.0, |path| std::fs::File::create_new(path))
    }
}
