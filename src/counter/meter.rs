//! Adds up the memory that buffers and tables declare, and remembers the peak.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub(crate) struct MemoryMeter {
    in_use: AtomicU64,
    peak: AtomicU64,
}

/// Bytes that count as in use until this is dropped.
pub(crate) struct Reservation<'a> {
    meter: &'a MemoryMeter,
    bytes: u64,
}

impl MemoryMeter {
    pub fn reserve(&self, bytes: usize) -> Reservation<'_> {
        let mut reservation = Reservation { meter: self, bytes: 0 };
        reservation.raise_to(bytes);
        reservation
    }

    pub fn in_use(&self) -> u64 {
        self.in_use.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }
}

impl Reservation<'_> {
    pub fn raise_to(&mut self, bytes: usize) {
        let more = (bytes as u64).saturating_sub(self.bytes);
        self.bytes += more;
        self.meter.peak.fetch_max(self.meter.in_use.fetch_add(more, Relaxed) + more, Relaxed);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.meter.in_use.fetch_sub(self.bytes, Relaxed);
    }
}
