//! `hashlab report` and `merge`, which start from records.

use std::path::{Path, PathBuf};

use super::args::OutputArgs;
use super::delivery::Delivery;
use super::{Exit, print};
use crate::engine::{self, catalog};
use crate::error::{Error, Result};
use crate::export::Format;
use crate::record::{Record, Shard};

pub(super) fn report(arguments: &[PathBuf], format: Format) -> Result<()> {
    let records =
        Vec::from_iter(load(arguments, "record", |_| true)?.into_iter().map(|file| file.1));
    print(|out| format.write(&records, out))
}

pub(super) fn merge(arguments: &[PathBuf], output: &OutputArgs) -> Result<Exit> {
    let is_shard = |path: &Path| Shard::ends(&catalog::stem(path));
    let records = engine::merge(load(arguments, "finished shard", is_shard)?)?;
    let runs = records.iter().map(|record| [&*record.scenario.name, &record.scenario.experiment]);
    let mut delivery = Delivery::open(output, &Vec::from_iter(runs), false)?;
    delivery.note_left_out(arguments)?;
    let outcome = records.into_iter().try_for_each(|record| delivery.take(record, 0));
    delivery.close(outcome)
}

/// Each record with the name of its file. Of a folder, it takes the files that are `wanted`.
fn load(
    arguments: &[PathBuf],
    what: &str,
    wanted: fn(&Path) -> bool,
) -> Result<Vec<(String, Record)>> {
    let mut records = Vec::new();
    for argument in arguments {
        let paths = match argument.is_dir() {
            true => catalog::files_in(argument, "json")?
                .into_iter()
                .filter(|path| wanted(path))
                .collect(),
            false => vec![argument.clone()],
        };
        if paths.is_empty() {
            return Err(Error::input(format!("the folder {} holds no {what}", argument.display())));
        }
        for path in paths {
            let named = |record| (path.display().to_string(), record);
            records.extend(Record::load_all(&path)?.into_iter().map(named));
        }
    }
    Ok(records)
}
