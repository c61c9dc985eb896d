//! Shares and loads against what chance would leave them.

use std::collections::HashMap;

use super::cluster::fair_shares;
use super::laws::Expected;
use super::measure::Sample;
use super::metrics::{
    CV, IMBALANCE, LOAD, LOAD_PEAK_TO_MEAN, MIN_TO_MEAN, PEAK_TO_MEAN, SHARE, WORST_PEAK_TO_MEAN,
};
use super::results::{Fault, Results, times};
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::record::{Cause, Finding, Row, RowBuilder, Verdict};
use crate::record::{Note, Statistic};
use crate::scheme::Scheme;
use crate::text;

pub(super) fn add(report: &mut Report, results: &Results<'_>) {
    add_summary(report, results);
    add_servers(report, results);
    results.plot(report, &SHARE, "Each server's share", "share");
    results.plot(report, &LOAD, "Keys routed to each server", "keys");
    let finding = conclude(report, results);
    report.findings.push(finding);
}

fn judged(reading: RowBuilder, expected: Expected, (cause, why): &Fault) -> RowBuilder {
    expected.judge(reading.on_failure(*cause, why))
}

fn add_summary(report: &mut Report, results: &Results<'_>) {
    let Results { study, samples, alpha, trials, .. } = *results;
    let mut add = |reading, expected| _ = report.add(judged(reading, expected, &results.of_points));
    let rings = study.rings_in(trials);
    let (summary, mean) = (study.laws.summary(rings, alpha), Note::Trials(Statistic::Mean, rings));
    let peak = |sample: &Sample| sample.of_shares.peak;
    add(PEAK_TO_MEAN.reading(mean_of(samples, peak)).note(mean.clone()), summary.peak);
    if study.rings_in(study.common.trials) > 1 {
        let worst = WORST_PEAK_TO_MEAN.reading(max_of(samples, peak));
        let mut expected = summary.peak;
        expected.theory = None;
        add(worst.note(Note::Trials(Statistic::Worst, rings)), expected);
    }
    add(
        MIN_TO_MEAN.reading(mean_of(samples, |sample| sample.of_shares.min)).note(mean.clone()),
        summary.min,
    );
    let cv = mean_of(samples, |sample| sample.of_shares.cv_squared).map(f64::sqrt);
    // That of one ring, whatever the trials: a cluster has only one.
    let luck = summary.cv.theory.map(|cv| cv / (2.0 * (study.cluster.size() - 1) as f64).sqrt());
    add(
        CV.reading(cv).std_dev(luck).note(Note::Trials(Statistic::RootMeanSquare, rings)),
        summary.cv,
    );

    let (draws, fault) = match study.laws.has_ring() {
        true => (results.circles(), &results.of_points),
        false => (trials, &results.of_keys),
    };
    if let Some(band) = study.laws.imbalance_band(draws, alpha) {
        let imbalance = mean_of(samples, |sample| sample.imbalance.unwrap_or_default());
        let reading = IMBALANCE.reading(imbalance).note(Note::Trials(Statistic::Mean, draws));
        report.add(judged(reading, Expected::new(1.0, band), fault));
    }
}

fn add_servers(report: &mut Report, results: &Results<'_>) {
    let Results { study, samples, alpha, trials, .. } = *results;
    let (laws, first) = (&study.laws, samples.first());
    let fair = fair_shares(&study.cluster.servers);
    // Servers that are alike have one law, and a band is slow to find.
    let kind = |server: usize| (laws.means[server].to_bits(), fair[server].to_bits());
    let mut known = HashMap::new();
    for (server, name) in results.names.iter().enumerate() {
        let reading = SHARE.reading(first.map(|sample| sample.shares[server])).labelled(name);
        let expected = *known.entry(kind(server)).or_insert_with(|| laws.share(server, alpha));
        report.add(if laws.means[server] == 0.0 {
            reading
                .exactly(fair[server], "")
                .on_failure(Cause::NoPoints, "its weight rounds to no points")
        } else {
            judged(reading, expected, &results.of_points)
        });
    }
    let mut known = HashMap::new();
    for (server, name) in results.names.iter().enumerate() {
        let share = first.filter(|_| !laws.has_routed_shares()).map(|sample| sample.shares[server]);
        let expected = known.entry((kind(server), share.map(f64::to_bits)));
        let expected = *expected.or_insert_with(|| laws.load(server, share, alpha));
        let reading = LOAD.reading(first.map(|sample| sample.loads[server] as f64)).labelled(name);
        report.add(judged(reading, expected, &results.of_keys));
    }

    let peak = LOAD_PEAK_TO_MEAN.reading(mean_of(samples, |sample| sample.of_loads.peak));
    let are_keys_uneven = report.rows_of(&LOAD).any(|row| row.verdict == Verdict::Fail);
    let fault = if are_keys_uneven { &results.of_keys } else { &results.of_points };
    report.add(judged(
        peak.note(Note::Trials(Statistic::Mean, trials)),
        laws.load_peak(alpha.bonferroni(trials)),
        fault,
    ));
}

fn conclude(report: &Report, results: &Results<'_>) -> Finding {
    let row = |metric| report.rows_of(metric).next().expect("the summary was added");
    let (peak, min) = (row(&PEAK_TO_MEAN), row(&MIN_TO_MEAN));
    let (size, rings) =
        (text::count(results.names.len() as u64), results.study.rings_in(results.trials));
    let mut sentence = match (peak.measured.zip(min.measured), rings) {
        (None, _) => format!("The busiest of {size} servers is compared with its fair share."),
        (Some((peak, min)), _) => format!(
            "{} busiest of {size} servers holds {} its fair share, and the idlest {}.",
            if rings > 1 {
                format!("Over {}, the", text::counted(rings, "trial"))
            } else {
                "The".into()
            },
            times(peak),
            times(min)
        ),
    };
    sentence += &match (peak.theory, peak.high) {
        (Some(mean), Some(most)) => {
            format!(
                " Chance gives the busiest {} on average, and up to {}.",
                times(mean),
                times(most)
            )
        }
        (Some(mean), None) => format!(" Theory gives the busiest {}.", times(mean)),
        (None, _) => String::new(),
    };
    let failures = || report.rows.iter().filter(|row| row.verdict == Verdict::Fail);
    // A server with no points has a finding of its own, which explains whatever else fails.
    let failure = failures().next().filter(|_| !results.study.laws.means.contains(&0.0));
    if let Some(Row { label, note, .. }) = failure {
        let at = if label.is_empty() { String::new() } else { format!(" at {label}") };
        sentence += &format!(
            " It fails{at}: {}.",
            note.first().map(ToString::to_string).unwrap_or_default()
        );
    }
    Finding {
        cause: failure.and_then(|row| row.cause),
        examples: results.samples.first().map(|first| extremes(first, results)).unwrap_or_default(),
        ..Finding::new(None, sentence, formula(results, row(&CV).theory))
    }
}

/// The busiest server and the idlest.
fn extremes(first: &Sample, results: &Results<'_>) -> Vec<String> {
    let fair = fair_shares(&results.study.cluster.servers);
    let ratio = |&server: &usize| first.shares[server] / fair[server];
    let by_ratio = |a: &usize, b: &usize| ratio(a).total_cmp(&ratio(b));
    let ends = [(0..fair.len()).max_by(by_ratio), (0..fair.len()).min_by(by_ratio)];
    let described = |server: usize| {
        let (share, fair) = (text::percent(first.shares[server]), text::percent(fair[server]));
        format!("{}: a share of {share}, for {fair} of the weight", results.names[server])
    };
    ends.into_iter().flatten().map(described).collect()
}

fn formula(results: &Results<'_>, cv: Option<f64>) -> String {
    let (cluster, keys) = (&results.study.cluster, text::count(results.study.common.n));
    let (size, cv) = (cluster.size(), cv.map(text::number).unwrap_or_default());
    let points = text::count(cluster.scheme.total_points(&cluster.servers));
    let is_weighted =
        cluster.servers.iter().any(|server| server.weight != cluster.servers[0].weight);
    match cluster.scheme {
        _ if cluster.copies > 1 => {
            format!("each key has {} copies, on servers drawn in turn by weight", cluster.copies)
        }
        Scheme::Ring(_) if is_weighted => {
            format!("a server with v of the V = {points} points has the share Beta(v, V − v)")
        }
        Scheme::Ring(_) => {
            format!("CV = √((N − 1) / (V + 1)) = √(({size} − 1) / ({points} + 1)) = {cv}")
        }
        Scheme::Bounded { epsilon, .. } => {
            format!("load ≤ ⌈(1 + ε) × n × fair share⌉, with ε = {epsilon} and n = {keys}")
        }
        Scheme::MultiProbe { probes, .. } => {
            format!(
                "with many servers, peak / mean tends to P / (P − 1) = {probes} / {}",
                probes - 1
            )
        }
        Scheme::Maglev { table_size } => {
            format!(
                "each server owns ⌊M / N⌋ or ⌈M / N⌉ slots: {} / {size}",
                text::count(table_size)
            )
        }
        Scheme::RedisCluster => format!("each node owns a range of about 16,384 / {size} slots"),
        _ if is_weighted => {
            format!("a server's keys are Binomial({keys}, its share of the weight)")
        }
        _ => format!("CV = √((N − 1) / n) = √(({size} − 1) / {keys}) = {cv}"),
    }
}
