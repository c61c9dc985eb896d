//! Runs scenarios: cases, threads, the memory budget, progress and cancellation.

pub(crate) mod advice;
mod assemble;
mod baseline;
mod budget;
#[cfg(test)]
mod calibration;
pub(crate) mod catalog;
mod expectations;
mod figures;
mod job;
mod machine;
mod merge;
mod monitor;
mod overrides;
mod plan;
#[cfg(test)]
mod properties;
mod regression;
mod shard;

use std::num::NonZeroUsize;
use std::sync::Arc;

pub(crate) use baseline::{Baseline, Tolerance};
pub(crate) use job::Job;
pub(crate) use machine::resident_memory;
pub(crate) use merge::merge;
pub use monitor::Monitor;
pub(crate) use overrides::Overrides;
pub(crate) use plan::Plan;

use crate::error::Error;
use crate::experiment::common::key_params::{KeyFiles, ServerFiles};
use crate::experiment::{Context, Control};
use crate::record::Record;
use crate::scenario::Scenario;
use crate::store::Servers;

/// Runs scenarios, within a number of threads and a memory budget. Neither changes a result.
#[derive(Clone)]
pub struct Lab {
    threads: NonZeroUsize,
    memory: u64,
    key_files: Arc<KeyFiles>,
    server_files: Arc<ServerFiles>,
    servers: Servers,
}

impl Default for Lab {
    /// A lab with every core, and 70% of the memory that is available now.
    fn default() -> Self {
        Self {
            threads: machine::cores(),
            memory: machine::available_memory() / 10 * 7,
            key_files: Arc::default(),
            server_files: Arc::default(),
            servers: Servers::default(),
        }
    }
}

impl Lab {
    /// Uses this many threads.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Refuses any run that needs more than this many bytes.
    #[must_use]
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Measures every case. Another thread can follow or cancel the run through `monitor`.
    ///
    /// # Errors
    ///
    /// If the scenario or its files are bad, the run does not fit the budget, or it is cancelled.
    /// A failed verdict is no error: see [`Record::passed`].
    pub fn run(&self, scenario: &Scenario, monitor: &Monitor) -> Result<Record, Error> {
        Plan::new(self, scenario, monitor)?.run(monitor)
    }

    /// Gives theory only, at once and at any size.
    ///
    /// # Errors
    ///
    /// If the scenario or its files are bad.
    pub fn predict(&self, scenario: &Scenario) -> Result<Record, Error> {
        Ok(Plan::new(self, scenario, &Monitor::default())?.predict())
    }

    pub(crate) fn servers(self, servers: Servers) -> Self {
        Self { servers, ..self }
    }

    pub(crate) fn context<'a>(&'a self, control: &'a Control) -> Context<'a> {
        Context {
            files: &self.key_files,
            server_files: &self.server_files,
            budget: self.memory,
            threads: self.threads.get() as u64,
            servers: &self.servers,
            control,
        }
    }
}
