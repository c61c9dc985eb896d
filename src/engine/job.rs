//! Work on a thread of its own, so that a front end stays free to draw and to cancel it.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::Monitor;
use crate::error::Result;

/// Dropping it cancels the work, and waits only for what that must remove from a server.
pub(crate) struct Job<T> {
    pub monitor: Arc<Monitor>,
    outcome: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(
        monitor: Monitor,
        work: impl FnOnce(&Monitor) -> Result<T> + Send + 'static,
    ) -> Self {
        let (monitor, (sender, outcome)) = (Arc::new(monitor), mpsc::channel());
        let shared = monitor.clone();
        std::thread::spawn(move || drop(sender.send(work(&shared))));
        Self { monitor, outcome }
    }

    /// The outcome, if it comes within `patience`. It comes once.
    pub fn wait(&self, patience: Duration) -> Option<Result<T>> {
        match self.outcome.recv_timeout(patience) {
            Ok(outcome) => Some(outcome),
            Err(RecvTimeoutError::Timeout) => None,
            // The work has panicked and said so. This thread must not go on as if it had not.
            Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(Box::new(())),
        }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.monitor.cancel();
        drop(self.monitor.control.cleanup_guard());
    }
}
