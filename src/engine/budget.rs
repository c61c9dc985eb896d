//! The memory budget, which is enforced before anything is allocated.

use super::{Lab, Plan};
use crate::error::{Error, Result};
use crate::experiment::common::params::SCALE;
use crate::experiment::{Context, Control, Prepared};
use crate::scenario::{Case, Value};
use crate::text;

fn needed(lab: &Lab, study: &dyn Prepared) -> u64 {
    study.cost(lab.threads.get() as u64).memory.saturating_add(study.common().memory())
}

pub(super) fn trials_at_once(lab: &Lab, study: &dyn Prepared) -> u64 {
    let threads = lab.threads.get() as u64;
    let cost = study.cost(threads);
    let fitting = lab.memory.saturating_sub(study.common().memory()) / cost.memory.max(1);
    if cost.is_timed { 1 } else { fitting.clamp(1, 4 * threads) }
}

pub(super) fn check(plan: &Plan) -> Result<()> {
    let lab = &plan.lab;
    let cases = plan.outline.cases.iter().zip(&plan.studies).zip(&plan.trials);
    let own = cases.filter(|(_, trials)| trials.count() > 0);
    let needs = own.map(|((case, study), _)| (needed(lab, &**study), case, study));
    let Some((most, case, study)) =
        needs.max_by_key(|need| need.0).filter(|need| need.0 > lab.memory)
    else {
        return Ok(());
    };
    let common = match case.id() {
        id if id.is_empty() => plan.name().into(),
        id => format!("{} ({id})", plan.name()),
    };
    let fix = match fitting_scale(plan) {
        Some(scale) => format!("`scale = {scale}` fits (--set scale={scale})"),
        None => match study.why_so_large() {
            Some(reason) => format!("{reason}: make it smaller"),
            None => "no `scale` fits, so make the structure itself smaller".into(),
        },
    };
    let message = format!(
        "{common} needs {}, and the memory budget is {}",
        text::bytes(most),
        text::bytes(lab.memory)
    );
    Err(Error::input(message)
        .help(format!("{fix}; or raise --memory, or use --predict for theory alone")))
}

/// The largest round scale at which every case fits.
fn fitting_scale(plan: &Plan) -> Option<Value> {
    let control = Control::default();
    // With no budget to squeeze into, a case says what it takes to run at full speed.
    let context = Context { budget: u64::MAX, ..plan.lab.context(&control) };
    let fits = |case: &Case, scale: &Value| {
        let mut case = case.clone();
        case.set_value(&SCALE, scale.clone());
        (plan.outline.experiment.prepare)(&mut case, &context)
            .is_ok_and(|study| needed(&plan.lab, &*study) <= plan.lab.memory)
    };
    let mut scales = (1..=13)
        .flat_map(|power| [5.0, 2.0, 1.0].map(|digit| Value::Number(digit / 10f64.powi(power))));
    scales.find(|scale| plan.outline.cases.iter().all(|case| fits(case, scale)))
}
