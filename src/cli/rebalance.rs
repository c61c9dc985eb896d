//! `hashlab plan rebalance`.

use std::io::Write;
use std::path::Path;

use super::console;
use super::exit::Exit;
use super::keys::only_case;
use super::params::ParamArgs;
use crate::error::{Error, Result};
use crate::experiment::{self, Control, Router};
use crate::export::Format;
use crate::scenario::Scenario;

pub(super) fn print(
    params: &ParamArgs,
    peak: f64,
    target: Option<&Path>,
    format: Format,
) -> Result<Exit> {
    let mut scenario = Scenario::blank(Router::schema());
    params.overrides().apply(std::slice::from_mut(&mut scenario))?;
    if let Some(target) = target.and_then(|target| target.canonicalize().ok())
        && scenario
            .files()?
            .iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        return Err(Error::input("--write names one of the inputs, which are never replaced")
            .help("give a new file, and compare the two with `hashlab diff`"));
    }
    let mut case = only_case(Scenario::blank(Router::schema()), params)?;
    let lab = params.lab();
    lab.limit_global_threads();
    let plan = experiment::rebalance(
        &mut case,
        &lab.context(&Control::default()),
        peak,
        target.is_some(),
    )?;
    console::warn(&plan.warnings);
    console::print_sheet(&plan.sheet, format)?;
    match (target, plan.rewritten) {
        (Some(target), Some(text)) => {
            save(target, &text?).map_err(|cause| {
                Error::system(format!("cannot write {}: {cause}", target.display()))
            })?;
            console::print_status(format!("wrote {}", target.display()));
        }
        (Some(target), None) => console::warn(&[format!(
            "the peak is out of reach, so {} was not written",
            target.display()
        )]),
        (None, _) => {}
    }
    Ok(if plan.reaches_peak { Exit::AsExpected } else { Exit::Failed })
}

/// A file that is there already stays whole until the new one is.
fn save(target: &Path, text: &str) -> std::io::Result<()> {
    let draft = target.with_added_extension(format!("{}.partial", std::process::id()));
    let written =
        std::fs::File::create_new(&draft).and_then(|mut file| file.write_all(text.as_bytes()));
    written
        .and_then(|()| std::fs::rename(&draft, target))
        .inspect_err(|_| _ = std::fs::remove_file(&draft))
}
