//! Why a filter misses its target, and what would mend it.

use super::Bloom;
use crate::filter::MOST_POSITIONS;
use crate::record::Cause;
use crate::text;
use crate::theory::bloom::{self, Model};

/// A rate may be this many times its target. Rounding k and the size costs a few percent anyway.
pub(super) const TOLERANCE: f64 = 1.25;

/// The cause for which `model`, sized for `capacity` keys, is above `target` or was measured to be.
pub(super) fn missed_target(
    study: &Bloom,
    model: Model,
    capacity: u64,
    target: f64,
) -> (Cause, String) {
    let hash = study.subject.hash.name;
    let keys = text::counted(model.keys.round() as u64, "key");
    let rate = model.rate();
    if rate <= target * 1.05 {
        let note = format!(
            "{hash} is poor on these keys: an ideal hash gives {}; try xxh3 or siphash13",
            text::rate(rate)
        );
        return (Cause::PoorHash, note);
    }
    if model.floor() > (rate - target) / 2.0 {
        let note = format!(
            "{hash} has {} bits, too few for {keys}: {} of absent keys share a member's whole hash; use {} bits or more",
            model.width,
            text::rate(model.floor()),
            bloom::width_needed(model.keys, target)
        );
        return (Cause::NarrowHash, note);
    }
    let best_k = bloom::best_k(bloom::bits_for(model.keys, target), model.keys, MOST_POSITIONS);
    let needed = bloom::bits_for_k(model.keys, target, best_k) as u64;
    let fix = format!(
        "{} takes {} bits ({}) and k = {best_k}",
        text::rate(target),
        text::count(needed),
        text::bytes(needed.div_ceil(8))
    );
    if model.keys > capacity as f64 * 1.001 {
        (
            Cause::Overfull,
            format!("the filter is sized for {} and holds {keys}; {fix}", text::count(capacity)),
        )
    } else {
        let size = text::count(model.bits as u64);
        (
            Cause::Undersized,
            format!("{size} bits with k = {} give {} on {keys}; {fix}", model.k, text::rate(rate)),
        )
    }
}
