//! What a search costs in the finished table, against chance.

use super::measure::Outcome;
use super::metrics::{
    CHAIN_HISTOGRAM, LONGEST_CHAIN, PROBES_HIT, PROBES_HIT_BY_LOAD, PROBES_MISS,
    PROBES_MISS_BY_LOAD,
};
use super::{Resize, TableKind};
use crate::experiment::Report;
use crate::experiment::common::report::{max_of, mean_of};
use crate::experiment::common::spread::{Spread, add_histogram};
use crate::record::{Axis, Cause, Figure, Mark, Metric, RowBuilder, Scale, Series, Unit};
use crate::record::{Note, Statistic};
use crate::table::Probes;
use crate::theory::Alpha;
use crate::theory::occupancy::Occupancy;
use crate::theory::probing::{Probing, Search};

/// Knuth's means are exact, but the bands round them hold only from this size and up to this load.
const MIN_KEYS_FOR_BAND: u64 = 100;
const HIGHEST_LOAD_FOR_BAND: f64 = 0.9;

pub(super) fn add(report: &mut Report, study: &Resize, outcomes: &[&Outcome], alpha: Alpha) {
    let why = format!(
        "{} makes searches for these keys longer than chance allows",
        study.common.hash.name
    );
    match study.kind {
        TableKind::Std => {}
        TableKind::Linear => add_probes(report, study, outcomes, &why, alpha),
        _ => add_chains(report, study, outcomes, &why, alpha),
    }
}

fn add_chains(report: &mut Report, study: &Resize, outcomes: &[&Outcome], why: &str, alpha: Alpha) {
    let spreads: Vec<&Spread> =
        outcomes.iter().filter_map(|outcome| outcome.chains.as_ref()).collect();
    let planned = Occupancy::new(study.common.n, study.schedule.final_capacity)
        .of_width(study.common.hash.width);
    let occupancy = spreads.first().map_or(planned, |spread| spread.occupancy);
    let trials = study.common.trials_in(outcomes);
    let cost = |chi_square| occupancy.chain_hit_cost(chi_square);
    // Where a narrow hash favours some buckets, only the chains' own lengths are judged.
    let band = occupancy.chi_square_band(trials, alpha).filter(|_| occupancy.digests.is_none());
    let bias = occupancy.modulo_bias(study.common.hash.width);
    report.add(
        PROBES_HIT
            .reading(mean_of(&spreads, |spread| cost(spread.plain_chi_square())))
            .theory(cost(occupancy.buckets as f64 - 1.0 + bias))
            .band(band.map(|band| band.map(cost)))
            .on_failure(Cause::PoorHash, why)
            .note(Note::Trials(Statistic::Mean, trials)),
    );
    let load = |occupancy: Occupancy| occupancy.keys as f64 / occupancy.buckets as f64;
    let miss = PROBES_MISS.reading(mean_of(&spreads, |spread| load(spread.occupancy)));
    report.add(miss.theory(load(planned)).note("with chaining this is the load, under any hash"));
    report.add(
        LONGEST_CHAIN
            .reading(max_of(&spreads, |spread| spread.max_load()))
            .theory(occupancy.max_load_mean(trials))
            .band(occupancy.max_load_band(trials, alpha))
            .on_failure(Cause::PoorHash, why)
            .note(Note::Trials(Statistic::Largest, trials)),
    );
    add_histogram(report, &CHAIN_HISTOGRAM, occupancy, (&spreads, trials), alpha);
    let axis = |label, unit| Axis::new(label, unit, Scale::Linear);
    let (x, y) = (axis("entries in a chain", Unit::Entries), axis("buckets", Unit::Buckets));
    let points = report.points(&CHAIN_HISTOGRAM);
    report.figures.push(Figure::new("Histogram of chain lengths", Mark::Histogram, x, y, points));
}

type Kind = (&'static str, [&'static Metric; 2], fn(Probing) -> Search, fn(&Probes) -> f64);

fn add_probes(report: &mut Report, study: &Resize, outcomes: &[&Outcome], why: &str, alpha: Alpha) {
    let (slots, trials, stops) =
        (study.schedule.final_capacity, study.common.trials_in(outcomes), study.load_stops());
    let kinds: [Kind; 2] = [
        ("hit", [&PROBES_HIT, &PROBES_HIT_BY_LOAD], Probing::hit, |probes| probes.hit),
        ("miss", [&PROBES_MISS, &PROBES_MISS_BY_LOAD], Probing::miss, |probes| probes.miss),
    ];
    let mut series = Vec::new();
    for (name, [last, by_load], distribution, value) in kinds {
        let judged = |metric: &Metric, seen: Vec<&Probes>, keys: u64, alpha| -> RowBuilder {
            let probing =
                seen.first().map_or(Probing { keys, slots }, |&&Probes { keys, slots, .. }| {
                    Probing { keys, slots }
                });
            let has_band =
                probing.keys >= MIN_KEYS_FOR_BAND && probing.load() <= HIGHEST_LOAD_FOR_BAND;
            let reading = metric
                .reading(mean_of(&seen, |probes| value(probes)))
                .theory(distribution(probing).mean);
            let reading = reading.band(has_band.then(|| distribution(probing).band(trials, alpha)));
            reading.on_failure(Cause::PoorHash, why).note(Note::Trials(Statistic::Mean, trials))
        };
        let finished = outcomes.iter().filter_map(|outcome| outcome.probes.last()).collect();
        report.add(judged(last, finished, study.common.n, alpha));
        for (stop, &keys) in stops.iter().enumerate() {
            let seen = outcomes
                .iter()
                .filter_map(|outcome| outcome.probes.split_last()?.1.get(stop))
                .collect();
            report.add(
                judged(by_load, seen, keys, alpha.bonferroni(stops.len() as u64))
                    .at(keys as f64 / slots as f64),
            );
        }
        series.push(Series { name: name.into(), points: report.points(by_load) });
    }
    let (x, y) = (
        Axis::new("load", Unit::Ratio, Scale::Linear),
        Axis::new("slots visited", Unit::Entries, Scale::Auto),
    );
    report.figures.push(Figure {
        series,
        ..Figure::new("Probes as the load rises", Mark::Curve, x, y, Vec::new())
    });
}
