//! Finds the weights or the slots that bring the busiest server under a peak, on the user's own traffic.

mod load;
mod rewrite;
mod slots;
mod weights;

use std::collections::BTreeMap;

use self::load::{Load, Outcome};
use self::rewrite::Draft;
use super::params::{ADD, ADD_SERVER, AFTER, REMOVE, REMOVE_SERVER, REPLICAS};
use super::setup::Setup;
use crate::error::Result;
use crate::experiment::common::Context;
use crate::experiment::common::relief::{BinLoads, Relief};
use crate::keys::TrialSeed;
use crate::record::{Axis, Figure, Finding, Mark, Point, Scale, Sheet, Unit};
use crate::scenario::{Case, ParamSpec};
use crate::scheme::Weights;
use crate::text::{self, percent, times};

const MAX_LINES: usize = 12;
const FAIR_SHARES: &str = "Fair shares here are those of the present weights. Check the new file with `hashlab diff`, because `run ring` would take a lower weight for a smaller machine.";

pub(crate) struct Rebalancing {
    pub sheet: Sheet,
    pub reaches_peak: bool,
    /// The user's file with the plan in it, if that was asked for and the plan reaches the peak.
    pub rewritten: Option<Result<String>>,
    pub warnings: Vec<String>,
}

/// What a search has found.
struct Found {
    /// The outcomes that it stopped at. The first is the present one, and the last the one that it has chosen.
    outcomes: Vec<Outcome>,
    /// Says what to change, as a clause.
    action: String,
    changes: Vec<String>,
    cautions: Vec<String>,
    rewritten: Option<Result<String>>,
}

pub(crate) fn rebalance(
    case: &mut Case,
    context: &Context<'_>,
    peak: f64,
    wants_file: bool,
) -> Result<Rebalancing> {
    let what_ifs: [&ParamSpec; 5] = [&ADD, &ADD_SERVER, &REMOVE, &REMOVE_SERVER, &REPLICAS];
    if let Some(param) = what_ifs
        .into_iter()
        .chain(AFTER.iter().map(|mirror| mirror.copy))
        .find(|param| case.is_given(param))
    {
        return Err(case.reject(
            &[param],
            format!("a plan changes only weights or slots, so it has no use for `{}`", param.name),
        ));
    }
    let setup = Setup::new(case, context)?;
    let draft = wants_file.then(|| Draft::open(case)).transpose()?;
    let load = Load::new(&setup, context)?;
    let now = load.outcome_of(&setup.cluster.servers)?;
    let obstacle = obstacle(&load, peak).filter(|_| now.peak() > peak);
    let found = match setup.cluster.spec.movable_slots {
        _ if obstacle.is_some() => Found {
            outcomes: vec![now.clone()],
            action: String::new(),
            changes: Vec::new(),
            cautions: Vec::new(),
            rewritten: None,
        },
        Some(slot_count) => by_slots(&load, slot_count, peak, draft)?,
        None => by_weights(&load, case, peak, context.budget, draft)?,
    };

    let chosen = &found.outcomes[found.outcomes.len() - 1];
    let reaches_peak = chosen.peak() <= peak;
    let noun = setup.cluster.noun;
    let result = format!(
        "the busiest {noun} goes from {} its share to {}, and {} of the keys move, with {} of the requests",
        times(now.peak()),
        times(chosen.peak()),
        percent(chosen.keys_moved),
        percent(chosen.requests_moved)
    );
    let sentence = match obstacle {
        Some(reason) => format!("A peak of {} is out of reach. {reason}", times(peak)),
        None if now.peak() <= peak => format!(
            "Nothing needs to change: the busiest {noun} takes {} its share.",
            times(now.peak())
        ),
        None if reaches_peak => format!("{}: {result}.", found.action),
        None => format!(
            "A peak of {} is out of reach: the load comes in pieces that are too large for any placement that the search found. At best, {result}.",
            times(peak)
        ),
    };
    let mut findings =
        vec![Finding { examples: found.changes, ..Finding::new(None, sentence, String::new()) }];
    let remarks = found.cautions.into_iter().chain(cheaper_fix(&load, &now, peak));
    findings.extend(remarks.map(|sentence| Finding::new(None, sentence, String::new())));
    Ok(Rebalancing {
        sheet: sheet(&found.outcomes, peak, findings),
        reaches_peak,
        rewritten: found.rewritten.filter(|_| reaches_peak),
        warnings: setup.common.warnings.clone(),
    })
}

/// Says why no search could succeed, if that is plain from the start.
fn obstacle(load: &Load<'_>, peak: f64) -> Option<String> {
    let Setup { cluster, common, .. } = load.setup;
    let (key, requests) = load.requests.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    let floor = requests / load.total / load.fair_shares.iter().copied().fold(0.0, f64::max);
    if floor > peak {
        let key = common
            .format_key(&common.keys.for_trial(TrialSeed::new(common.seed, 0)).key(key as u64));
        return Some(format!(
            "No weights can help: one key, `{}`, is {} of all requests, which alone is {} a {}'s share. Cache it in front, or split it into several keys, and plan again with `cache_hottest` or `split_hottest`.",
            text::excerpt(&key),
            percent(requests / load.total),
            times(floor),
            cluster.noun
        ));
    }
    let has_nothing_to_tune =
        cluster.spec.weights == Weights::Equal && cluster.spec.movable_slots.is_none();
    has_nothing_to_tune.then(|| {
        format!(
            "{} has no weights, and no slots to move. `hashlab run ring` tries what it does have.",
            cluster.spec.name
        )
    })
}

/// Says how many hot keys would have to be cached instead, if a few would do.
fn cheaper_fix(load: &Load<'_>, now: &Outcome, peak: f64) -> Option<String> {
    let Setup { cluster, common, traffic, .. } = load.setup;
    let requests: Vec<f64> = now
        .ratios
        .iter()
        .zip(&load.fair_shares)
        .map(|(ratio, fair)| ratio * fair * load.total)
        .collect();
    let bins = BinLoads { requests: &requests, fair_share: &|server| load.fair_shares[server] };
    let owners =
        |keys: &[u64]| Some(keys.iter().map(|&key| load.owners[key as usize] as usize).collect());
    let [cache, _] =
        Relief::find(common, traffic.as_ref().filter(|_| now.peak() > peak)?, &bins, peak, owners)?
            .fixes(cluster.noun);
    Some(format!(
        "There is also a fix that moves nothing. {} Try it with {}.",
        cache.text,
        cache.flags()
    ))
}

fn by_weights(
    load: &Load<'_>,
    case: &Case,
    peak: f64,
    memory: u64,
    draft: Option<Draft<'_>>,
) -> Result<Found> {
    let servers = &load.setup.cluster.servers;
    let trials = weights::search(load, case, peak, memory)?;
    // Any plan that meets the peak beats all that do not.
    let order = |trial: &weights::Trial| (trial.outcome.peak().max(peak), trial.outcome.keys_moved);
    let present = weights::Trial {
        weights: servers.iter().map(|server| server.weight).collect(),
        outcome: load.outcome_of(servers)?,
        factor: 1.0,
    };
    let chosen = trials
        .iter()
        .fold(&present, |best, trial| if order(trial) < order(best) { trial } else { best });
    let changed =
        servers.iter().zip(&chosen.weights).filter(|(server, weight)| server.weight != **weight);
    let changes: Vec<String> = changed
        .map(|(server, weight)| format!("{}: from {} to {weight}", server.name, server.weight))
        .collect();
    let of_factor = trials.iter().find(|trial| trial.factor == chosen.factor && trial.factor > 1.0);
    let caution = of_factor.map(|start| {
        format!(
            "The present weights are too coarse to tune, so all are first multiplied by {}. That alone moves {} of the keys.",
            start.factor, percent(start.outcome.keys_moved)
        )
    });
    Ok(Found {
        outcomes: [&present]
            .into_iter()
            .chain(&trials)
            .chain([chosen])
            .map(|trial| trial.outcome.clone())
            .collect(),
        action: format!("Change {}", text::counted(changes.len() as u64, "weight")),
        cautions: caution
            .into_iter()
            .chain((!changes.is_empty()).then(|| FAIR_SHARES.into()))
            .collect(),
        changes,
        rewritten: draft
            .map(|draft| draft.with_weights(&weights::with_weights(servers, &chosen.weights))),
    })
}

fn by_slots(
    load: &Load<'_>,
    slot_count: u64,
    peak: f64,
    draft: Option<Draft<'_>>,
) -> Result<Found> {
    let servers = &load.setup.cluster.servers;
    let plan = slots::search(load, slot_count, peak)?;
    let mut paths = BTreeMap::<(u32, u32), Vec<u64>>::new();
    for (slot, (&from, &to)) in
        (0..).zip(plan.owners[0].iter().zip(&plan.owners[1])).filter(|(_, (from, to))| from != to)
    {
        paths.entry((from, to)).or_default().push(slot);
    }
    let describe = |(&(from, to), slots): (&(u32, u32), &Vec<u64>)| {
        format!(
            "{} -> {}: {}",
            servers[from as usize].name,
            servers[to as usize].name,
            text::ranges(slots)
        )
    };
    Ok(Found {
        action: format!(
            "Move {}",
            text::counted(paths.values().map(Vec::len).sum::<usize>() as u64, "slot")
        ),
        changes: paths.iter().map(describe).collect(),
        cautions: Vec::new(),
        rewritten: draft.map(|draft| draft.with_slots(servers, &plan.owners)),
        outcomes: plan.outcomes,
    })
}

/// Lists the present state, the outcomes on the way that no other beats, and the chosen one.
fn sheet(outcomes: &[Outcome], peak: f64, findings: Vec<Finding>) -> Sheet {
    let chosen = &outcomes[outcomes.len() - 1];
    let mut cheaper: Vec<&Outcome> =
        outcomes.iter().filter(|outcome| outcome.keys_moved < chosen.keys_moved).collect();
    cheaper.sort_by(|a, b| a.keys_moved.total_cmp(&b.keys_moved));
    cheaper.dedup_by(|next, kept| next.peak() >= kept.peak());
    let stride = cheaper.len().div_ceil(MAX_LINES - 1).max(1);
    let shown: Vec<&Outcome> = cheaper.into_iter().step_by(stride).chain([chosen]).collect();

    let line = |(index, outcome): (usize, &&Outcome)| {
        let name = match index {
            0 => "now".into(),
            _ if index + 1 < shown.len() => index.to_string(),
            _ if outcome.peak() <= peak => "chosen".into(),
            _ => "best".into(),
        };
        (name, vec![Some(outcome.peak()), Some(outcome.keys_moved), Some(outcome.requests_moved)])
    };
    let points = shown
        .iter()
        .map(|outcome| Point {
            x: outcome.keys_moved,
            measured: Some(outcome.peak()),
            ..Point::default()
        })
        .collect();
    let [x, y] = [("keys moved", Unit::Share), ("busiest, over its fair share", Unit::Ratio)]
        .map(|(label, unit)| Axis::new(label, unit, Scale::Linear));
    Sheet {
        title: "The busiest server, against the keys that move".into(),
        subject: "plan",
        columns: vec![
            ("peak", Unit::Ratio),
            ("keys_moved", Unit::Share),
            ("requests_moved", Unit::Share),
        ],
        lines: shown.iter().enumerate().map(line).collect(),
        sets: None,
        figure: Some(
            Figure::new("Peak against movement", Mark::Curve, x, y, points)
                .guide("the peak to reach", Some(peak)),
        ),
        findings,
    }
}
