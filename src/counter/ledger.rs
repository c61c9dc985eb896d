//! The memory in use, as its users declare it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub(crate) struct Ledger {
    held: AtomicU64,
    peak: AtomicU64,
}

/// Bytes that count as held until this is dropped.
pub(crate) struct Lease<'a> {
    ledger: &'a Ledger,
    bytes: u64,
}

impl Ledger {
    pub fn lease(&self, bytes: usize) -> Lease<'_> {
        let mut lease = Lease { ledger: self, bytes: 0 };
        lease.raise_to(bytes);
        lease
    }

    pub fn held(&self) -> u64 {
        self.held.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }
}

impl Lease<'_> {
    pub fn raise_to(&mut self, bytes: usize) {
        let more = (bytes as u64).saturating_sub(self.bytes);
        self.bytes += more;
        self.ledger.peak.fetch_max(self.ledger.held.fetch_add(more, Relaxed) + more, Relaxed);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.ledger.held.fetch_sub(self.bytes, Relaxed);
    }
}
