//! Who takes over when servers leave, and which one it is worst to lose.

use super::changes::Change;
use super::cluster::fair_shares;
use super::laws::BalanceModel;
use super::measure::Sample;
use super::metrics::{PEAK_TO_MEAN_AFTER_REMOVE, PEAK_WITHOUT, REQUESTS_AFTER_REMOVE};
use super::results::{Results, times};
use crate::experiment::Report;
use crate::experiment::common::report::mean_of;
use crate::record::Finding;
use crate::record::{Note, Statistic};
use crate::text;

const NAMED_HEIRS: usize = 3;

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    let Results { study, samples, alpha, trials, ref names, .. } = *results;
    let Some(change) = results.removal() else { return };
    let (cluster, first) = (&study.cluster, samples.first());
    let (survivors, places) = (change.applied(&cluster.servers), change.places(cluster.size()));
    let keys = (study.common.n * cluster.copies as u64) as f64;
    let total = study.traffic.as_ref().map_or(keys, |traffic| traffic.total());

    let is_by_chance = study.traffic.is_none() && !study.changes.tries_each();
    let theory = is_by_chance
        .then(|| BalanceModel::of(cluster, &survivors, study.common.n).load_peak(alpha).theory);
    let peak = mean_of(samples, |sample| sample.loss.as_ref().map_or(0.0, |loss| loss.peak));
    let reading = PEAK_TO_MEAN_AFTER_REMOVE.reading(peak).theory(theory.flatten());
    report.add(reading.note(Note::Trials(Statistic::Mean, trials)));

    let mut fair = vec![0.0; names.len()];
    places
        .iter()
        .zip(fair_shares(&survivors))
        .for_each(|(&place, share)| fair[place as usize] = share);
    for (server, name) in names.iter().enumerate() {
        let requests = first.and_then(|sample| Some(sample.loss.as_ref()?.requests[server]));
        let reading =
            REQUESTS_AFTER_REMOVE.reading(requests).labelled(name).theory(total * fair[server]);
        report.add(reading.note(if fair[server] == 0.0 { "removed" } else { "" }));
    }
    results.plot(report, &REQUESTS_AFTER_REMOVE, "Each server after the removal", what(results));
    if study.changes.tries_each() {
        for (server, name) in names.iter().enumerate() {
            report.add(
                PEAK_WITHOUT
                    .reading(first.map(|sample| sample.peaks_without[server]))
                    .labelled(name),
            );
        }
        results.plot(
            report,
            &PEAK_WITHOUT,
            "Busiest survivor, by the server that is lost",
            "peak / mean",
        );
    }
    report.findings.extend(first.and_then(|first| conclude(results, first, change, &fair, total)));
}

fn what(results: &Results<'_>) -> &'static str {
    if results.study.traffic.is_some() { "requests" } else { "keys" }
}

fn conclude(
    results: &Results<'_>,
    first: &Sample,
    change: &Change,
    fair: &[f64],
    total: f64,
) -> Option<Finding> {
    let (loss, names, what) = (first.loss.as_ref()?, &results.names, what(results));
    let before = |server: usize| match &first.traffic {
        Some(traffic) => traffic.by_bin[server],
        None => first.loads[server] as f64,
    };
    let gain = |&server: &usize| loss.requests[server] - before(server);
    let ratio = |&server: &usize| loss.requests[server] / fair[server];
    let mut heirs: Vec<usize> = (0..names.len()).filter(|&server| fair[server] > 0.0).collect();
    let busiest = heirs.iter().copied().max_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
    heirs.retain(|server| gain(server) > 0.0);
    heirs.sort_by(|a, b| gain(b).total_cmp(&gain(a)));

    let held: f64 = change.changed(names.len()).into_iter().map(before).sum();
    let opening = match results.study.changes.tries_each() {
        true => format!("The worst server to lose is {}. Without it", results.who(change)),
        false => format!("Without {}", results.who(change)),
    };
    let sentence = format!(
        "{opening}, {} of the {what} need another server, and the load rises on {}. \
         The busiest is then `{}`, at {} its fair share.",
        text::percent(held / total),
        text::counted(heirs.len() as u64, "server"),
        names[busiest],
        times(loss.peak)
    );
    let described = |&server: &usize| {
        let (from, to) = (before(server) / total, loss.requests[server] / total);
        format!(
            "{}: from {} of the {what} to {}",
            names[server],
            text::percent(from),
            text::percent(to)
        )
    };
    let examples = heirs.iter().take(NAMED_HEIRS).map(described).collect();
    Some(Finding { examples, ..Finding::new(None, sentence, String::new()) })
}
