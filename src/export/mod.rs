//! Records as text: for people, for spreadsheets and for programs.

pub(crate) mod cells;
mod csv;
mod folder;
mod sheet;
mod table;

use std::io::{self, Write};

pub(crate) use folder::Folder;
pub(crate) use table::summary;

use crate::record::Record;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// For reading
    #[default]
    Table,
    /// One row for each result
    Csv,
    /// The whole record; an array, if there are several scenarios
    Json,
}

impl Format {
    /// What `--out` writes.
    pub const SAVED: [Self; 2] = [Self::Csv, Self::Json];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Table => "txt",
            Self::Csv => "csv",
            Self::Json => "json",
        }
    }

    pub fn write(self, records: &[Record], out: &mut dyn Write) -> io::Result<()> {
        match (self, records) {
            (Self::Table, _) => records.iter().try_for_each(|record| table::write(record, out)),
            (Self::Csv, _) => csv::write(records, out),
            (Self::Json, [record]) => write_json(record, out),
            (Self::Json, _) => write_json(records, out),
        }
    }
}

pub(crate) fn write_json(
    value: &(impl serde::Serialize + ?Sized),
    out: &mut dyn Write,
) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
