//! The times of a run of operations, with the machine's noise taken out.
//!
//! Noise strikes another operation in each repeat, and a resize the same one. So each operation
//! keeps its shortest time.

use hdrhistogram::Histogram;
use quanta::Clock;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::memory::Zeroed;

pub(super) struct Times {
    /// In nanoseconds.
    shortest: Zeroed<f32>,
    timed: usize,
    slowest_raw: f32,
    nanoseconds_per_tick: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Timed {
    #[serde(with = "crate::experiment::common::latency")]
    pub latency: Histogram<u64>,
    pub mean: f64,
    pub slowest: f64,
    pub slowest_raw: f64,
}

impl Times {
    pub const BYTES_AN_OPERATION: u64 = size_of::<f32>() as u64;

    pub fn new(operations: u64, clock: &Clock) -> Result<Self> {
        let nanoseconds_per_tick = clock.delta_as_nanos(0, 1 << 30) as f32 / (1 << 30) as f32;
        Ok(Self {
            shortest: Zeroed::new(operations)?,
            timed: 0,
            slowest_raw: 0.0,
            nanoseconds_per_tick,
        })
    }

    /// Takes the ticks of the operations from number `first` on.
    pub fn record(&mut self, first: usize, ticks: impl ExactSizeIterator<Item = u64>) {
        let (is_new, end) = (first >= self.timed, first + ticks.len());
        for (shortest, ticks) in self.shortest[first..].iter_mut().zip(ticks) {
            let time = ticks as f32 * self.nanoseconds_per_tick;
            *shortest = if is_new { time } else { shortest.min(time) };
            self.slowest_raw = self.slowest_raw.max(time);
        }
        self.timed = self.timed.max(end);
    }

    /// Lets the next repeat replace these times.
    pub fn forget(&mut self) {
        self.timed = 0;
    }

    fn slowest(&self, from: usize, to: usize) -> f64 {
        self.shortest[from..to.min(self.timed)].iter().copied().fold(0.0, f32::max).round().into()
    }

    /// The slowest operation from each of these on, until the next, as far as the run has come.
    pub fn pauses(&self, points: &[u64]) -> Vec<f64> {
        let starts = points.iter().map(|&point| point as usize);
        let spans = starts.clone().zip(starts.skip(1).chain([usize::MAX]));
        spans
            .filter(|&(from, _)| from < self.timed)
            .map(|(from, to)| self.slowest(from, to))
            .collect()
    }

    pub fn summed_up(&self) -> Result<Timed> {
        let (mut latency, mut sum) = (Histogram::new(3).map_err(Error::system)?, 0.0);
        for &time in &self.shortest[..self.timed] {
            latency.record(time.round() as u64).map_err(Error::system)?;
            sum += f64::from(time);
        }
        Ok(Timed {
            latency,
            mean: sum / self.timed as f64,
            slowest: self.slowest(0, usize::MAX),
            slowest_raw: self.slowest_raw.round().into(),
        })
    }
}
