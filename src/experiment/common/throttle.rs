//! Limits how often live updates are made.

use std::time::{Duration, Instant};

/// Keeps live updates to twenty a second, and to a fiftieth of the run's time.
pub(crate) struct Throttle {
    next_due: Instant,
}

impl Throttle {
    const MIN_INTERVAL: Duration = Duration::from_millis(50);

    pub fn new() -> Self {
        Self { next_due: Instant::now() + Self::MIN_INTERVAL }
    }

    pub fn run_if_due(&mut self, update: impl FnOnce()) {
        let start = Instant::now();
        if start >= self.next_due {
            update();
            self.next_due = Instant::now() + Self::MIN_INTERVAL.max(start.elapsed() * 50);
        }
    }
}
