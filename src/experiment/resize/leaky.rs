//! A planted defect: a table that loses one entry when it grows for the third time.

use super::measure::{self, Sample};
use super::{CommonParams, Context, Cost, Prepared, Report, Resize, Study, Trial};
use crate::error::Result;
use crate::scenario::Case;
use crate::table::{Key, Layout, Table, Work};
use crate::theory::Alpha;

struct LeakyTable<'a> {
    sound: Box<dyn Table + 'a>,
    has_leaked: bool,
}

impl Table for LeakyTable<'_> {
    fn insert(&mut self, key: Key<'_>, value: u8) -> Result<()> {
        self.sound.insert(key, value)?;
        if !self.has_leaked && self.sound.work().resizes == 3 {
            self.has_leaked = self.sound.remove(key);
        }
        Ok(())
    }

    fn get(&mut self, key: Key<'_>) -> Option<&[u8]> {
        self.sound.get(key)
    }

    fn update(&mut self, key: Key<'_>, value: u8) -> bool {
        self.sound.update(key, value)
    }

    fn remove(&mut self, key: Key<'_>) -> bool {
        self.sound.remove(key)
    }

    fn settle(&mut self) -> Layout<'_> {
        self.sound.settle()
    }

    fn work(&self) -> Work {
        self.sound.work()
    }
}

struct LeakyStudy(Resize);

impl Study for LeakyStudy {
    type Sample = Sample;

    fn common(&self) -> &CommonParams {
        &self.0.common
    }

    fn cost(&self, _threads: u64) -> Cost {
        measure::cost(&self.0)
    }

    fn measure(&self, trial: Trial<'_, Sample>) -> Result<Sample> {
        measure::run(&self.0, trial, &|| {
            Ok(Box::new(LeakyTable { sound: self.0.build()?, has_leaked: false }))
        })
    }

    fn report(&self, samples: &[Sample], alpha: Alpha) -> Report {
        self.0.report(samples, alpha)
    }
}

pub(crate) fn prepare(case: &mut Case, context: &Context<'_>) -> Result<Box<dyn Prepared>> {
    Ok(Box::new(LeakyStudy(super::study(case, context)?)))
}
