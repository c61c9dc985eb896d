//! A bitmap's size, which is that of its largest key.

use crate::error::Result;
use crate::experiment::common::key_params::{FILE, KIND};
use crate::experiment::common::params::{CommonParams, N};
use crate::experiment::common::stream::pieces;
use crate::filter::integer;
use crate::keys::{BATCH, BatchBuffer, Indices, Keys};
use crate::scenario::{Case, ParamSpec};
use crate::text;

const ALL_INTEGERS: f64 = 4_294_967_296.0;

/// The bits that it takes now and at full scale. Fails on a key that no bitmap can hold.
///
/// `chooser` is the parameter that asked for a bitmap.
pub(crate) fn universes(
    case: &Case,
    chooser: &ParamSpec,
    common: &mut CommonParams,
    keys: u64,
    full_keys: f64,
) -> Result<[f64; 2]> {
    if full_keys > ALL_INTEGERS {
        let message = format!(
            "a bitmap holds 32-bit integers, and there are not {} of them",
            text::number(full_keys)
        );
        return Err(case.reject(&[&N, chooser], message));
    }
    let bits_for = |common: &CommonParams, key: &[u8]| {
        match integer(key, common.encoding) {
        Some(integer) => Ok(f64::from(integer) + 1.0),
        None => Err(case
            .reject(&[&FILE, &KIND, chooser], format!("a bitmap cannot hold the key `{}`", text::excerpt(&common.shown(key))))
            .help("it holds 0 to 4294967295, with no leading zeros, or IPv4 addresses; try `keys.kind = \"integers\"`")),
    }
    };
    let generator = match &common.keys {
        Keys::Generated(generator) => generator,
        file => {
            let mut buffer = BatchBuffer::default();
            let largest = pieces(0..keys, BATCH as u64).try_fold(0.0, |largest, run| {
                let batch = file.read(Indices::Run(run), &mut buffer);
                batch.iter().try_fold(largest, |largest, key| {
                    bits_for(common, key).map(|bits| bits.max(largest))
                })
            });
            return largest.map(|bits| [bits, bits.max(full_keys)]);
        }
    };
    let unshifted =
        |keys: u64| bits_for(common, &common.keys.key(keys.min(generator.capacity()) - 1));
    let universes = [
        bits_for(common, &common.keys.key(0)).and(unshifted(keys))?,
        unshifted(full_keys.round() as u64)?,
    ];
    if common.seed == 0 && common.trials == 1 {
        return Ok(universes);
    }
    // A seed moves the counter anywhere among the 32-bit integers.
    let bounded =
        Keys::Generated(generator.up_to(u32::MAX.into()).unwrap_or_else(|| generator.clone()));
    if let Keys::Generated(generator) = &bounded {
        bits_for(common, &bounded.key(generator.capacity() - 1))?;
    }
    common.keys = bounded;
    Ok([ALL_INTEGERS; 2])
}
