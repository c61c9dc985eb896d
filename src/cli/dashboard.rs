//! `hashlab` with no command.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::args::RunArgs;
use super::{Exit, list, print, run};
use crate::engine::catalog;
use crate::error::{Error, Result};
use crate::tui::{self, Entry};

pub(super) fn open(args: &RunArgs) -> Result<Exit> {
    match (args.scenarios.is_empty(), io::stdout().is_terminal()) {
        (true, _) if args.wants_output() => {
            return Err(Error::input("there is no scenario to run")
                .help("name one, as in `hashlab run bloom`; `hashlab list` has them all"));
        }
        (true, false) => return list::print().map(|()| Exit::AsExpected),
        (false, has_terminal) if !has_terminal || args.wants_output() => {
            return run::scenarios(args);
        }
        _ => {}
    }
    if args.params.reads_stdin() && io::stdin().is_terminal() {
        return Err(Error::input("the dashboard needs the keyboard, so `-` must be a pipe")
            .help("pipe the keys in, or use `hashlab run`"));
    }
    let entries = match args.scenarios.is_empty() {
        true => everything(args)?,
        false => run::chosen(args)?.into_iter().map(Entry::of).collect(),
    };
    let mut summary = Vec::new();
    let outcome = tui::open(args.lab(), entries, args.predict, &mut summary);
    print(|out| summary.iter().try_for_each(|line| writeln!(out, "{line}")))?;
    outcome.map(|()| Exit::AsExpected)
}

/// `./scenarios`, then the built-ins that no file there is named after. A bad file spoils no other.
fn everything(args: &RunArgs) -> Result<Vec<Entry>> {
    let folder = Path::new("scenarios");
    let files = if folder.is_dir() { catalog::files_in(folder)? } else { Vec::new() };
    let (mut scenarios, mut broken) = (Vec::new(), Vec::new());
    for path in &files {
        match crate::Scenario::load(path) {
            Ok(scenario) => scenarios.push(scenario),
            Err(error) => broken.push(Entry::broken(catalog::stem(path), error)),
        }
    }
    let is_shadowed = |name: &str| files.iter().any(|path| catalog::stem(path) == name);
    scenarios.extend(catalog::built_ins()?.into_iter().filter(|own| !is_shadowed(&own.name)));
    args.params.overrides().apply(&mut scenarios)?;
    Ok(scenarios.into_iter().map(Entry::of).chain(broken).collect())
}
