//! Times every insert, on one thread, and then checks the table that they built.

use hdrhistogram::Histogram;

use super::Resize;
use crate::error::{Error, Result};
use crate::experiment::Cost;
use crate::experiment::spread::Spread;
use crate::experiment::stream::{Stream, pieces};
use crate::experiment::study::Trial;
use crate::keys::{BATCH, Indices};
use crate::memory::Zeroed;
use crate::table::{Chains, MOST_ENTRIES, Table, Work};
use crate::text;

const WORK_PER_KEY: u64 = 60;
/// A table has collapsed once it has made this many comparisons, and 20 times what it should.
const COMPARISONS_ALLOWED: f64 = 2e7;

pub(super) struct Sample {
    /// The worst insert from each resize until the next, as far as the run has come.
    pub pauses: Vec<f64>,
    pub outcome: Option<Outcome>,
}

pub(super) struct Outcome {
    pub checked: Checked,
    pub latency: Histogram<u64>,
    pub slowest: f64,
    pub slowest_raw: f64,
}

pub(super) struct Checked {
    pub work: Work,
    pub spread: Spread,
    /// `None` if the table collapsed, and the run was stopped.
    pub lost_keys: Option<u64>,
}

pub(super) fn cost(study: &Resize) -> Cost {
    let (n, schedule) = (study.subject.n, &study.schedule);
    let table = Chains::memory(
        n,
        schedule.final_capacity + schedule.previous_capacity,
        study.policy.value_size,
    );
    let times = n * size_of::<f32>() as u64;
    Cost {
        memory: table.saturating_add(times),
        work: n * (study.repeats + 1) * WORK_PER_KEY,
        is_timed: true,
    }
}

/// Each insert's shortest time so far, in nanoseconds.
struct Times {
    shortest: Zeroed<f32>,
    timed: usize,
    slowest_raw: f32,
    nanoseconds_per_tick: f32,
}

impl Times {
    /// Takes the clock's readings before, between and after the inserts from number `first` on.
    fn record(&mut self, first: usize, readings: &[u64]) {
        let is_new = first >= self.timed;
        for (shortest, pair) in self.shortest[first..].iter_mut().zip(readings.windows(2)) {
            let time = pair[1].saturating_sub(pair[0]) as f32 * self.nanoseconds_per_tick;
            *shortest = if is_new { time } else { shortest.min(time) };
            self.slowest_raw = self.slowest_raw.max(time);
        }
        self.timed = self.timed.max(first + readings.len() - 1);
    }

    fn slowest(&self, from: usize, to: usize) -> f64 {
        self.shortest[from..to.min(self.timed)].iter().copied().fold(0.0, f32::max).round().into()
    }

    fn pauses(&self, points: &[u64]) -> Vec<f64> {
        let starts = points.iter().map(|&point| point as usize);
        let spans = starts.clone().zip(starts.skip(1).chain([usize::MAX]));
        spans
            .filter(|&(from, _)| from < self.timed)
            .map(|(from, to)| self.slowest(from, to))
            .collect()
    }
}

pub(super) fn run<T: Table>(study: &Resize, mut trial: Trial<'_, Sample>) -> Result<Sample> {
    let (n, points) = (study.subject.n, study.pause_points());
    if n > MOST_ENTRIES {
        return Err(Error::input(format!(
            "a table holds at most {} keys",
            text::count(MOST_ENTRIES)
        ))
        .help("lower `scale`"));
    }
    let keys = study.subject.keys.drawn(trial.draw);
    let stream = Stream {
        keys: &keys,
        hash: study.subject.hash,
        control: trial.control,
        work_per_key: WORK_PER_KEY,
    };
    let mut digester = stream.digester();
    let clock = quanta::Clock::new();
    let nanoseconds_per_tick = clock.delta_as_nanos(0, 1 << 30) as f32 / (1 << 30) as f32;
    let mut times =
        Times { shortest: Zeroed::new(n)?, timed: 0, slowest_raw: 0.0, nanoseconds_per_tick };

    let mut repeat = 0;
    let checked = loop {
        repeat += 1;
        let mut table = T::new(study.policy, n)?;
        let mut has_collapsed = false;
        for batch in pieces(0..n, BATCH as u64) {
            let digests = digester.digests(Indices::Run(batch.clone()));
            // One reading ends an insert and starts the next, which halves the clock's cost.
            let mut readings = [0; BATCH + 1];
            readings[0] = clock.raw();
            for ((&digest, key), reading) in
                digests.iter().zip(batch.clone()).zip(&mut readings[1..])
            {
                table.insert(digest, key as u32, key as u8)?;
                *reading = clock.raw();
            }
            times.record(batch.start as usize, &readings[..=digests.len()]);
            trial.control.advance(digests.len() as u64 * WORK_PER_KEY)?;
            trial.show(|| Sample { pauses: times.pauses(&points), outcome: None });

            let expected = (1.0 + study.policy.max_load) * batch.end as f64;
            has_collapsed = table.work().comparisons as f64 > COMPARISONS_ALLOWED + 20.0 * expected;
            if has_collapsed {
                break;
            }
        }
        if has_collapsed || repeat == study.repeats {
            let lost_keys =
                if has_collapsed { None } else { Some(count_lost(&mut table, study, stream)?) };
            break Checked {
                spread: Spread::of(table.settle().lengths()),
                work: table.work(),
                lost_keys,
            };
        }
    };

    let mut latency = Histogram::new(3).map_err(Error::system)?;
    for &time in &times.shortest[..times.timed] {
        latency.record(time.round() as u64).map_err(Error::system)?;
    }
    let outcome = Outcome {
        checked,
        latency,
        slowest: times.slowest(0, usize::MAX),
        slowest_raw: times.slowest_raw.round().into(),
    };
    Ok(Sample { pauses: times.pauses(&points), outcome: Some(outcome) })
}

fn count_lost(table: &mut impl Table, study: &Resize, stream: Stream<'_>) -> Result<u64> {
    let (mut digester, mut lost) = (stream.digester(), 0);
    for batch in pieces(0..study.subject.n, BATCH as u64) {
        let digests = digester.digests(Indices::Run(batch.clone()));
        for (&digest, key) in digests.iter().zip(batch) {
            let is_whole = |value: &[u8]| value.iter().all(|&byte| byte == key as u8);
            lost += u64::from(!table.get(digest, key as u32).is_some_and(is_whole));
        }
        stream.control.advance(digests.len() as u64 * WORK_PER_KEY)?;
    }
    Ok(lost)
}
