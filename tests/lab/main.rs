//! The program as its users meet it. One test binary, because each would take as long to link.

mod bad_input;
mod commands;
#[cfg(unix)]
mod dashboard;
mod experiments;
mod filters;
mod harness;
mod key_files;
mod scenarios;
