//! Filters that are asked before each insert, and stacks of them.

use super::fpr_model::BitsSet;
use super::{Digests, FprModel};

/// The number of `keys` new keys that test as present on arrival. It is the sum of the rates that
/// they meet, where `rate_holding` gives the rate of the filter by the keys already in it.
pub(crate) fn dropped(keys: f64, rate_holding: impl Fn(f64) -> f64) -> f64 {
    const STEPS: f64 = 100.0;
    if keys <= STEPS {
        return (1..keys.round() as u32).map(|held| rate_holding(held.into())).sum();
    }
    // This is Simpson's rule after the substitution held = keys × t², which makes the steps finer at
    // the start, where an overfull filter changes most.
    let term = |step: f64| {
        let t = step / STEPS;
        let weight = if step == STEPS { 1.0 } else { 2.0 + 2.0 * (step % 2.0) };
        weight * 2.0 * t * rate_holding((keys - 0.5) * t * t)
    };
    (1..=STEPS as u32).map(|step| term(step.into())).sum::<f64>() * (keys - 0.5) / (3.0 * STEPS)
}

/// The number of keys that a filter is offered before it has counted `capacity` of them as new.
pub(crate) fn offered_until(capacity: f64, rate_holding: impl Fn(f64) -> f64) -> f64 {
    // This is Newton's method: each further key counts unless it is a false positive.
    let mut offered = capacity;
    for _ in 0..3 {
        let missing = capacity - (offered - dropped(offered, &rate_holding));
        offered += missing / (1.0 - rate_holding(offered)).max(0.5);
    }
    offered
}

/// Models layers that fill in turn. A probe passes the stack if it passes any layer.
///
/// Each layer is given as the keys that fill it, and its model by the keys offered to it.
pub(crate) fn layered<F: Fn(f64) -> FprModel>(
    keys: f64,
    layers: impl Iterator<Item = (f64, F)>,
) -> FprModel {
    let mut stack = FprModel::constant(0.0, Digests::ideal(keys));
    let mut set = BitsSet::default();
    let mut rate_variance = 0.0;
    let mut keys_left = keys;
    let mut keys_left_variance = 0.0;
    for (index, (capacity, model_holding)) in layers.enumerate() {
        let passing = 1.0 - stack.rate();
        let offered = capacity.min(keys_left * passing);
        let layer = model_holding(offered);
        if index == 0 && keys <= capacity {
            return layer;
        }
        // The keys that reach a layer are a sample of those left, whose number is uncertain too.
        // That uncertainty changes the fill only of the last layer, since the others are full.
        let std_dev = (keys_left_variance
            + offered * (1.0 - passing)
            + (offered * stack.rate() * stack.cv).powi(2))
        .sqrt();
        let is_last = keys_left * passing < capacity + 5.0 * std_dev;
        let fuller = model_holding(offered + if is_last { std_dev } else { 0.0 });

        let layers_set = layer.bits_set.unwrap_or_default();
        set.mean += layers_set.mean;
        set.variance += layers_set.variance
            + (fuller.bits_set.unwrap_or_default().mean - layers_set.mean).powi(2);
        set.total += layers_set.total;
        rate_variance +=
            (layer.base_rate * layer.cv).powi(2) + (fuller.rate() - layer.rate()).powi(2);
        stack.excess.min += layer.excess.min;
        stack.excess.likely += layer.excess.likely;
        stack.excess.max += layer.excess.max;
        stack.base_rate += (1.0 - stack.base_rate) * layer.base_rate;
        stack.cv = rate_variance.sqrt() / stack.base_rate.max(f64::MIN_POSITIVE);
        keys_left_variance = std_dev * std_dev + offered * layer.rate();
        keys_left = (keys_left - offered / passing).max(0.0);
    }
    FprModel { bits_set: Some(set), ..stack }
}
