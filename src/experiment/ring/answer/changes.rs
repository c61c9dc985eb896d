//! Says what moves when servers join or leave, and who takes over.

use crate::experiment::ring::changes::Change;
use crate::experiment::ring::forecast::{Forecast, MeasuredMoves};
use crate::experiment::ring::results::Results;
use crate::record::{Cause, Finding};
use crate::text;

const MAX_NAMED_SERVERS: usize = 3;

pub(super) fn moves(results: &Results<'_>, change: &Change) -> Finding {
    let measured = MeasuredMoves::new(results, change);
    let forecast = Forecast::new(results, change);
    let moved = measured.moved.or(forecast.moved()).map(text::percent);
    let necessary = text::percent(measured.necessary.unwrap_or(forecast.necessary));
    let needless = measured.needless.or(forecast.needless()).filter(|&share| share > 0.0);

    let noun = if results.setup.cluster.copies > 1 { "copies" } else { "keys" };
    let outcome = match (moved, needless) {
        (Some(moved), Some(needless)) => format!(
            "{moved} of the {noun}: {necessary} that must move, and {} between servers that stay",
            text::percent(needless)
        ),
        (Some(moved), None) => format!("{moved} of the {noun}, and none between servers that stay"),
        (None, _) => format!("at least {necessary} of the {noun}"),
    };
    let verb = match change {
        Change::Join(_) => "If you added",
        Change::Leave(_) => "If you removed",
    };
    let sentence = format!("{verb} {}, it would move {outcome}.", results.describe_changed(change));
    let cause = needless.map(|_| Cause::NeedlessMoves);
    let result =
        forecast.moved().map(|share| format!(" = {}", text::percent(share))).unwrap_or_default();
    Finding::new(cause, sentence, format!("theory: {}{result}", forecast.formula))
}

/// Says which servers take over the load of those that leave.
pub(super) fn takeover(results: &Results<'_>) -> Option<Finding> {
    let change = results.reported_removal()?;
    let first = results.samples.first()?;
    let removal = first.removal.as_ref()?;
    let names = &results.names;
    let total = results.setup.total_load();
    let noun = results.setup.load_noun();
    let fair_shares = results.fair_shares_after(change);

    let load_before = |server: usize| match &first.traffic {
        Some(traffic) => traffic.by_bin[server],
        None => first.loads[server] as f64,
    };
    let gain = |&server: &usize| removal.loads[server] - load_before(server);
    let ratio = |&server: &usize| removal.loads[server] / fair_shares[server];
    let survivors = (0..names.len()).filter(|&server| fair_shares[server] > 0.0);
    let busiest = survivors.clone().max_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
    let mut gainers: Vec<usize> = survivors.filter(|server| gain(server) > 0.0).collect();
    gainers.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
    let displaced: f64 = change.changed(names.len()).into_iter().map(load_before).sum();

    let leavers = results.describe_changed(change);
    let opening = if results.setup.changes.removes_each() {
        format!("The worst server to lose is {leavers}. Without it")
    } else {
        format!("Without {leavers}")
    };
    let sentence = format!(
        "{opening}, {} of the {noun} need another server, and the load rises on {}. \
         The busiest is then `{}`, at {} its fair share.",
        text::percent(displaced / total),
        text::counted(gainers.len() as u64, "server"),
        names[busiest],
        text::times(removal.peak)
    );
    let describe = |&server: &usize| {
        let [from, to] =
            [load_before(server), removal.loads[server]].map(|load| text::percent(load / total));
        format!("{}: from {from} of the {noun} to {to}", names[server])
    };
    let examples = gainers.iter().take(MAX_NAMED_SERVERS).map(describe).collect();
    Some(Finding { examples, ..Finding::new(None, sentence, String::new()) })
}
