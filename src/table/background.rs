//! Chaining with a resize on another thread, while reads and writes go on.
//!
//! The table is frozen and copied into a larger one. Writes go to a journal meanwhile, and once
//! the copy has taken over, each operation replays a few of them.

use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use super::chains::Link;
use super::{Chains, Key, Layout, Policy, Table, Work};
use crate::error::{Error, Result};

/// More than the one write that an operation can add.
const REPLAYS_A_STEP: u32 = 4;

/// The first byte of a value in the journal.
const WRITTEN: u8 = 0;
const REMOVED: u8 = 1;
const REPLAYED: u8 = 2;

pub(crate) struct Background {
    policy: Policy,
    /// Shared only while it is being copied.
    main: Arc<Chains>,
    capacity: u64,
    len: u64,
    copier: Option<JoinHandle<Chains>>,
    /// With the number of its entries that have been replayed.
    journal: Option<(Chains, Link)>,
    work: Work,
}

fn unshared(main: &mut Arc<Chains>) -> &mut Chains {
    Arc::get_mut(main).expect("the copier has ended")
}

/// Unmapping a large array is a pause of its own.
fn drop_elsewhere(garbage: impl Send + 'static) {
    let _ = Builder::new().spawn(move || drop(garbage));
}

impl Background {
    pub fn new(policy: Policy) -> Result<Self> {
        let (capacity, work) = (policy.capacity, Work::default());
        let main = Arc::new(policy.chains(capacity)?);
        Ok(Self { policy, main, capacity, len: 0, copier: None, journal: None, work })
    }

    fn start_copy(&mut self, capacity: u64) -> Result<()> {
        self.settle();
        let Policy { value_size, most_entries, .. } = self.policy;
        let journal = Chains::new(self.capacity, value_size + 1, most_entries)?;
        let (frozen, mut larger) = (self.main.clone(), self.policy.chains(capacity)?);
        let copy = move || {
            for (link, key) in (1..=frozen.used).filter_map(|link| Some((link, frozen.key(link)?)))
            {
                let copy = larger.add(key);
                larger.value_mut(copy).copy_from_slice(frozen.value(link));
            }
            larger
        };
        let copier = Builder::new().spawn(copy);
        self.copier =
            Some(copier.map_err(|cause| Error::system(format!("cannot start a thread: {cause}")))?);
        (self.journal, self.capacity) = (Some((journal, 0)), capacity);
        self.work.resizes += 1;
        Ok(())
    }

    fn take_over(&mut self) {
        let Some(copier) = self.copier.take() else { return };
        let larger = copier.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let journal = self.journal.as_ref().map_or(0, |(journal, _)| journal.bytes(0));
        self.work = self.work.holding(self.main.bytes(0) + larger.bytes(0) + journal);
        self.work.entries_moved += larger.len;
        drop_elsewhere(std::mem::replace(&mut self.main, Arc::new(larger)));
    }

    /// What every operation does first.
    #[inline]
    fn step(&mut self) {
        match &self.copier {
            Some(copier) if copier.is_finished() => self.take_over(),
            Some(_) => {}
            None => (0..REPLAYS_A_STEP).for_each(|_| self.replay()),
        }
    }

    #[inline]
    fn replay(&mut self) {
        let Some((journal, replayed)) = &mut self.journal else { return };
        if *replayed == journal.used {
            self.work = self.work.holding(self.main.bytes(0) + journal.bytes(0));
            return drop_elsewhere(self.journal.take());
        }
        *replayed += 1;
        let (key, main) =
            (journal.key(*replayed).expect("a journal only grows"), unshared(&mut self.main));
        let (state, value) = journal.value_mut(*replayed).split_at_mut(1);
        match std::mem::replace(&mut state[0], REPLAYED) {
            WRITTEN => {
                let link = main.find_or_add(key, &mut self.work);
                main.value_mut(link).copy_from_slice(value);
            }
            REMOVED => _ = main.remove(None, key, &mut self.work),
            _ => {}
        }
    }

    #[inline]
    fn look_up(&mut self, key: Key<'_>) -> Option<&[u8]> {
        if let Some((journal, _)) = &self.journal
            && let Some(link) = journal.find(None, key, &mut self.work)
            && let [state @ (WRITTEN | REMOVED), value @ ..] = journal.value(link)
        {
            return (*state == WRITTEN).then_some(value);
        }
        self.main.find(None, key, &mut self.work).map(|link| self.main.value(link))
    }

    /// Gives the key this value, or removes it.
    #[inline]
    fn write(&mut self, key: Key<'_>, value: Option<u8>) {
        if let Some((journal, _)) = &mut self.journal {
            if self.copier.is_some() {
                let link = journal.find_or_add(key, &mut self.work);
                journal.value_mut(link).fill(value.unwrap_or_default());
                journal.value_mut(link)[0] = if value.is_some() { WRITTEN } else { REMOVED };
                return;
            } else if let Some(link) = journal.find(None, key, &mut self.work) {
                journal.value_mut(link)[0] = REPLAYED;
            }
        }
        let main = unshared(&mut self.main);
        match value {
            Some(value) => {
                let link = main.find_or_add(key, &mut self.work);
                main.value_mut(link).fill(value);
            }
            None => _ = main.remove(None, key, &mut self.work),
        }
    }
}

impl Table for Background {
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()> {
        if self.get(key).is_none() {
            while let Some(capacity) = self.policy.grows(self.capacity as usize, self.len) {
                self.start_copy(capacity)?;
            }
            self.len += 1;
        }
        self.write(key, Some(value));
        Ok(())
    }

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]> {
        self.step();
        self.look_up(key)
    }

    fn update(&mut self, key: Key<'_>, value: u8) -> bool {
        self.get(key).is_some().then(|| self.write(key, Some(value))).is_some()
    }

    fn remove(&mut self, key: Key<'_>) -> bool {
        let was_there = self.get(key).is_some();
        if was_there {
            self.write(key, None);
            self.len -= 1;
        }
        was_there
    }

    fn settle(&mut self) -> Layout<'_> {
        self.take_over();
        while self.journal.is_some() {
            self.replay();
        }
        Layout::Chains(&self.main)
    }

    fn work(&self) -> Work {
        self.work.holding(self.main.bytes(0))
    }
}
