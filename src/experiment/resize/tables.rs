//! Each kind of table: how it is built, and what it takes.

use super::Resize;
use crate::error::Result;
use crate::table::{Background, Chained, Chains, Incremental, Linear, Table, standard};
use crate::theory::resize::Schedule;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum TableKind {
    Chained,
    Linear,
    Std,
    Incremental,
    Background,
    Presized,
}

impl TableKind {
    /// Whether one insert moves every entry.
    pub fn stops_the_world(self) -> bool {
        matches!(self, Self::Chained | Self::Linear | Self::Std)
    }
}

impl Resize {
    pub fn build(&self) -> Result<Box<dyn Table + '_>> {
        Ok(match self.kind {
            TableKind::Chained | TableKind::Presized => Box::new(Chained::new(self.policy)?),
            TableKind::Linear => Box::new(Linear::new(self.policy)?),
            TableKind::Std => standard::new(self.policy, &self.common.hash),
            TableKind::Incremental => Box::new(Incremental::new(self.policy)?),
            TableKind::Background => Box::new(Background::new(self.policy)?),
        })
    }

    /// The table's bytes at its last resize, when both arrays live, or else at its end.
    pub fn peak_memory(&self, schedule: &Schedule) -> u64 {
        let Schedule { inserts, final_capacity: new, previous_capacity: old, .. } = *schedule;
        let (held, value) = (schedule.moved.last().copied().unwrap_or(0), self.policy.value_size);
        let bytes = |entries: u64, buckets: u64| match self.kind {
            TableKind::Linear => Linear::memory(buckets, value),
            TableKind::Std => {
                standard::memory(buckets, value).saturating_add(entries * self.key_memory)
            }
            _ => Chains::memory(entries, buckets, value),
        };
        let both = match self.kind {
            // The copy has its own entries, and the journal as many buckets as the old table.
            TableKind::Background => bytes(2 * held, new + 2 * old),
            TableKind::Incremental => {
                let room = ((self.policy.max_load * new as f64) as u64).saturating_sub(held);
                let unmoved = old.saturating_sub(old.div_ceil(room.max(1)) * (inserts - held));
                bytes(held, new + old).max(bytes(inserts, new + unmoved))
            }
            _ => bytes(held, new + old),
        };
        both.max(bytes(inserts, new))
    }

    /// The entries that an operation compares on average under an ideal hash, or somewhat more.
    pub fn comparisons_an_operation(&self) -> f64 {
        let Resize { policy, schedule, common, .. } = self;
        let moves = schedule.entries_moved() as f64 / common.n as f64;
        match self.kind {
            TableKind::Linear => {
                let fullest = if moves > 0.0 {
                    policy.max_load
                } else {
                    common.n as f64 / policy.capacity as f64
                };
                let crowding = (1.0 / (1.0 - fullest)).min((schedule.final_capacity as f64).sqrt());
                (crowding + moves) / (1.0 - fullest / policy.growth)
            }
            TableKind::Background => 3.0 * (1.0 + policy.max_load * policy.growth),
            _ => 1.0 + policy.max_load,
        }
    }
}
