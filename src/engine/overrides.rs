//! Overrides that are given once, for any number of scenarios.

use crate::error::Result;
use crate::scenario::{Override, Scenario};

#[derive(Clone, Default)]
pub(crate) struct Overrides(pub Vec<Override>);

impl Overrides {
    pub fn applied_where_known(&self, mut scenario: Scenario) -> Result<Scenario> {
        for given in &self.0 {
            if scenario.has_param(&given.name) {
                scenario.apply(given)?;
            }
        }
        Ok(scenario)
    }

    /// Sets each parameter in the scenarios that have it. Fails if none has.
    pub fn apply(&self, scenarios: &mut [Scenario]) -> Result<()> {
        for given in &self.0 {
            let is_known = scenarios.iter().any(|scenario| scenario.has_param(&given.name));
            for scenario in &mut *scenarios {
                if !is_known || scenario.has_param(&given.name) {
                    scenario.apply(given)?;
                }
            }
        }
        Ok(())
    }
}
