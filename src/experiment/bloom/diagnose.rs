//! Why a filter misses its target, and what would mend it.

use super::design::{Design, Goal, Request, Shape};
use super::params::{FilterKind, IndexKind};
use crate::filter::{MAX_POSITIONS, Scheme};
use crate::record::Cause;
use crate::text;
use crate::theory::filter::{self as theory, BloomModel, Hashes, Stepping};

/// A rate may be this many times its target. Rounding k and the size costs a few percent anyway.
pub(super) const TOLERANCE: f64 = 1.25;

/// The cause for which `design` is above `target`, or was measured to be.
pub(super) fn missed_target(design: &Design, target: f64) -> (Cause, String) {
    let rate = design.outlook().rate();
    if rate <= target * 1.05 && design.outlook().is_rough {
        let flaw = double_hashing(design).expect("only LevelDB's model is rough");
        return (flaw.cause, flaw.note);
    } else if rate <= target * 1.05 {
        let (hash, ideal) = (design.request.hash.name, text::rate(rate));
        return (
            Cause::PoorHash,
            format!(
                "{hash} is poor on these keys: an ideal hash gives {ideal}; try xxh3 or siphash13"
            ),
        );
    }
    // Each flaw is taken away in turn. The one to name is that whose absence helps most.
    let flaws = [
        narrow_hash(design, target),
        narrow_index(design),
        double_hashing(design),
        overfull(design, target),
    ];
    let worst =
        flaws.into_iter().flatten().min_by(|a, b| a.rate_without.total_cmp(&b.rate_without));
    match worst.filter(|flaw| rate - flaw.rate_without > (rate - target) / 3.0) {
        Some(flaw) => (flaw.cause, flaw.note),
        None => {
            let (bits, keys, k) = (text::number(design.bits), keys(design.keys), design.k);
            let note = format!(
                "{bits} bits with k = {k} give {} on {keys}; {}",
                text::rate(rate),
                what_it_takes(design, target)
            );
            (Cause::Undersized, note)
        }
    }
}

pub(super) fn no_room(design: &Design, held: f64) -> String {
    format!(
        "the filter is sized for {} and was full after {} of {}; size it for them all",
        text::number(design.capacity),
        text::number(held.round()),
        keys(design.keys)
    )
}

struct Flaw {
    cause: Cause,
    rate_without: f64,
    note: String,
}

fn keys(count: f64) -> String {
    text::counted(count.round() as u64, "key")
}

fn narrow_hash(design: &Design, target: f64) -> Option<Flaw> {
    let (Request { hash, width, .. }, floor) = (design.request, design.outlook().hashes.floor());
    let harm = match floor > 0.0 {
        true => format!("{} of absent keys share a member's whole hash", text::rate(floor)),
        false => format!(
            "it reaches only 2^{width} of the filter's {} bits evenly",
            text::number(design.bits)
        ),
    };
    let fix = match design.request.kind.fixed_hash() {
        Some(_) => "build smaller filters, each with fewer keys".into(),
        None => format!("use {} bits or more", theory::width_needed(design.keys, target)),
    };
    Some(Flaw {
        cause: Cause::NarrowHash,
        rate_without: design.with(Request { width: 128, ..design.request }).outlook().rate(),
        note: format!(
            "{} has {width} bits, too few for {}: {harm}; {fix}",
            hash.name,
            keys(design.keys)
        ),
    })
}

fn narrow_index(design: &Design) -> Option<Flaw> {
    let range = design.request.range_per_key? * design.capacity;
    let (values, bits) = (text::number(range.round()), text::number(design.bits));
    let harm = match range < design.bits {
        true => format!(
            "the index reaches only {values} of the {bits} bits ({})",
            text::percent(range / design.bits)
        ),
        false => format!(
            "the index has {values} values, which name some of the {bits} bits more often than others"
        ),
    };
    let rate_without =
        design.with(Request { range_per_key: None, ..design.request }).outlook().rate();
    let note = format!("{harm}; a 64-bit index gives {}", text::rate(rate_without));
    Some(Flaw { cause: Cause::NarrowIndex, rate_without, note })
}

fn double_hashing(design: &Design) -> Option<Flaw> {
    let Shape::BloomFilter(_, scatter) = design.shape else { return None };
    let shape =
        Shape::BloomFilter(Scheme::Mixed, BloomModel { stepping: Stepping::None, ..scatter });
    let rate_without = Design { shape, ..design.clone() }.outlook().rate();
    let fix = match design.request.kind {
        FilterKind::Standard => "`index = \"mixed\"`",
        _ => "a filter that mixes each position afresh",
    };
    let harm = match scatter.stepping {
        Stepping::None => return None,
        Stepping::Rotated => {
            "LevelDB steps by a rotation of its one hash, which ties its positions \
                              together and leaves the third under 200,000 values"
                .into()
        }
        _ => format!(
            "double hashing adds {} in a filter of only {} bits",
            text::rate(design.outlook().rate() - rate_without),
            text::number(design.bits)
        ),
    };
    let note = format!("{harm}; {fix} gives {}", text::rate(rate_without));
    Some(Flaw { cause: Cause::DoubleHashing, rate_without, note })
}

fn overfull(design: &Design, target: f64) -> Option<Flaw> {
    (design.keys > design.capacity * 1.001).then(|| Flaw {
        cause: Cause::Overfull,
        rate_without: design.holding(design.capacity).rate(),
        note: format!(
            "the filter is overfull: it is sized for {} and holds {}; {}",
            text::number(design.capacity),
            keys(design.keys),
            what_it_takes(design, target)
        ),
    })
}

/// The size that meets the target: of this kind of filter if one does, or else of a standard one.
fn what_it_takes(design: &Design, target: f64) -> String {
    let request = Request {
        goal: Goal::Rate(target),
        k: None,
        index: IndexKind::Mixed,
        range_per_key: None,
        width: 128,
        ..design.request
    };
    let own = request.design(design.keys, design.keys);
    let (filter, bits, k) = if request.kind != FilterKind::Standard
        && request.kind != FilterKind::OneHash
        && own.outlook().rate() <= TOLERANCE * target
    {
        (request.kind, own.bits, own.k)
    } else {
        let k = theory::best_k(theory::bits_for(design.keys, target), design.keys, MAX_POSITIONS);
        // The formula is too hopeful of a filter that is a few bytes long.
        let (least, hashes) =
            (theory::bits_for_k(design.keys, target, k), Hashes { keys: design.keys, width: None });
        let meets =
            |bits: &f64| BloomModel::ideal(*bits, k).outlook(hashes).rate() <= 1.001 * target;
        (
            FilterKind::Standard,
            (0..64).map(|more| least + f64::from(more)).find(meets).unwrap_or(least),
            k,
        )
    };
    let (target, bytes) = (text::rate(target), text::bytes((bits / 8.0).ceil() as u64));
    format!(
        "{target} takes a {filter} filter of {} bits ({bytes}) with k = {k}",
        text::number(bits)
    )
}
