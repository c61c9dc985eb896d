//! Ctrl-C and the other signals that ask a program to stop.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::{Error, Result};

#[cfg(unix)]
const SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: [c_int; 2] = [SIGINT, SIGTERM];

static RECEIVED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on a signal is noted, for a front end that has something to tidy before it stops.
///
/// A signal that the parent has set to be ignored, as `nohup` does, stays ignored.
pub(crate) fn catch() -> Result<()> {
    for signal in SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)) {
        signal_hook::flag::register(signal, RECEIVED.clone())
            .map_err(|cause| Error::system(format!("cannot catch signals: {cause}")))?;
    }
    Ok(())
}

#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}

/// Fails once a signal has come.
pub(crate) fn check() -> Result<()> {
    if RECEIVED.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
}
