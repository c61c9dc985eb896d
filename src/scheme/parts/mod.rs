//! Building blocks that several schemes share.

mod audit;
pub(super) mod ketama_points;
mod layout;
mod replicated;
mod ring;
pub(super) mod ring_params;
mod ring_scheme;
mod slots;
pub(super) mod virtual_nodes;

pub(crate) use audit::PointAudit;
pub(crate) use layout::RingLayout;
pub(super) use layout::{PointRule, Rounding, TieBreak};
pub(crate) use ring::{Point, Ring};
pub(super) use ring_scheme::RingScheme;
pub(super) use slots::SlotTable;
