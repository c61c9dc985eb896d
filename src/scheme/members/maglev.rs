//! Maglev hashing (Eisenbud et al., 2016): servers take turns to claim slots of a lookup table, each
//! in an order of its own.

use crate::error::Result;
use crate::mix::split_mix;
use crate::scenario::{Domain, Param};
use crate::scheme::parts::SlotTable;
use crate::scheme::{
    BuildParams, CheckParams, FormulaInputs, KeyHash, Movement, MovementModel, Naming, Placement,
    Remedy, RingLayout, Scheme, SchemeCost, SchemeSpec, ShareModel, SizeChange, Weights,
};
use crate::servers::Server;
use crate::text;
use crate::theory::ring::BalanceGoal;

pub(super) static SCHEME: SchemeSpec = SchemeSpec {
    name: "maglev",
    params: &[&TABLE_SIZE.spec],
    key_hash: KeyHash::Any,
    weights: Weights::Equal,
    naming: Naming::Hashed,
    has_replicas: false,
    config_format: None,
    configure: |case| Box::new(Maglev { table_size: case.required(&TABLE_SIZE) }),
};

static TABLE_SIZE: Param<u64> = Param::new(
    "table_size",
    Domain::count(2, 100_000_000),
    "65537",
    "Slots in the lookup table; a prime",
);

struct Maglev {
    /// The size is prime, so that a server's steps of any length come to every slot.
    table_size: u64,
}

impl Scheme for Maglev {
    fn check(&self, params: &CheckParams<'_>) -> Result<()> {
        let size = self.table_size;
        let servers = params.servers.len() as u64;
        let (problem, suggestion) = if size < servers {
            (format!("leaves some of {servers} servers no slot"), next_prime(100 * servers))
        } else if next_prime(size) != size {
            ("is not prime".into(), next_prime(size))
        } else {
            return Ok(());
        };
        let message = format!("a `table_size` of {size} {problem}");
        Err(params.case.reject(&[&TABLE_SIZE], message).help(format!("try {suggestion}")))
    }

    fn cost(&self, _: &[Server], _: usize) -> SchemeCost {
        SchemeCost {
            memory: SlotTable::memory(self.table_size),
            build_work: self.table_size * 30,
            lookup_work: 2,
            needs_all_keys: false,
        }
    }

    fn build(&self, params: &BuildParams<'_>) -> Result<Box<dyn Placement>> {
        const FREE: u32 = u32::MAX;
        let size = self.table_size;
        let offset_and_skip = |server: &Server| {
            let seed = params.hash.one(server.name.as_bytes());
            (split_mix(seed, 0) % size, split_mix(seed, 1) % (size - 1) + 1)
        };
        let mut cursors: Vec<(u64, u64)> = params.servers.iter().map(offset_and_skip).collect();
        let mut owners = vec![FREE; size as usize];
        for server in (0..cursors.len()).cycle().take(owners.len()) {
            let (slot, skip) = &mut cursors[server];
            while owners[*slot as usize] != FREE {
                *slot += *skip;
                *slot -= if *slot >= size { size } else { 0 };
            }
            owners[*slot as usize] = server as u32;
        }
        Ok(Box::new(SlotTable::new(owners, cursors.len())))
    }

    fn ring_layout(&self) -> Option<&RingLayout> {
        None
    }

    fn share_model(&self, servers: &[Server], _: u64) -> ShareModel {
        // Each turn claims one slot, so the first servers get the slots that are left over.
        let size = servers.len() as u64;
        let counts = (0..size).map(|turn| (self.table_size - turn).div_ceil(size)).collect();
        ShareModel::Slots { counts, is_guaranteed: true }
    }

    fn balance_formula(&self, inputs: &FormulaInputs<'_>) -> String {
        let slots = text::count(self.table_size);
        format!("each server owns ⌊M / N⌋ or ⌈M / N⌉ slots: {slots} / {}", inputs.servers.len())
    }

    fn movement(&self, _: &SizeChange<'_>) -> Movement {
        Movement {
            model: MovementModel::Unknown,
            is_minimal: false,
            formula: "its share and more".into(),
        }
    }

    fn remedy(&self, _: &[Server], _: BalanceGoal) -> Option<Remedy> {
        None
    }
}

/// The least prime that is at least `start`.
fn next_prime(start: u64) -> u64 {
    let is_prime = |n: &u64| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    (start.max(2)..u64::MAX).find(is_prime).expect("there is always another prime")
}
