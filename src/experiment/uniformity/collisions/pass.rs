//! The values that one pass over the keys holds, when memory cannot hold them all.

/// The values up to `max`. Whatever the hash, they never outgrow their first allocation.
pub(super) struct Pass {
    pub values: Vec<u64>,
    pub max: u64,
    /// Where the next pass starts. No value lies between `max` and this.
    pub next: Option<u64>,
    /// The values that came very often, each with the number of its copies that were dropped.
    pub repeats: Vec<(u64, u64)>,
}

impl Pass {
    /// `next` is the least value of the batch that was too large for this pass.
    pub fn add(&mut self, values: &[u64], next: u64) {
        if self.values.len() + values.len() > self.values.capacity() {
            self.halve();
        }
        let max = self.max;
        let later = values.iter().copied().filter(|&value| value > max);
        self.next = later.chain([next]).chain(self.next).min();
        self.values.extend(values.iter().filter(|&&value| value <= max));
    }

    /// Keeps the lower half, and one copy of the value that divides the halves.
    fn halve(&mut self) {
        let middle = self.values.len() / 2;
        let (_, &mut median, upper) = self.values.select_nth_unstable(middle);
        self.next = upper.iter().copied().filter(|&value| value > median).chain(self.next).min();
        let copies = self.values.iter().filter(|&&value| value == median).count();
        self.values.retain(|&value| value < median);
        self.values.push(median);
        self.repeats.push((median, copies as u64 - 1));
        self.max = median;
    }
}
