//! When a growing table resizes. This is exact: chance plays no part.

/// The number of entries held, and so moved, at each resize on the way to `inserts` entries.
pub(crate) struct Schedule {
    pub inserts: u64,
    pub moved: Vec<u64>,
    pub final_capacity: u64,
    pub previous_capacity: u64,
}

impl Schedule {
    /// `None` if it takes more than `most_resizes`.
    pub fn of(
        inserts: u64,
        capacity: u64,
        growth: f64,
        max_load: f64,
        most_resizes: usize,
    ) -> Option<Self> {
        let mut schedule =
            Self { inserts, moved: Vec::new(), final_capacity: capacity, previous_capacity: 0 };
        loop {
            let capacity = schedule.final_capacity;
            let threshold = (max_load * capacity as f64).floor() as u64;
            if threshold >= inserts {
                return Some(schedule);
            }
            if schedule.moved.len() == most_resizes {
                return None;
            }
            schedule.moved.push(threshold);
            schedule.previous_capacity = capacity;
            schedule.final_capacity = (growth * capacity as f64).ceil() as u64;
        }
    }

    /// For a table that starts at this one's last size.
    pub fn presized(self) -> Self {
        Self { moved: Vec::new(), previous_capacity: 0, ..self }
    }

    pub fn entries_moved(&self) -> u64 {
        self.moved.iter().sum()
    }
}
