//! The keys that move when servers join or leave.

use super::changes::Change;
use super::laws::mean_shares;
use super::measure::{Moved, Sample};
use super::metrics::{
    LEAST_MOVED_ON_ADD, LEAST_MOVED_ON_REMOVE, MOVED_NEEDLESSLY, MOVED_ON_ADD, MOVED_ON_REMOVE,
};
use super::results::Results;
use crate::experiment::Report;
use crate::experiment::common::report::mean_of;
use crate::record::{Cause, Finding};
use crate::record::{Note, Statistic};
use crate::scheme::Scheme;
use crate::text;
use crate::theory::distribution::{Binomial, Distribution};
use crate::theory::{Alpha, Band, ring};

/// What a change should move, as shares of all copies.
struct Forecast {
    moved: Option<f64>,
    band: Option<Band>,
    /// The part that goes to newcomers, or that leavers held.
    forced: f64,
    /// Whether nothing else may move.
    is_stable: bool,
    formula: String,
}

impl Results<'_> {
    /// The removal to report: with `each`, the worst in the first trial, or else the heaviest server.
    pub fn removal(&self) -> Option<&Change> {
        let (servers, leaves) = (&self.study.cluster.servers, &self.study.changes.leaves);
        let heaviest =
            || (0..leaves.len()).max_by(|&a, &b| servers[a].weight.total_cmp(&servers[b].weight));
        let worst = self.samples.first().and_then(|first| Some(first.loss.as_ref()?.number));
        leaves.get(worst.or_else(heaviest)?)
    }

    /// A lone server by its name, and several by their number.
    pub fn who(&self, change: &Change) -> String {
        match change {
            Change::Join(newcomers) if newcomers.len() == 1 => format!("`{}`", newcomers[0].name),
            Change::Leave(leavers) if leavers.len() == 1 => format!("`{}`", self.names[leavers[0]]),
            _ => text::counted(change.changed(self.names.len()).len() as u64, "server"),
        }
    }
}

fn forecast(results: &Results<'_>, change: &Change, alpha: Alpha) -> Forecast {
    let (cluster, routed) = (&results.study.cluster, results.study.common.n * results.trials);
    let (scheme, before, after) =
        (&cluster.scheme, &cluster.servers, change.applied(&cluster.servers));
    let (larger, smaller) =
        if after.len() > before.len() { (&after, before) } else { (before, &after) };
    let (many, few) = (larger.len() as u64, smaller.len() as u64);
    let changed = change.changed(before.len());
    let stayers = Change::Leave(changed.clone()).places(larger.len());
    let means = mean_shares(cluster, larger);
    let forced = changed.iter().map(|&server| means[server]).sum::<f64>().min(1.0);
    let by_key = |chance: f64| Binomial { draws: routed, chance }.band(alpha).per(routed as f64);
    let (moved, band, formula) = match scheme {
        _ if cluster.copies > 1 => (Some(forced), None, "its share of the copies".into()),
        Scheme::Ring(_) => {
            let (had, has) = (scheme.points(larger), scheme.points(smaller));
            let own: u64 = changed.iter().map(|&server| had[server]).sum();
            let pairs =
                || stayers.iter().zip(&has).map(|(&server, &has)| (had[server as usize], has));
            // Ketama shares its points out afresh, so servers that stay gain or lose some too.
            let others: u64 = pairs().map(|(had, has)| had.abs_diff(has)).sum();
            let all = own + pairs().map(|(had, has)| had.max(has)).sum::<u64>();
            let band = (others == 0)
                .then(|| ring::arc_keys_band(own, all, results.circles(), routed, alpha));
            let formula = format!("{} / {} points", text::count(own + others), text::count(all));
            (Some((own + others) as f64 / all as f64), band, formula)
        }
        Scheme::Modulo => {
            let chance = ring::moved_by_modulo(many, &stayers);
            (
                Some(chance),
                Some(by_key(chance)),
                format!("those whose digest mod {many} and mod {few} name different servers"),
            )
        }
        Scheme::Jump => {
            let chance = ring::moved_by_jump(many, &stayers);
            let formula = match changed[0] as u64 == few {
                true => format!("{} / {many}", many - few),
                false => "nearly all the keys of each later server, whose number changes".into(),
            };
            (Some(chance), Some(by_key(chance)), formula)
        }
        Scheme::Rendezvous => {
            (Some(forced), Some(by_key(forced)), "its share of the weight".into())
        }
        Scheme::MultiProbe { .. } => {
            (Some(forced), None, format!("{} / {many} on average", many - few))
        }
        Scheme::RedisCluster => (
            Some(forced),
            None,
            format!("{} / {many} of the slots, if they are rebalanced", many - few),
        ),
        Scheme::Maglev { .. } | Scheme::Bounded { .. } => (None, None, "its share and more".into()),
    };
    let is_stable =
        scheme.is_stable() || (matches!(scheme, Scheme::Jump) && changed[0] as u64 == few);
    Forecast { moved, band, forced, is_stable, formula }
}

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let Results { study, samples, alpha, trials, .. } = *results;
    let (cluster, mean) = (&study.cluster, Note::Trials(Statistic::Mean, trials));
    let held = (study.common.n * cluster.copies as u64) as f64;
    let (mut needless, mut needless_theory, mut is_stable) = (None, Some(0.0f64), true);
    let changes: Vec<&Change> = study.changes.join.iter().chain(results.removal()).collect();
    for &change in &changes {
        let is_join = matches!(change, Change::Join(_));
        let (all_metric, least_metric, verb) = match is_join {
            true => (&MOVED_ON_ADD, &LEAST_MOVED_ON_ADD, "Adding"),
            false => (&MOVED_ON_REMOVE, &LEAST_MOVED_ON_REMOVE, "Removing"),
        };
        let moved = |sample: &Sample| {
            if is_join { sample.join } else { sample.loss.as_ref().map(|loss| loss.moved) }
        };
        let share = |part: fn(Moved) -> u64| {
            mean_of(samples, |sample| moved(sample).map_or(0, part) as f64).map(|keys| keys / held)
        };
        let (all, least) = (share(|moved| moved.all), share(|moved| moved.forced));
        let extra = share(|moved| moved.all - moved.forced);
        // The worst of several is held to a band that all of them should keep.
        let tried = if is_join { 1 } else { study.changes.leaves.len() as u64 };
        let forecast = forecast(results, change, alpha.bonferroni(tried));
        let band = forecast.band.filter(|_| tried == 1 || trials == 1);
        let (cause, why) = &results.of_points;
        report.add(
            all_metric
                .reading(all)
                .theory(forecast.moved)
                .band(band)
                .on_failure(*cause, why)
                .note(mean.clone()),
        );
        report.add(least_metric.reading(least).theory(forecast.forced).note(mean.clone()));

        let extra_theory = forecast.moved.map(|moved| moved - forecast.forced);
        let extra_theory = extra_theory.map(|extra| if extra < 1e-9 { 0.0 } else { extra });
        needless = needless.into_iter().chain(extra).reduce(f64::max);
        needless_theory = needless_theory.zip(extra_theory).map(|(a, b)| a.max(b));
        is_stable &= forecast.is_stable;

        let (what, least) = (
            if cluster.copies > 1 { "copies" } else { "keys" },
            text::percent(least.unwrap_or(forecast.forced)),
        );
        let outcome = match (all.or(forecast.moved).map(text::percent), extra.or(extra_theory)) {
            (Some(all), Some(extra)) if extra > 0.0 => format!(
                "{all} of the {what}: {least} that must move, and {} between servers that stay",
                text::percent(extra)
            ),
            (Some(all), _) => format!("{all} of the {what}, and none between servers that stay"),
            (None, _) => format!("at least {least} of the {what}"),
        };
        let cause =
            extra.or(extra_theory).filter(|&extra| extra > 0.0).map(|_| Cause::NeedlessMoves);
        let sentence = format!("{verb} {} moves {outcome}.", results.who(change));
        let finding = Finding::new(cause, sentence, format!("moved = {}", forecast.formula));
        report.findings.push(finding);
    }
    if !changes.is_empty() {
        let reading = MOVED_NEEDLESSLY.reading(needless);
        report.add(match is_stable {
            true => {
                reading.exactly(0.0, "under this scheme no key may move between servers that stay")
            }
            false => reading.theory(needless_theory),
        });
    }
}
