//! The trials of a case that one run does.

/// Every `step`th trial, from number `first` up to but not including `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trials {
    pub first: u64,
    pub step: u64,
    pub end: u64,
}

impl Trials {
    pub const NONE: Self = Self::all(0);

    pub const fn all(count: u64) -> Self {
        Self { first: 0, step: 1, end: count }
    }

    pub fn count(self) -> u64 {
        self.end.saturating_sub(self.first).div_ceil(self.step)
    }

    pub fn numbers(self) -> impl Iterator<Item = u64> {
        (self.first..self.end).step_by(self.step as usize)
    }
}
