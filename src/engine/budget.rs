//! The memory budget, which is enforced before anything is allocated.

use super::{Lab, Plan};
use crate::error::{Error, Result};
use crate::experiment::common::params::SCALE;
use crate::experiment::{Context, Control, Prepared};
use crate::scenario::{Case, Value};
use crate::text;

fn memory_needed(lab: &Lab, study: &dyn Prepared) -> u64 {
    study.cost(lab.thread_count()).memory.saturating_add(study.common().memory())
}

/// The number of trials that may run together. A few for each thread keep all threads busy.
pub(super) fn trials_at_once(lab: &Lab, study: &dyn Prepared) -> u64 {
    let cost = study.cost(lab.thread_count());
    let fitting = lab.memory.saturating_sub(study.common().memory()) / cost.memory.max(1);
    if cost.is_timed { 1 } else { fitting.clamp(1, 4 * lab.thread_count()) }
}

impl Plan {
    /// Fails if any case needs more memory than the budget.
    pub fn check_budget(&self) -> Result<()> {
        let lab = &self.lab;
        let cases = self.outline.cases.iter().zip(&self.cases);
        let largest = cases
            .filter(|(_, planned)| planned.trials.count() > 0)
            .map(|(case, planned)| (memory_needed(lab, &*planned.study), case, &planned.study))
            .max_by_key(|&(needed, ..)| needed);
        let Some((needed, case, study)) = largest.filter(|&(needed, ..)| needed > lab.memory)
        else {
            return Ok(());
        };

        let subject = match case.id() {
            id if id.is_empty() => self.name().into(),
            id => format!("{} ({id})", self.name()),
        };
        let fix = if let Some(scale) = self.largest_fitting_scale() {
            format!("`scale = {scale}` fits (--set scale={scale})")
        } else if let Some(reason) = study.cost(lab.thread_count()).why_so_large {
            format!("{reason}: make it smaller")
        } else {
            "no `scale` fits, so make the structure itself smaller".into()
        };
        let [needed, budget] = [needed, lab.memory].map(text::bytes);
        Err(Error::input(format!("{subject} needs {needed}, and the memory budget is {budget}"))
            .help(format!("{fix}; or raise --memory, or use --predict for theory alone")))
    }

    /// Tries 0.5, 0.2, 0.1, 0.05 and so on, until every case fits.
    fn largest_fitting_scale(&self) -> Option<Value> {
        let control = Control::default();
        // With no budget to squeeze into, a case says what it takes to run at full speed.
        let context = Context { budget: u64::MAX, ..self.lab.context(&control) };
        let fits = |case: &Case, scale: &Value| {
            let mut case = case.clone();
            case.set_value(&SCALE, scale.clone());
            (self.outline.experiment.prepare)(&mut case, &context)
                .is_ok_and(|study| memory_needed(&self.lab, &*study) <= self.lab.memory)
        };
        (1..=13)
            .flat_map(|power| [5.0, 2.0, 1.0].map(|digit| Value::Number(digit / 10f64.powi(power))))
            .find(|scale| self.outline.cases.iter().all(|case| fits(case, scale)))
    }
}
