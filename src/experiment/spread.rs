//! How keys fell into buckets, which both a bucket count and a chained table come down to.

use std::collections::BTreeMap;

use super::Report;
use super::report::{mean_of, trials_note};
use crate::record::{Cause, Harm, Metric};
use crate::theory::law::{Binomial, Law};
use crate::theory::occupancy::Occupancy;
use crate::theory::{Band, Risk};

const MOST_BARS: u64 = 32;

#[derive(Clone)]
pub(super) struct Spread {
    pub occupancy: Occupancy,
    /// How many buckets have each load.
    buckets_by_load: BTreeMap<u64, u64>,
}

impl Spread {
    pub fn of(loads: impl Iterator<Item = u64>) -> Self {
        // With many buckets nearly all loads are small, and an array counts those far faster.
        let (mut small, mut buckets_by_load) = ([0; 256], BTreeMap::new());
        for load in loads {
            match small.get_mut(load as usize) {
                Some(count) => *count += 1,
                None => *buckets_by_load.entry(load).or_default() += 1,
            }
        }
        buckets_by_load.extend((0..).zip(small).filter(|&(_, count)| count > 0));
        let keys = buckets_by_load.iter().map(|(load, count)| load * count).sum();
        Self {
            occupancy: Occupancy { keys, buckets: buckets_by_load.values().sum() },
            buckets_by_load,
        }
    }

    pub fn chi_square(&self) -> f64 {
        let squares = self
            .buckets_by_load
            .iter()
            .map(|(&load, &count)| u128::from(load).pow(2) * u128::from(count));
        self.occupancy.chi_square_of(squares.sum())
    }

    pub fn max_load(&self) -> f64 {
        self.buckets_by_load.last_key_value().map_or(0.0, |(&load, _)| load as f64)
    }

    pub fn empty_buckets(&self) -> f64 {
        self.buckets_with(0, 0)
    }

    fn buckets_with(&self, least: u64, most: u64) -> f64 {
        self.buckets_by_load.range(least..=most).map(|(_, count)| count).sum::<u64>() as f64
    }
}

/// Adds a histogram of loads, whose bars are fixed by theory and whose end bars take the rest.
pub(super) fn add_histogram(
    report: &mut Report,
    metric: &Metric,
    occupancy: Occupancy,
    (spreads, trials): (&[&Spread], u64),
    risk: Risk,
) {
    let load = occupancy.load();
    let Band { low, high } = load.band(Risk(0.05).split(occupancy.buckets.max(50)));
    let (low, high) = (low as u64, high as u64 + 1);
    let width = (high - low + 1).div_ceil(MOST_BARS);
    let bars = (high - low) / width + 1;
    // A hash that is more even than chance also misses this shape, and does no harm by it.
    let chi_square = mean_of(spreads, |spread| spread.chi_square());
    let is_even = chi_square.is_some_and(|chi_square| chi_square < occupancy.chi_square_mean());
    for bar in 0..bars {
        let start = low + bar * width;
        let least = if bar == 0 { 0 } else { start };
        let most = if bar == bars - 1 { u64::MAX } else { start + width - 1 };
        let chance =
            (load.tails(least as f64 - 1.0).above - load.tails(most as f64).above).max(0.0);
        let band = Binomial { draws: occupancy.buckets * trials, chance }.band(risk.split(bars));
        let range = match (least, most) {
            (_, u64::MAX) => format!("{least} keys or more"),
            _ if least == most => String::new(),
            _ => format!("{least} to {most} keys"),
        };
        let notes =
            [range, trials_note("mean", trials)].into_iter().filter(|note| !note.is_empty());
        report.add(
            metric
                .reading(mean_of(spreads, |spread| spread.buckets_with(least, most)))
                .at(start as f64)
                .theory(chance * occupancy.buckets as f64)
                .band(band.per(trials as f64))
                .harm(if is_even { Harm::Neither } else { Harm::Both })
                .fault(Cause::PoorHash, "chance would not give this many buckets this load")
                .note(notes.collect::<Vec<_>>().join("; ")),
        );
    }
}
