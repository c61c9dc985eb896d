//! Times every operation, on one thread, and then checks the table that they built.

use super::sample::{Outcome, Sample};
use super::setup::Setup;
use super::timer::{Timer, WORK_PER_OPERATION, is_intact};
use super::times::Times;
use crate::error::{Error, Result};
use crate::experiment::common::loads::BucketLoads;
use crate::experiment::common::stream::{Stream, split_range};
use crate::experiment::common::{Cost, Trial};
use crate::hash::Reducer;
use crate::keys::BATCH;
use crate::table::{Layout, MAX_ENTRIES, Policy, Probes, SearchModel, Table};
use crate::text;
use crate::theory::occupancy::Occupancy;

/// A table has collapsed once its comparisons exceed this allowance plus a multiple of those expected.
pub(super) const COLLAPSE_ALLOWANCE: f64 = 2e7;
pub(super) const COLLAPSE_MULTIPLE: f64 = 20.0;
const MAX_EMPTY_OPERATIONS: u64 = 1_000_000;

pub(super) fn cost(setup: &Setup) -> Cost {
    let n = setup.common.n;
    let operations = setup.workload.operations() as u64;
    let footprint = setup.footprint(&setup.schedule);
    let times = (n * operations + n.min(MAX_EMPTY_OPERATIONS)) * Times::BYTES_PER_OPERATION;
    let untimed_passes = if setup.table.searches == SearchModel::LinearProbing { 2 } else { 1 };
    Cost {
        memory: footprint.peak.saturating_add(footprint.margin).saturating_add(times),
        work: (n * (setup.repeats * operations + untimed_passes))
            .saturating_mul(WORK_PER_OPERATION),
        is_timed: true,
        is_serial: true,
        why_so_large: None,
    }
}

pub(super) fn run(setup: &Setup, mut trial: Trial<'_, Sample>) -> Result<Sample> {
    let common = &setup.common;
    if common.n > MAX_ENTRIES {
        let message = format!("a table holds at most {} keys", text::count(MAX_ENTRIES));
        return Err(Error::input(message).help("lower `scale`"));
    }
    let keys = common.keys.for_trial(trial.seed);
    let stream = Stream { keys: &keys, hash: common.hash, control: trial.control, work_per_key: 0 };
    let mut timer = Timer::new(stream, setup.workload, common.n)?;
    let empty_loop = timer.time_empty_loop(common.n.min(MAX_EMPTY_OPERATIONS), setup.repeats)?;

    let mut filled = fill(setup, &mut timer, &mut trial)?;
    for _ in 1..setup.repeats {
        if filled.has_collapsed {
            break;
        }
        // Neither a resizing thread nor the old table's memory may last into the next repeat.
        filled.table.finish_resize();
        drop(filled);
        filled = fill(setup, &mut timer, &mut trial)?;
    }
    let Filled { mut table, keys_inserted, has_collapsed } = filled;
    let lost_keys = if has_collapsed {
        None
    } else {
        Some(count_lost_keys(&mut timer, &mut *table, common.n)?)
    };

    table.finish_resize();
    let mut chains = None;
    let mut final_probes = None;
    match table.layout() {
        Layout::Chains(table) => {
            let buckets = table.buckets.len() as u64;
            let planned = Occupancy::new(keys_inserted, buckets).with_hash_width(common.hash.width);
            chains = Some(BucketLoads::allowing_for_bias(
                planned,
                Reducer::modulo(buckets),
                table.lengths(),
            ));
        }
        Layout::Slots(probes) => final_probes = Some(probes),
        Layout::Opaque => {}
    }
    let work = table.work();
    drop(table);

    let mut probes = if final_probes.is_some() && !has_collapsed {
        probes_by_load(setup, &mut timer)?
    } else {
        Vec::new()
    };
    probes.extend(final_probes);
    let operations = timer.times.iter().map(Times::summary).collect::<Result<_>>()?;
    Ok(Sample {
        pauses: timer.times[0].pauses(&setup.schedule.pause_points()),
        outcome: Some(Outcome {
            work,
            keys_inserted,
            lost_keys,
            chains,
            probes,
            operations,
            empty_loop,
        }),
    })
}

/// A table at the end of one repeat.
struct Filled<'a> {
    table: Box<dyn Table + 'a>,
    keys_inserted: u64,
    has_collapsed: bool,
}

/// Runs one repeat, which ends early if the table collapses.
fn fill<'a>(
    setup: &'a Setup,
    timer: &mut Timer<'_>,
    trial: &mut Trial<'_, Sample>,
) -> Result<Filled<'a>> {
    if !setup.table.is_deterministic {
        for times in &mut timer.times {
            times.clear();
        }
    }
    timer.missed = 0;
    let pause_points = setup.schedule.pause_points();
    let per_operation = (setup.table.comparisons_per_operation)(&setup.policy, &setup.schedule);
    let mut table = (setup.table.build)(setup.policy, &setup.common.hash)?;
    for batch in split_range(0..setup.common.n, BATCH as u64) {
        let keys_inserted = batch.end;
        timer.time_batch(&mut *table, batch)?;
        trial.publish(|| Sample { pauses: timer.times[0].pauses(&pause_points), outcome: None });
        let expected = per_operation * (keys_inserted * timer.times.len() as u64) as f64;
        if table.work().comparisons as f64 > COLLAPSE_ALLOWANCE + COLLAPSE_MULTIPLE * expected {
            return Ok(Filled { table, keys_inserted, has_collapsed: true });
        }
    }
    Ok(Filled { table, keys_inserted: setup.common.n, has_collapsed: false })
}

fn count_lost_keys(timer: &mut Timer<'_>, table: &mut dyn Table, keys: u64) -> Result<u64> {
    let mut lost = timer.missed;
    timer.for_each_key(0..keys, |key| {
        lost += u64::from(!table.get(key).is_some_and(|value| is_intact(value, key)));
        Ok(())
    })?;
    Ok(lost)
}

/// Fills a table of the final size from empty, and counts its probes at each checkpoint.
fn probes_by_load(setup: &Setup, timer: &mut Timer<'_>) -> Result<Vec<Probes>> {
    let policy = Policy { capacity: setup.schedule.final_capacity, value_size: 0, ..setup.policy };
    let mut table = (setup.table.build)(policy, &setup.common.hash)?;
    let mut by_load = Vec::new();
    let mut inserted = 0;
    for checkpoint in setup.load_checkpoints() {
        timer.for_each_key(inserted..checkpoint, |key| table.insert(key, 0))?;
        inserted = checkpoint;
        if let Layout::Slots(probes) = table.layout() {
            by_load.push(probes);
        }
    }
    Ok(by_load)
}
