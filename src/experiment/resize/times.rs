//! The times of a run of operations, with the machine's noise taken out.
//!
//! Noise strikes a different operation in each repeat, while a resize always strikes the same one.
//! So each operation keeps its shortest time.

use hdrhistogram::Histogram;
use quanta::Clock;

use super::sample::Timings;
use crate::error::{Error, Result};
use crate::memory::Zeroed;

pub(super) struct Times {
    shortest_ns: Zeroed<f32>,
    /// The number of operations that have a time.
    len: usize,
    slowest_raw_ns: f32,
    ns_per_tick: f32,
}

impl Times {
    pub const BYTES_PER_OPERATION: u64 = size_of::<f32>() as u64;

    pub fn new(operations: u64, clock: &Clock) -> Result<Self> {
        let ns_per_tick = clock.delta_as_nanos(0, 1 << 30) as f32 / (1 << 30) as f32;
        Ok(Self { shortest_ns: Zeroed::new(operations)?, len: 0, slowest_raw_ns: 0.0, ns_per_tick })
    }

    /// Takes the ticks of the operations from number `first` on.
    pub fn record(&mut self, first: usize, ticks: impl ExactSizeIterator<Item = u64>) {
        let is_new = first >= self.len;
        self.len = self.len.max(first + ticks.len());
        for (shortest, ticks) in self.shortest_ns[first..].iter_mut().zip(ticks) {
            let time = ticks as f32 * self.ns_per_tick;
            *shortest = if is_new { time } else { shortest.min(time) };
            self.slowest_raw_ns = self.slowest_raw_ns.max(time);
        }
    }

    /// Lets the next repeat replace these times.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    fn slowest(&self, from: usize, to: usize) -> f64 {
        self.shortest_ns[from..to.min(self.len)].iter().copied().fold(0.0, f32::max).round().into()
    }

    /// Finds the slowest operation from each point until the next, as far as the run has come.
    pub fn pauses(&self, points: &[u64]) -> Vec<f64> {
        let starts = points.iter().map(|&point| point as usize);
        let spans = starts.clone().zip(starts.skip(1).chain([usize::MAX]));
        spans
            .filter(|&(from, _)| from < self.len)
            .map(|(from, to)| self.slowest(from, to))
            .collect()
    }

    pub fn summary(&self) -> Result<Timings> {
        let mut latency = Histogram::new(3).map_err(Error::system)?;
        let mut sum = 0.0;
        for &time in &self.shortest_ns[..self.len] {
            latency.record(time.round() as u64).map_err(Error::system)?;
            sum += f64::from(time);
        }
        Ok(Timings {
            latency,
            mean: sum / self.len as f64,
            slowest: self.slowest(0, usize::MAX),
            slowest_raw: self.slowest_raw_ns.round().into(),
        })
    }
}
