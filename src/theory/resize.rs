//! When a growing table resizes. This is exact: chance plays no part.

/// The resizes of a table on its way to `inserts` entries.
pub(crate) struct Schedule {
    pub inserts: u64,
    /// The number of entries that are held, and so moved, at each resize.
    pub moved: Vec<u64>,
    pub final_capacity: u64,
    /// The capacity before the last resize, or 0 if there is no resize.
    pub previous_capacity: u64,
}

impl Schedule {
    /// Returns `None` if the table would resize more than `max_resizes` times.
    pub fn new(
        inserts: u64,
        capacity: u64,
        growth: f64,
        max_load: f64,
        max_resizes: usize,
    ) -> Option<Self> {
        let mut schedule =
            Self { inserts, moved: Vec::new(), final_capacity: capacity, previous_capacity: 0 };
        loop {
            let capacity = schedule.final_capacity;
            let threshold = (max_load * capacity as f64).floor() as u64;
            if threshold >= inserts {
                return Some(schedule);
            }
            if schedule.moved.len() == max_resizes {
                return None;
            }
            schedule.moved.push(threshold);
            schedule.previous_capacity = capacity;
            schedule.final_capacity = (growth * capacity as f64).ceil() as u64;
        }
    }

    /// The schedule of a table that starts at this one's final capacity.
    pub fn presized(self) -> Self {
        Self { moved: Vec::new(), previous_capacity: 0, ..self }
    }

    pub fn entries_moved(&self) -> u64 {
        self.moved.iter().sum()
    }

    pub fn entries_at_last_resize(&self) -> u64 {
        self.moved.last().copied().unwrap_or(0)
    }

    /// The entries held as each pause starts. A table that grows twice in one insert pauses once.
    pub fn pause_points(&self) -> Vec<u64> {
        let mut points = self.moved.clone();
        points.dedup();
        points
    }
}
