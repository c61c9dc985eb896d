//! The program as its users meet it. One test binary, because each would take as long to link.

mod bad_input;
mod caches;
mod commands;
#[cfg(unix)]
mod dashboard;
mod experiments;
mod filters;
mod frequency;
mod harness;
mod hashes;
mod key_files;
#[cfg(unix)]
mod real_nginx;
#[cfg(unix)]
mod real_servers;
mod rings;
mod routes;
mod scenarios;
mod tables;
#[cfg(unix)]
mod terminal;
