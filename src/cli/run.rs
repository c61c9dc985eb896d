//! `hashlab run`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::args::RunArgs;
use super::delivery::Delivery;
use super::{Exit, progress, warn, warn_about};
use crate::engine::{Plan, catalog};
use crate::error::{Error, Result};
use crate::export::Format;
use crate::scenario::Scenario;
use crate::{interrupt, text};

const LONG_RUN: Duration = Duration::from_secs(60);

pub(super) fn scenarios(args: &RunArgs) -> Result<Exit> {
    let scenarios = chosen(args, &args.scenarios)?;
    let runs =
        Vec::from_iter(scenarios.iter().map(|scenario| [&*scenario.name, scenario.schema.name]));
    let mut delivery = Delivery::open(&args.output, &runs, args.predict)?;
    delivery.note_left_out(&args.scenarios)?;
    for scenario in &scenarios {
        delivery.spare(&scenario.files()?, &runs)?;
    }
    if args.shard.is_some() && args.output.out.is_none() && args.output.format != Some(Format::Json)
    {
        warn(&["`merge` needs this shard's record: add --out DIR".into()]);
    }
    interrupt::catch()?;
    // Every mistake is found before the first scenario takes any time.
    let (lab, predict, shard) = (args.lab(), args.predict, args.shard);
    let plans = progress::follow("hashlab", move |monitor| {
        let plan = |scenario| {
            let whole = Plan::new(&lab, scenario, monitor)?;
            let plan = shard.into_iter().fold(whole, Plan::narrowed_to);
            if predict { Ok(plan) } else { plan.check_budget().map(|()| plan) }
        };
        scenarios.iter().map(plan).collect::<Result<Vec<_>>>()
    })?;
    let time = plans.iter().map(Plan::rough_time).fold(Duration::ZERO, Duration::saturating_add);
    if !predict && time > LONG_RUN {
        warn(&[format!(
            "this is estimated to take over a minute, roughly {}; --predict answers at once, and a smaller `scale` sooner",
            text::duration(time)
        )]);
    }
    let outcome = plans.into_iter().try_for_each(|plan| run(plan.into(), predict, &mut delivery));
    delivery.close(outcome)
}

/// The scenarios that the arguments name, with their overrides.
pub(super) fn chosen(args: &RunArgs, arguments: &[PathBuf]) -> Result<Vec<Scenario>> {
    let resolved = arguments.iter().map(|argument| catalog::resolve(argument));
    let mut scenarios = resolved.collect::<Result<Vec<_>>>()?.concat();
    args.params.overrides().apply(&mut scenarios)?;
    match (&args.name, &mut scenarios[..]) {
        (Some(name), [scenario]) => scenario.name.clone_from(name),
        (Some(_), _) => return Err(Error::input("--name is for one scenario, and there are more")),
        (None, _) => {}
    }
    let mut names = HashSet::new();
    match scenarios.iter().find(|scenario| !names.insert(scenario.name.to_lowercase())) {
        Some(twin) if args.output.out.is_some() || args.output.baseline.is_some() => {
            let name = text::excerpt(&twin.name);
            Err(Error::input(format!(
                "two scenarios are named `{name}`, and a folder has room for one"
            ))
            .help("rename a file, or run each with its own --name"))
        }
        _ => Ok(scenarios),
    }
}

fn run(plan: Arc<Plan>, predict: bool, delivery: &mut Delivery<'_>) -> Result<()> {
    warn_about(plan.name(), plan.warnings());
    let (running, warned) = (plan.clone(), plan.warnings().len());
    let outcome = progress::follow(&text::fit(plan.name(), 40), move |monitor| match predict {
        true => Ok(running.predict()),
        false => running.run(monitor),
    });
    match outcome {
        Ok(record) => delivery.take(record, warned),
        Err(error) => {
            let kept = plan.unfinished().map_or(Ok(()), |record| delivery.take(record, warned));
            warn(&Vec::from_iter(kept.err().map(|error| error.in_one_line())));
            Err(error)
        }
    }
}
