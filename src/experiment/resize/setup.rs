//! A case of the resize experiment, checked and ready to measure.

use super::params::{MAX_PAUSE, MEMORY_LIMIT, REPEATS, TABLE, WORKLOAD, Workload};
use crate::error::Result;
use crate::experiment::common::hash_params::HASH;
use crate::experiment::common::params::N;
use crate::experiment::common::{CommonParams, Context};
use crate::hash::Hash;
use crate::scenario::Case;
use crate::table::{Footprint, GROWTH, Policy, Resizing, TableSpec};
use crate::theory::resize::Schedule;

const MAX_RESIZES: usize = 2000;
const LOAD_CHECKPOINTS: u64 = 10;

pub(super) struct Setup {
    pub common: CommonParams,
    pub table: &'static TableSpec,
    pub workload: Workload,
    pub policy: Policy,
    pub repeats: u64,
    pub max_pause_ns: Option<f64>,
    pub memory_limit: Option<u64>,
    /// The resizes of the run.
    pub schedule: Schedule,
    /// The resizes on the way to the unscaled number of keys.
    pub full_schedule: Schedule,
    /// The bytes that the table allocates for the average key, apart from its entry.
    key_memory: u64,
}

impl Setup {
    pub fn new(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        let table = case.required(&TABLE);
        if let Some(name) = table.default_hash
            && !case.is_given(&HASH)
        {
            case.resolve(&HASH, Hash::built_in(name));
        }
        let mut common = CommonParams::with_n_keys(case, context)?;
        common.require_varying_keys(case)?;
        if table.hashes_keys {
            common.require_callable_hash(case, "this table is timed as it hashes its keys")?;
        }

        let mut policy = (table.configure)(case, common.n, &mut common.warnings)?;
        let schedule = plan_resizes(case, table, &policy, common.n)?;
        let full_schedule = plan_resizes(case, table, &policy, common.full_n)?;
        if table.resizing == Resizing::Never {
            policy.capacity = schedule.final_capacity;
        }
        Ok(Self {
            key_memory: mean_key_memory(table, &common),
            workload: case.required(&WORKLOAD),
            repeats: case.required(&REPEATS),
            max_pause_ns: case
                .get(&MAX_PAUSE)
                .map(|milliseconds| (milliseconds * 1e6).min(f64::MAX)),
            memory_limit: case.get(&MEMORY_LIMIT),
            common,
            table,
            policy,
            schedule,
            full_schedule,
        })
    }

    pub fn footprint(&self, schedule: &Schedule) -> Footprint {
        (self.table.footprint)(&self.policy, schedule, self.key_memory)
    }

    /// The number of keys held at each point of the curve of probes.
    pub fn load_checkpoints(&self) -> Vec<u64> {
        let mut checkpoints: Vec<u64> = (1..=LOAD_CHECKPOINTS)
            .map(|step| (step * self.common.n).div_ceil(LOAD_CHECKPOINTS))
            .collect();
        checkpoints.dedup();
        checkpoints
    }
}

fn plan_resizes(case: &Case, table: &TableSpec, policy: &Policy, inserts: u64) -> Result<Schedule> {
    let Some(schedule) =
        Schedule::new(inserts, policy.capacity, policy.growth, policy.max_load, MAX_RESIZES)
    else {
        let message = format!("the table would resize more than {MAX_RESIZES} times");
        return Err(case.reject(&[&GROWTH, &N], message).help("raise `growth`"));
    };
    Ok(if table.resizing == Resizing::Never { schedule.presized() } else { schedule })
}

/// Averages over about a hundred keys, taken from all over the run.
fn mean_key_memory(table: &TableSpec, common: &CommonParams) -> u64 {
    let sample = (0..common.n).step_by(common.n.div_ceil(100) as usize);
    let sizes: Vec<u64> = sample.map(|key| (table.key_memory)(&common.keys.key(key))).collect();
    sizes.iter().sum::<u64>() / sizes.len() as u64
}
