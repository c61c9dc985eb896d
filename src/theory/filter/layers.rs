//! Filters that are asked before each insert, and stacks of them.

use super::outlook::{BitsSet, Excess};
use super::{FprModel, Hashes};

/// How many of `keys` new keys test as present on arrival: the sum of the rates that they meet.
pub(crate) fn dropped(keys: f64, rate_holding: impl Fn(f64) -> f64) -> f64 {
    const STEPS: f64 = 100.0;
    if keys <= STEPS {
        return (1..keys.round() as u32).map(|held| rate_holding(held.into())).sum();
    }
    // Simpson's rule, on steps that are finer at the start, where an overfull filter changes most.
    let at = |step: f64| {
        let along = step / STEPS;
        let weight = if step == STEPS { 1.0 } else { 2.0 + 2.0 * (step % 2.0) };
        weight * 2.0 * along * rate_holding((keys - 0.5) * along * along)
    };
    (1..=STEPS as u32).map(|step| at(step.into())).sum::<f64>() * (keys - 0.5) / (3.0 * STEPS)
}

/// How many keys a filter is offered before it has counted `capacity` of them as new.
pub(crate) fn offered_until(capacity: f64, rate_holding: impl Fn(f64) -> f64) -> f64 {
    (0..3).fold(capacity, |offered, _| {
        // Newton's method: each further key counts with the chance that it is no false positive.
        let missing = capacity - (offered - dropped(offered, &rate_holding));
        offered + missing / (1.0 - rate_holding(offered)).max(0.5)
    })
}

/// Layers that fill in turn, each given as the keys that fill it and its outlook by keys offered.
pub(crate) fn layered<F: Fn(f64) -> FprModel>(
    keys: f64,
    layers: impl Iterator<Item = (f64, F)>,
) -> FprModel {
    let mut all = FprModel::steady(0.0, Hashes { keys, width: None });
    let (mut set, mut rate_variance) = (BitsSet::default(), 0.0);
    // The keys not yet placed, and the variance of that number.
    let (mut left, mut left_variance) = (keys, 0.0);
    for (index, (room, outlook_holding)) in layers.enumerate() {
        let passing = 1.0 - all.rate();
        let offered = room.min(left * passing);
        let layer = outlook_holding(offered);
        if index == 0 && keys <= room {
            return layer;
        }
        // The keys that reach a layer are a sample of those left, and are unsure as those are.
        let spread =
            (left_variance + offered * (1.0 - passing) + (offered * all.rate() * all.cv).powi(2))
                .sqrt();
        let is_last = left * passing < room + 5.0 * spread;
        let further = outlook_holding(offered + if is_last { spread } else { 0.0 });
        let (own, own_further) =
            (layer.bits_set.unwrap_or_default(), further.bits_set.unwrap_or_default());
        set.mean += own.mean;
        set.variance += own.variance + (own_further.mean - own.mean).powi(2);
        set.of += own.of;
        rate_variance +=
            (layer.own_rate * layer.cv).powi(2) + (further.rate() - layer.rate()).powi(2);

        let (a, b) = (all.excess, layer.excess);
        all.excess =
            Excess { least: a.least + b.least, likely: a.likely + b.likely, most: a.most + b.most };
        all.own_rate += (1.0 - all.own_rate) * layer.own_rate;
        all.cv = rate_variance.sqrt() / all.own_rate.max(f64::MIN_POSITIVE);
        left_variance = spread * spread + offered * layer.rate();
        left = (left - offered / passing).max(0.0);
    }
    FprModel { bits_set: Some(set), ..all }
}
