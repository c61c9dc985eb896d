//! Ctrl-C and the other signals that ask a program to stop.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, Result};

static RECEIVED: AtomicBool = AtomicBool::new(false);

/// From now on a signal is noted, for a front end that has something to tidy before it stops.
pub(crate) fn catch() -> Result<()> {
    ctrlc::set_handler(|| RECEIVED.store(true, Relaxed))
        .map_err(|cause| Error::system(format!("cannot catch signals: {cause}")))
}

/// Fails once a signal has come.
pub(crate) fn check() -> Result<()> {
    if RECEIVED.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
}
