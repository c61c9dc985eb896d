//! Times every operation, on one thread, and then checks the table that they built.

use std::hint::black_box;
use std::ops::Range;

use quanta::Clock;
use serde::{Deserialize, Serialize};

use super::times::{Timed, Times};
use super::{Resize, TableKind};
use crate::error::{Error, Result};
use crate::experiment::Cost;
use crate::experiment::common::spread::Spread;
use crate::experiment::common::stream::{Stream, pieces};
use crate::experiment::common::study::Trial;
use crate::hash::Reducer;
use crate::keys::{BATCH, BatchBuffer, Indices};
use crate::mix::{scale, split_mix};
use crate::table::{Key, Layout, Linear, MAX_ENTRIES, Policy, Probes, Table, Work};
use crate::text;
use crate::theory::occupancy::Occupancy;

const WORK_AN_OPERATION: u64 = 60;
/// A table has collapsed once it has made this many comparisons, and this many times what it should.
pub(super) const COMPARISONS_ALLOWED: f64 = 2e7;
pub(super) const TIMES_EXPECTED: f64 = 20.0;
const MAX_EMPTY_OPERATIONS: u64 = 1_000_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    /// The worst insert from each resize until the next, as far as the run has come.
    pub pauses: Vec<f64>,
    pub outcome: Option<Outcome>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub work: Work,
    pub held: u64,
    /// `None` if the table collapsed, and the run was stopped.
    pub lost_keys: Option<u64>,
    pub chains: Option<Spread>,
    /// At each of the study's loads, and last in the timed table.
    pub probes: Vec<Probes>,
    /// Inserts; and in a mixed workload gets, updates and removes.
    pub operations: Vec<Timed>,
    /// The same loop with no table in it.
    pub empty: Timed,
}

pub(super) fn cost(study: &Resize) -> Cost {
    let (n, kinds) = (study.common.n, study.workload.operations() as u64);
    let peak = study.peak_memory(&study.schedule);
    // A journal can grow to the size of its table.
    let table = peak.saturating_add(if study.kind == TableKind::Background { peak / 2 } else { 0 });
    let passes = study.repeats * kinds + 1 + u64::from(study.kind == TableKind::Linear);
    Cost {
        memory: table
            .saturating_add((n * kinds + n.min(MAX_EMPTY_OPERATIONS)) * Times::BYTES_AN_OPERATION),
        work: (n * passes).saturating_mul(WORK_AN_OPERATION),
        is_timed: true,
    }
}

/// Room for a batch of keys, with their digests.
#[derive(Default)]
struct Lane {
    buffer: BatchBuffer,
    numbers: Vec<u64>,
}

impl Lane {
    fn keys<'a>(
        &'a mut self,
        stream: Stream<'a>,
        numbers: impl Iterator<Item = u64>,
    ) -> Vec<Key<'a>> {
        self.numbers.clear();
        self.numbers.extend(numbers);
        let (batch, mut digests) =
            (stream.keys.read(Indices::Listed(&self.numbers), &mut self.buffer), [0; BATCH]);
        let each = batch.iter().zip(&self.numbers).zip(&*stream.hash.batch(batch, &mut digests));
        each.map(|((bytes, &number), &digest)| Key { digest, number: number as u32, bytes })
            .collect()
    }
}

/// An insert writes the first, and an update the second.
fn values(key: Key<'_>) -> [u8; 2] {
    [key.number as u8, !key.number as u8]
}

fn is_intact(value: Option<&[u8]>, key: Key<'_>) -> bool {
    value.is_some_and(|value| {
        values(key).iter().any(|written| value.iter().all(|byte| byte == written))
    })
}

struct Timer<'a> {
    study: &'a Resize,
    stream: Stream<'a>,
    clock: Clock,
    lanes: [Lane; 4],
    times: Vec<Times>,
    /// Gets, updates and removes that did not find their key.
    missed: u64,
}

/// One reading ends an operation and starts the next, which halves the clock's cost.
#[inline(always)]
fn lap(clock: &Clock, last: &mut u64) -> u64 {
    let now = clock.raw();
    now.saturating_sub(std::mem::replace(last, now))
}

impl Timer<'_> {
    fn time(&mut self, table: &mut dyn Table, batch: Range<u64>) -> Result<()> {
        let Self { stream, clock, lanes: [own, others @ ..], missed, .. } = self;
        let news = own.keys(*stream, batch.clone());
        let earlier = |(lane, pick)| {
            Lane::keys(
                lane,
                *stream,
                batch.clone().map(|step| scale(split_mix(step, pick), step + 1)),
            )
        };
        let others: Vec<Vec<Key<'_>>> =
            others.iter_mut().zip(1..self.times.len() as u64).map(earlier).collect();
        let mut ticks = [[0; 4]; BATCH];
        let exclusive = stream.control.exclusive();
        let mut last = clock.raw();
        for (step, (&key, ticks)) in news.iter().zip(&mut ticks).enumerate() {
            table.insert(key, values(key)[0])?;
            ticks[0] = lap(clock, &mut last);
            if let [gets, updates, removes] = &others[..] {
                let (wanted, changed, leaving) = (gets[step], updates[step], removes[step]);
                *missed += u64::from(
                    black_box(table.get(wanted).map(|value| value.first().copied())).is_none(),
                );
                ticks[1] = lap(clock, &mut last);
                *missed += u64::from(!table.update(changed, values(changed)[1]));
                ticks[2] = lap(clock, &mut last);
                *missed += u64::from(!table.remove(leaving));
                ticks[3] = lap(clock, &mut last);
                // It comes straight back, so that the table grows as it would without removes.
                table.insert(leaving, values(leaving)[0])?;
                ticks[0] = ticks[0].max(lap(clock, &mut last));
            }
        }
        drop(exclusive);
        for (kind, times) in self.times.iter_mut().enumerate() {
            times.record(batch.start as usize, ticks[..news.len()].iter().map(|ticks| ticks[kind]));
        }
        stream.control.advance((news.len() * self.times.len()) as u64 * WORK_AN_OPERATION)
    }

    fn has_collapsed(&self, table: &dyn Table, held: u64) -> bool {
        let expected =
            self.study.comparisons_an_operation() * (held * self.times.len() as u64) as f64;
        table.work().comparisons as f64 > COMPARISONS_ALLOWED + TIMES_EXPECTED * expected
    }

    fn time_nothing(&self) -> Result<Timed> {
        let count = self.study.common.n.min(MAX_EMPTY_OPERATIONS);
        let mut times = Times::new(count, &self.clock)?;
        for batch in (0..self.study.repeats).flat_map(|_| pieces(0..count, BATCH as u64)) {
            let (exclusive, mut last) = (self.stream.control.exclusive(), self.clock.raw());
            let ticks = [(); BATCH].map(|()| lap(&self.clock, &mut last));
            drop(exclusive);
            times.record(
                batch.start as usize,
                ticks.into_iter().take((batch.end - batch.start) as usize),
            );
            self.stream.control.check()?;
        }
        times.summed_up()
    }

    /// Calls `visit` with each of these keys, untimed.
    fn each_key(
        &mut self,
        keys: Range<u64>,
        mut visit: impl FnMut(Key<'_>) -> Result<()>,
    ) -> Result<()> {
        pieces(keys, BATCH as u64).try_for_each(|batch| {
            self.lanes[0].keys(self.stream, batch.clone()).into_iter().try_for_each(&mut visit)?;
            self.stream.control.advance((batch.end - batch.start) * WORK_AN_OPERATION)
        })
    }

    /// Fills a table of the final size from empty, and stops at each of the study's loads.
    fn probes_by_load(&mut self) -> Result<Vec<Probes>> {
        let (study, mut held) = (self.study, 0);
        let mut table = Linear::new(Policy {
            capacity: study.schedule.final_capacity,
            value_size: 0,
            ..study.policy
        })?;
        let stop = |keys: u64| {
            self.each_key(std::mem::replace(&mut held, keys)..keys, |key| table.insert(key, 0))?;
            Ok(table.probes())
        };
        study.load_stops().into_iter().map(stop).collect()
    }
}

pub(super) fn run<'a>(
    study: &Resize,
    mut trial: Trial<'_, Sample>,
    build: &dyn Fn() -> Result<Box<dyn Table + 'a>>,
) -> Result<Sample> {
    let (n, points) = (study.common.n, Resize::pause_points(&study.schedule));
    if n > MAX_ENTRIES {
        let error =
            Error::input(format!("a table holds at most {} keys", text::count(MAX_ENTRIES)));
        return Err(error.help("lower `scale`"));
    }
    let (keys, clock) = (study.common.keys.for_trial(trial.trial_seed), Clock::new());
    let stream =
        Stream { keys: &keys, hash: study.common.hash, control: trial.control, work_per_key: 0 };
    let times =
        (0..study.workload.operations()).map(|_| Times::new(n, &clock)).collect::<Result<_>>()?;
    let mut timer = Timer { study, stream, clock, lanes: Default::default(), times, missed: 0 };
    let empty = timer.time_nothing()?;

    let mut repeat = 0;
    let (mut table, held, has_collapsed) = loop {
        repeat += 1;
        if !study.repeats_alike() {
            timer.times.iter_mut().for_each(Times::forget);
        }
        let (mut table, mut held, mut has_collapsed) = (build()?, 0, false);
        timer.missed = 0;
        while held < n && !has_collapsed {
            let batch = held..n.min(held + BATCH as u64);
            held = batch.end;
            timer.time(&mut *table, batch)?;
            trial.show(|| Sample { pauses: timer.times[0].pauses(&points), outcome: None });
            has_collapsed = timer.has_collapsed(&*table, held);
        }
        if has_collapsed || repeat == study.repeats {
            break (table, held, has_collapsed);
        }
        // Or its thread would run on into the next repeat.
        table.settle();
    };

    let mut lost = timer.missed;
    timer.each_key(0..if has_collapsed { 0 } else { n }, |key| {
        lost += u64::from(!is_intact(table.get(key), key));
        Ok(())
    })?;
    let (chains, last_probes) = match table.settle() {
        Layout::Chains(chains) => {
            let buckets = chains.lengths().size_hint().0 as u64;
            let planned = Occupancy::new(held, buckets).of_width(study.common.hash.width);
            (Some(Spread::against(planned, Reducer::modulo(buckets), chains.lengths())), None)
        }
        Layout::Slots(slots) => (None, Some(slots.probes())),
        Layout::Hidden => (None, None),
    };
    let work = table.work();
    drop(table);
    let mut probes =
        if last_probes.is_some() && !has_collapsed { timer.probes_by_load()? } else { Vec::new() };
    probes.extend(last_probes);
    let outcome = Outcome {
        work,
        lost_keys: (!has_collapsed).then_some(lost),
        operations: timer.times.iter().map(Times::summed_up).collect::<Result<_>>()?,
        held,
        chains,
        probes,
        empty,
    };
    Ok(Sample { pauses: timer.times[0].pauses(&points), outcome: Some(outcome) })
}
