//! Times operations one by one. Keys are made and hashed beforehand, a batch at a time.

use std::hint::black_box;
use std::ops::Range;

use quanta::Clock;

use super::params::Workload;
use super::sample::Timings;
use super::times::Times;
use crate::error::Result;
use crate::experiment::common::stream::{Stream, split_range};
use crate::keys::{BATCH, BatchBuffer, Indices};
use crate::mix::{scale, split_mix};
use crate::table::{Key, Table};

pub(super) const WORK_PER_OPERATION: u64 = 60;

/// The buffers for one batch of keys.
#[derive(Default)]
struct KeyBuffer {
    bytes: BatchBuffer,
    numbers: Vec<u64>,
}

impl KeyBuffer {
    fn fill<'a>(
        &'a mut self,
        stream: Stream<'a>,
        numbers: impl Iterator<Item = u64>,
    ) -> Vec<Key<'a>> {
        self.numbers.clear();
        self.numbers.extend(numbers);
        let batch = stream.keys.read(Indices::Listed(&self.numbers), &mut self.bytes);
        let mut digests = [0; BATCH];
        let keys = batch.iter().zip(&self.numbers).zip(&*stream.hash.batch(batch, &mut digests));
        keys.map(|((bytes, &number), &digest)| Key { digest, number: number as u32, bytes })
            .collect()
    }
}

fn inserted_value(key: Key<'_>) -> u8 {
    key.number as u8
}

fn updated_value(key: Key<'_>) -> u8 {
    !inserted_value(key)
}

/// Returns true if this is a value that an insert or an update wrote for the key.
pub(super) fn is_intact(value: &[u8], key: Key<'_>) -> bool {
    [inserted_value(key), updated_value(key)]
        .iter()
        .any(|written| value.iter().all(|byte| byte == written))
}

/// One reading ends an operation and starts the next, which halves the clock's cost.
#[inline(always)]
fn lap(clock: &Clock, last: &mut u64) -> u64 {
    let now = clock.raw();
    now.saturating_sub(std::mem::replace(last, now))
}

pub(super) struct Timer<'a> {
    stream: Stream<'a>,
    clock: Clock,
    buffers: [KeyBuffer; 4],
    /// The times of inserts, and in a mixed workload those of gets, updates and removes.
    pub times: Vec<Times>,
    /// The number of gets, updates and removes that did not find their key.
    pub missed: u64,
}

impl<'a> Timer<'a> {
    pub fn new(stream: Stream<'a>, workload: Workload, keys: u64) -> Result<Self> {
        let clock = Clock::new();
        let times =
            (0..workload.operations()).map(|_| Times::new(keys, &clock)).collect::<Result<_>>()?;
        Ok(Self { stream, clock, buffers: Default::default(), times, missed: 0 })
    }

    /// Inserts a batch of new keys. A mixed workload follows each with operations on earlier keys.
    pub fn time_batch(&mut self, table: &mut dyn Table, batch: Range<u64>) -> Result<()> {
        let Self { stream, clock, buffers: [insert_buffer, other_buffers @ ..], missed, .. } = self;
        let inserts = insert_buffer.fill(*stream, batch.clone());
        let pick_earlier = |(buffer, operation)| {
            let numbers = batch.clone().map(|step| scale(split_mix(step, operation), step + 1));
            KeyBuffer::fill(buffer, *stream, numbers)
        };
        let others: Vec<Vec<Key<'_>>> =
            other_buffers.iter_mut().zip(1..self.times.len() as u64).map(pick_earlier).collect();
        let mut ticks = [[0; 4]; BATCH];

        let exclusive = stream.control.exclusive();
        let mut last = clock.raw();
        for (step, (&key, ticks)) in inserts.iter().zip(&mut ticks).enumerate() {
            table.insert(key, inserted_value(key))?;
            ticks[0] = lap(clock, &mut last);
            if let [gets, updates, removes] = &others[..] {
                let first_byte = table.get(gets[step]).map(|value| value.first().copied());
                *missed += u64::from(black_box(first_byte).is_none());
                ticks[1] = lap(clock, &mut last);
                *missed += u64::from(!table.update(updates[step], updated_value(updates[step])));
                ticks[2] = lap(clock, &mut last);
                *missed += u64::from(!table.remove(removes[step]));
                ticks[3] = lap(clock, &mut last);
                // The key comes straight back, so that the table grows as it would without removes.
                table.insert(removes[step], inserted_value(removes[step]))?;
                ticks[0] = ticks[0].max(lap(clock, &mut last));
            }
        }
        drop(exclusive);

        for (operation, times) in self.times.iter_mut().enumerate() {
            times.record(
                batch.start as usize,
                ticks[..inserts.len()].iter().map(|ticks| ticks[operation]),
            );
        }
        stream.control.advance((inserts.len() * self.times.len()) as u64 * WORK_PER_OPERATION)
    }

    /// Times operations that do nothing, which shows the clock's cost and the machine's noise.
    pub fn time_empty_loop(&self, operations: u64, repeats: u64) -> Result<Timings> {
        let mut times = Times::new(operations, &self.clock)?;
        for batch in (0..repeats).flat_map(|_| split_range(0..operations, BATCH as u64)) {
            let exclusive = self.stream.control.exclusive();
            let mut last = self.clock.raw();
            let ticks = [(); BATCH].map(|()| lap(&self.clock, &mut last));
            drop(exclusive);
            times.record(
                batch.start as usize,
                ticks.into_iter().take((batch.end - batch.start) as usize),
            );
            self.stream.control.check()?;
        }
        times.summary()
    }

    /// Calls `visit` with each of these keys, and times nothing.
    pub fn for_each_key(
        &mut self,
        keys: Range<u64>,
        mut visit: impl FnMut(Key<'_>) -> Result<()>,
    ) -> Result<()> {
        for batch in split_range(keys, BATCH as u64) {
            for key in self.buffers[0].fill(self.stream, batch.clone()) {
                visit(key)?;
            }
            self.stream.control.advance((batch.end - batch.start) * WORK_PER_OPERATION)?;
        }
        Ok(())
    }
}
