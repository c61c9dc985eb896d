//! The command line: one file for each verb.

mod args;
mod dashboard;
mod delivery;
mod keys;
mod list;
mod manual;
mod new;
mod plan;
mod progress;
#[cfg(test)]
mod reference;
mod run;
mod saved;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
enum Exit {
    AsExpected = 0,
    Failed = 1,
    BadInput = 2,
    Unfinished = 3,
    Interrupted = 130,
}

/// The whole program. It is public only so that the binary can call it.
pub fn main() -> ExitCode {
    let Cli { command, dashboard } = Cli::parse();
    let done = |()| Exit::AsExpected;
    let outcome = match command {
        None => dashboard::open(&dashboard),
        Some(Command::Run(args)) => run::scenarios(&args),
        Some(Command::List) => list::print().map(done),
        Some(Command::New { experiment }) => new::print(&experiment).map(done),
        Some(Command::Plan(args)) => plan::print(&args).map(done),
        Some(Command::Keys(params)) => keys::print_keys(&params).map(done),
        Some(Command::Hash { hash, params }) => keys::print_digests(&hash, &params).map(done),
        Some(Command::Route(params)) => keys::print_routes(&params).map(done),
        Some(Command::Report { records, format }) => saved::report(&records, format).map(done),
        Some(Command::Merge { records, output }) => saved::merge(&records, &output),
        Some(Command::Completions { shell }) => manual::print_completions(shell).map(done),
        Some(Command::Man) => manual::print_man_page().map(done),
        Some(Command::Schema) => new::print_schema().map(done),
    };
    let exit = outcome.unwrap_or_else(|error| {
        match error.kind() {
            ErrorKind::Cancelled => remark("interrupted"),
            _ => remark(&error),
        }
        match error.kind() {
            ErrorKind::Input => Exit::BadInput,
            ErrorKind::System => Exit::Unfinished,
            ErrorKind::Cancelled => Exit::Interrupted,
        }
    });
    ExitCode::from(exit as u8)
}

/// Writes to stderr. If that is closed, there is nobody left to tell.
fn remark(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

fn warn(warnings: &[String]) {
    warnings
        .iter()
        .for_each(|warning| remark(format!("warning: {}", crate::text::printable(warning))));
}

fn warn_about(scenario: &str, warnings: &[String]) {
    let name = crate::text::fit(scenario, 40);
    warn(&Vec::from_iter(warnings.iter().map(|warning| format!("{name}: {warning}"))));
}

/// Writes to stdout. A reader that has had enough, as `head` does, is no failure.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::system(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}
