//! Overrides that are given once, for any number of scenarios.

use crate::error::Result;
use crate::scenario::Scenario;

#[derive(Clone, Default)]
pub(crate) struct Overrides {
    /// Names, and values in TOML.
    pub typed: Vec<(String, String)>,
    /// Names, and values that are plain text.
    pub literal: Vec<(String, String)>,
}

type Setter = fn(&mut Scenario, &str, &str) -> Result<()>;

impl Overrides {
    fn each(&self) -> impl Iterator<Item = (&(String, String), Setter)> {
        let typed = self.typed.iter().map(|set| (set, Scenario::set as Setter));
        typed.chain(self.literal.iter().map(|set| (set, Scenario::set_literal as Setter)))
    }

    pub fn applied_where_known(&self, mut scenario: Scenario) -> Result<Scenario> {
        for ((name, value), set) in self.each() {
            if scenario.has_param(name) {
                set(&mut scenario, name, value)?;
            }
        }
        Ok(scenario)
    }

    /// Sets each parameter in the scenarios that have it. Fails if none has.
    pub fn apply(&self, scenarios: &mut [Scenario]) -> Result<()> {
        for ((name, value), set) in self.each() {
            let is_known = scenarios.iter().any(|scenario| scenario.has_param(name));
            for scenario in &mut *scenarios {
                if !is_known || scenario.has_param(name) {
                    set(scenario, name, value)?;
                }
            }
        }
        Ok(())
    }
}
