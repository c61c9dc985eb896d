//! What a running experiment shares with whoever watches it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Work is counted in rough nanoseconds, so that phases of unlike speed share one progress bar.
#[derive(Debug, Default)]
pub(crate) struct Control {
    cancelled: AtomicBool,
    is_paused: AtomicBool,
    done: AtomicU64,
    /// Held while operations are timed, and while a front end draws.
    floor: Mutex<()>,
    is_floor_wanted: AtomicBool,
    /// Held while there is something on a server that must be removed.
    untidy: Mutex<()>,
}

impl Control {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.is_paused.store(is_paused, Relaxed);
    }

    /// Waits out a pause, and fails once the run is cancelled.
    pub fn check(&self) -> Result<()> {
        while self.is_paused.load(Relaxed) && !self.cancelled.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(20));
        }
        if self.cancelled.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Counts finished work, and fails once the run is cancelled.
    pub fn advance(&self, work: u64) -> Result<()> {
        self.done.fetch_add(work, Relaxed);
        self.check()
    }

    /// Keeps front ends from drawing for as long as it is held. Hold it briefly.
    pub fn exclusive(&self) -> MutexGuard<'_, ()> {
        while self.is_floor_wanted.load(Relaxed) {
            std::thread::yield_now();
        }
        self.floor.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` while nothing is timed, unless a long operation is under way.
    pub fn between_timings<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        const PATIENCE: Duration = Duration::from_millis(2);
        self.is_floor_wanted.store(true, Relaxed);
        let floor = self.floor.try_lock().or_else(|_| {
            std::thread::sleep(PATIENCE);
            self.floor.try_lock()
        });
        self.is_floor_wanted.store(false, Relaxed);
        floor.ok().map(|_held| work())
    }

    /// Keeps the process from ending for as long as it is held.
    pub fn cleanup_guard(&self) -> MutexGuard<'_, ()> {
        self.untidy.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub fn set_done(&self, work: u64) {
        self.done.store(work, Relaxed);
    }
}

/// Keeps live updates to twenty a second, and to a fiftieth of the run's time.
pub(crate) struct Throttle {
    next: Instant,
}

impl Throttle {
    const SHORTEST_GAP: Duration = Duration::from_millis(50);

    pub fn new() -> Self {
        Self { next: Instant::now() + Self::SHORTEST_GAP }
    }

    pub fn run_if_due(&mut self, update: impl FnOnce()) {
        let start = Instant::now();
        if start >= self.next {
            update();
            self.next = Instant::now() + Self::SHORTEST_GAP.max(start.elapsed() * 50);
        }
    }
}
