//! One pass of keys or requests through a placement and several of its successors.

use super::changes::Change;
use crate::error::Result;
use crate::experiment::common::stream::{Counter, Digester, Stream};
use crate::keys::{BATCH, Indices};
use crate::scheme::Placement;

pub(super) struct Routes<'a> {
    pub before: &'a dyn Placement,
    pub afters: Vec<After<'a>>,
    /// How many there are before any change.
    pub servers: usize,
    pub copies: usize,
}

/// The cluster after a change.
pub(super) struct After<'a> {
    pub change: &'a Change,
    pub placement: Box<dyn Placement>,
    /// What [`Change::places`] gives.
    pub places: Vec<u32>,
}

/// What one placement did with the keys.
pub(super) struct Tally {
    /// By place in the list before the change, newcomers last.
    pub loads: Vec<u64>,
    /// Copies on a server that did not hold them before.
    pub moved: u64,
}

impl Routes<'_> {
    pub fn leaves(&self) -> impl Iterator<Item = &After<'_>> {
        self.afters.iter().filter(|after| matches!(after.change, Change::Leave(_)))
    }

    /// A tally for the placement before, and then for each after.
    pub fn of_keys(&self, stream: Stream<'_>, keys: u64) -> Result<Vec<Tally>> {
        let empty = || -> Vec<Tally> {
            let sizes = self.afters.iter().map(|after| after.places.len().max(self.servers));
            let sizes = [self.servers].into_iter().chain(sizes);
            sizes.map(|servers| Tally { loads: vec![0; servers], moved: 0 }).collect()
        };
        let start = || (empty(), vec![0; 2 * BATCH * self.copies]);
        let route =
            |(tallies, owners): &mut (Vec<Tally>, Vec<u32>), digester: &mut Digester<'_>, run| {
                let numbers = Indices::Run(run);
                let digests = &*digester.digests(numbers.clone());
                let held = digests.len() * self.copies;
                let (before, now) = owners[..2 * held].split_at_mut(held);
                self.before.route(digests, numbers.clone(), before);
                tallies[0].count(before);
                for (after, tally) in self.afters.iter().zip(&mut tallies[1..]) {
                    after.placement.route(digests, numbers.clone(), now);
                    now.iter_mut().for_each(|owner| *owner = after.places[*owner as usize]);
                    tally.count(now);
                    tally.moved += self.moved(before, now) as u64;
                }
            };
        let mut totals = empty();
        for (tallies, _) in stream.fold(0..keys, start, route)? {
            for (total, tally) in totals.iter_mut().zip(tallies) {
                total.loads.iter_mut().zip(tally.loads).for_each(|(sum, load)| *sum += load);
                total.moved += tally.moved;
            }
        }
        Ok(totals)
    }

    fn moved(&self, before: &[u32], after: &[u32]) -> usize {
        if self.copies == 1 {
            return before.iter().zip(after).filter(|(from, to)| from != to).count();
        }
        let keys = before.chunks(self.copies).zip(after.chunks(self.copies));
        keys.map(|(held, holds)| holds.iter().filter(|server| !held.contains(server)).count()).sum()
    }

    /// Gives `count` the bins of these requests: their servers, and then a block of bins for each
    /// removal. A request goes to its key's first copy.
    pub fn of_requests(&self, digests: &[u64], keys: Indices<'_>, count: Counter<'_>) {
        let (mut owners, mut bins) = (vec![0; digests.len() * self.copies], [0; BATCH]);
        let mut send = |placement: &dyn Placement, bin: &dyn Fn(u32) -> u64| {
            placement.route(digests, keys.clone(), &mut owners);
            let firsts = owners.iter().step_by(self.copies);
            bins.iter_mut().zip(firsts).for_each(|(to, &owner)| *to = bin(owner));
            count(&bins[..digests.len()]);
        };
        send(self.before, &u64::from);
        for (block, after) in (1..).zip(self.leaves()) {
            let first = block * self.servers as u64;
            send(&*after.placement, &|owner| first + u64::from(after.places[owner as usize]));
        }
    }

    /// The time to hash and route a key, in the median batch.
    pub fn lookup_ns(&self, stream: Stream<'_>, keys: u64) -> f64 {
        let (mut digests, mut owners) = ([0; BATCH], vec![0; BATCH * self.copies]);
        stream.median_ns(keys, |batch, numbers| {
            let digests = stream.hash.batch(batch, &mut digests);
            self.before.route(digests, numbers, &mut owners[..batch.len() * self.copies]);
        })
    }
}

impl Tally {
    fn count(&mut self, owners: &[u32]) {
        let loads = self.loads.as_mut_slice();
        owners.iter().for_each(|&owner| loads[owner as usize] += 1);
    }
}
