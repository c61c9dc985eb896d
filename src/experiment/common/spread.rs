//! How keys fell into buckets, which both a bucket count and a chained table come down to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Report;
use super::report::mean_of;
use crate::hash::Reducer;
use crate::record::{Cause, Harm, Metric};
use crate::record::{Note, Statistic};
use crate::theory::Alpha;
use crate::theory::distribution::{Binomial, Distribution};
use crate::theory::occupancy::Occupancy;

const MAX_BARS: u64 = 32;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Spread {
    pub occupancy: Occupancy,
    /// Of each class of buckets about its own mean.
    pub chi_square: f64,
    pub favoured_keys: u64,
    /// How many buckets have each load.
    buckets_by_load: BTreeMap<u64, u64>,
}

fn sum_of_powers(buckets_by_load: &BTreeMap<u64, u64>, power: u32) -> u128 {
    buckets_by_load
        .iter()
        .map(|(&load, &count)| u128::from(load).pow(power) * u128::from(count))
        .sum()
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
        let sum = |power| sum_of_powers(&buckets_by_load, power);
        let occupancy = Occupancy::new(sum(1) as u64, sum(0) as u64);
        let chi_square = if occupancy.keys > 0 { occupancy.chi_square_of(sum(2)) } else { 0.0 };
        Self { occupancy, chi_square, favoured_keys: 0, buckets_by_load }
    }

    /// The same for buckets of which `planned` may know some to be favoured.
    pub fn against(
        planned: Occupancy,
        reducer: Reducer,
        loads: impl Iterator<Item = u64> + Clone,
    ) -> Self {
        let Some(digests) = planned.digests else { return Self::of(loads) };
        let of_class = |is_favoured: bool| {
            let own = (0..)
                .zip(loads.clone())
                .filter(|&(bucket, _)| reducer.favours(bucket, digests) == is_favoured);
            Self::of(own.map(|(_, load)| load))
        };
        let (mut all, favoured) = (of_class(false), of_class(true));
        favoured
            .buckets_by_load
            .iter()
            .for_each(|(&load, count)| *all.buckets_by_load.entry(load).or_default() += count);
        Self {
            occupancy: Occupancy { keys: all.occupancy.keys + favoured.occupancy.keys, ..planned },
            chi_square: all.chi_square + favoured.chi_square,
            favoured_keys: favoured.occupancy.keys,
            ..all
        }
    }

    /// With all buckets about one mean, favoured or not.
    pub fn plain_chi_square(&self) -> f64 {
        self.occupancy.chi_square_of(sum_of_powers(&self.buckets_by_load, 2))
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
pub(crate) fn add_histogram(
    report: &mut Report,
    metric: &Metric,
    occupancy: Occupancy,
    (spreads, trials): (&[&Spread], u64),
    alpha: Alpha,
) {
    let all = occupancy.buckets as f64;
    let (above, rare) =
        (|load| occupancy.sum_at(load, |tails| tails.above) / all, 0.025 / all.max(50.0));
    let low = occupancy.first_load(|load| occupancy.sum_at(load, |tails| tails.below) / all >= rare)
        as u64;
    let high = occupancy.first_load(|load| above(load) <= rare) as u64 + 1;
    let width = (high - low + 1).div_ceil(MAX_BARS);
    let bars = (high - low) / width + 1;
    // A hash that is more even than chance also misses this shape, and does no harm by it.
    let chi_square = mean_of(spreads, |spread| spread.chi_square);
    let is_even = chi_square.is_some_and(|chi_square| chi_square < occupancy.chi_square_mean());
    for bar in 0..bars {
        let start = low + bar * width;
        let least = if bar == 0 { 0 } else { start };
        let most = if bar == bars - 1 { u64::MAX } else { start + width - 1 };
        let chance = (above(least as f64 - 1.0) - above(most as f64)).clamp(0.0, 1.0);
        let band =
            Binomial { draws: occupancy.buckets * trials, chance }.band(alpha.bonferroni(bars));
        let range = match (least, most) {
            (_, u64::MAX) => format!("{least} keys or more"),
            _ if least == most => String::new(),
            _ => format!("{least} to {most} keys"),
        };
        report.add(
            metric
                .reading(mean_of(spreads, |spread| spread.buckets_with(least, most)))
                .at(start as f64)
                .theory(chance * occupancy.buckets as f64)
                .band(band.per(trials as f64))
                .harm(if is_even { Harm::Neither } else { Harm::Both })
                .on_failure(Cause::PoorHash, "chance would not give this many buckets this load")
                .note(range)
                .and_note(Note::Trials(Statistic::Mean, trials)),
        );
    }
}
