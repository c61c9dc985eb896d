//! Turns a case's `[keys]` parameters into its keys.

use super::Context;
use super::hash_params::{RADIX, WIDTH, has_given_hash};
use super::key_params::{
    COLUMN, DIGEST_COLUMN, ENCODING, FILE, KIND, LOAD_COLUMN, START, STRIDE, TEMPLATE,
};
use crate::error::Result;
use crate::keys::{DigestSpec, Encoding, FileSpec, Generator, Keys, Kind, Pattern, Template};
use crate::scenario::Case;
use crate::text;

/// Says how to read the case's key file, if it has one.
pub(crate) fn file_spec(case: &Case) -> Option<FileSpec> {
    Some(FileSpec {
        input: case.get(&FILE)?,
        column: case.get(&COLUMN),
        load_column: case.get(&LOAD_COLUMN),
        encoding: case.get(&ENCODING).unwrap_or(Encoding::Text),
        digests: has_given_hash(case).then(|| DigestSpec {
            column: case.get(&DIGEST_COLUMN),
            radix: case.required(&RADIX),
            width: case.get(&WIDTH).map(|width| width as u32),
        }),
    })
}

/// Warns if the start of the key file suggests that it is being read in the wrong way.
pub(crate) fn format_warning(case: &Case, spec: &FileSpec) -> Result<Option<String>> {
    spec.format_warning("--column").map_err(|error| case.blame(&[&FILE], error))
}

/// Reads or generates the case's keys, and says how to print them.
pub(crate) fn open(
    case: &mut Case,
    context: &Context<'_>,
    warnings: &mut Vec<String>,
) -> Result<(Keys, Encoding)> {
    let (keys, encoding) = match file_spec(case) {
        Some(spec) => {
            let encoding = spec.encoding;
            warnings.extend(format_warning(case, &spec)?);
            let file = context.load_keys(spec).map_err(|error| case.blame(&[&FILE], error))?;
            case.record_file_digest(&FILE, Some(file.digest));
            warnings.extend_from_slice(&file.summary.warnings);
            (Keys::File(file), encoding)
        }
        None => generate(case)?,
    };
    case.resolve(&ENCODING, encoding);
    Ok((keys, encoding))
}

fn generate(case: &Case) -> Result<(Keys, Encoding)> {
    let pattern = match case.get(&TEMPLATE) {
        Some(text) => Pattern::Template(
            Template::for_keys(&text).map_err(|error| case.blame(&[&TEMPLATE], error))?,
        ),
        None => Pattern::Kind(case.required(&KIND)),
    };
    let natural = match pattern {
        Pattern::Kind(Kind::Integers) => Encoding::U64,
        Pattern::Kind(Kind::Random) => Encoding::Hex,
        _ => Encoding::Text,
    };
    let encoding = case.get(&ENCODING).unwrap_or(natural);
    if encoding != natural && encoding != Encoding::Hex {
        return Err(case
            .reject(&[&ENCODING], "these keys cannot be printed in that encoding")
            .help("leave it out, or use hex"));
    }
    let generator = Generator::new(pattern, case.get(&START), case.get(&STRIDE).unwrap_or(1))
        .ok_or_else(|| {
            case.reject(&[&START], "`keys.start` is beyond the last key of this kind")
        })?;
    Ok((Keys::Generated(generator), encoding))
}

/// Fails if the generator runs out before it has given `needed` distinct keys.
pub(crate) fn require_capacity(case: &Case, keys: &Keys, needed: u64) -> Result<()> {
    match keys {
        Keys::Generated(generator) if generator.capacity() < needed => {
            let [capacity, needed] = [generator.capacity(), needed].map(text::count);
            let message =
                format!("there are only {capacity} such keys, and the run needs {needed}");
            Err(case
                .reject(&[&STRIDE, &START, &KIND], message)
                .help("lower `n`, `keys.start` or `keys.stride`, or choose another kind"))
        }
        _ => Ok(()),
    }
}
