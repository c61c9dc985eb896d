//! The public way to run a scenario. Front ends use a [`Plan`], which gives the working record.

use super::{Lab, Monitor, Plan};
use crate::error::Error;
use crate::record::wire::Record;
use crate::scenario::Scenario;

impl Lab {
    /// Measures every case. Another thread can follow or cancel the run through `monitor`.
    ///
    /// # Errors
    ///
    /// If the scenario or its files are bad, the run does not fit the budget, or it is cancelled.
    /// A failed verdict is no error: see [`Record::passed`].
    pub fn run(&self, scenario: &Scenario, monitor: &Monitor) -> Result<Record, Error> {
        Ok(Record::from(&Plan::new(self, scenario, monitor)?.run(monitor)?))
    }

    /// Gives theory only, at once and at any size.
    ///
    /// # Errors
    ///
    /// If the scenario or its files are bad.
    pub fn predict(&self, scenario: &Scenario) -> Result<Record, Error> {
        let monitor = Monitor::default();
        let plan = Plan::new(&self.predicting(true), scenario, &monitor)?;
        Ok(Record::from(&plan.predict(&monitor)?))
    }
}
