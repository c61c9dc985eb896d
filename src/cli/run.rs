//! `hashlab run`.

use std::collections::HashSet;
use std::path::PathBuf;

use super::args::RunArgs;
use super::{Exit, print, progress, remark};
use crate::engine::{Plan, catalog};
use crate::error::{Error, Result};
use crate::export::{self, Folder, Format};
use crate::record::{Record, Verdict};
use crate::scenario::Scenario;
use crate::{interrupt, text};

pub(super) fn scenarios(args: &RunArgs) -> Result<Exit> {
    let scenarios = chosen(args, &args.scenarios)?;
    interrupt::catch()?;
    // Every mistake is found before the first scenario takes any time.
    let (lab, predict) = (args.lab(), args.predict);
    let plans = progress::follow("reading", move |monitor| {
        let plan = |scenario| {
            let plan = Plan::new(&lab, scenario, monitor)?;
            if predict { Ok(plan) } else { plan.check_budget().map(|()| plan) }
        };
        scenarios.iter().map(plan).collect::<Result<Vec<_>>>()
    })?;
    let folder = args.out.as_deref().map(Folder::open).transpose()?;

    let (format, is_list) = (args.format.unwrap_or_default(), plans.len() > 1);
    let mut records = Vec::new();
    let outcome = plans.into_iter().try_for_each(|plan| {
        let record = records.push_mut(run(plan, predict)?);
        if format == Format::Table {
            print(|out| format.write(std::slice::from_ref(record), out))?;
        } else {
            remark(export::summary(record));
        }
        folder.iter().try_for_each(|folder| {
            folder.save(&record.scenario.name, record, &Format::SAVED).map(drop)
        })
    });
    // Whatever stopped the rest, the runs that finished are printed.
    match format {
        _ if records.is_empty() => {}
        Format::Table => {}
        Format::Json if is_list => print(|out| export::write_json(&records, out))?,
        _ => print(|out| format.write(&records, out))?,
    }
    outcome?;

    let is_doubtful = |record: &Record| args.strict && record.has_gated(Verdict::Inconclusive);
    for record in records.iter().filter(|record| is_doubtful(record)) {
        let name = text::printable(&record.scenario.name);
        remark(format!("{name}: a row is inconclusive, which --strict fails"));
    }
    let has_failed = records.iter().any(|record| !record.passed() || is_doubtful(record));
    Ok(if has_failed { Exit::Failed } else { Exit::AsExpected })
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
        Some(twin) if args.out.is_some() => {
            let name = text::excerpt(&twin.name);
            Err(Error::input(format!("two scenarios are named `{name}`, so --out would keep one"))
                .help("rename a file, or run each with its own --name"))
        }
        _ => Ok(scenarios),
    }
}

fn run(plan: Plan, predict: bool) -> Result<Record> {
    let name = text::fit(plan.name(), 40);
    for warning in plan.warnings() {
        remark(format!("warning: {name}: {}", text::printable(warning)));
    }
    progress::follow(&name, move |monitor| match predict {
        true => Ok(plan.predict()),
        false => plan.run(monitor),
    })
}
