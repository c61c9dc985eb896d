//! What every experiment is about: a hash, some keys, and how often to try them.

use super::hash_params::{self, HASH, RADIX, WIDTH};
use super::key_params::{self, Context, FILE};
use super::traffic::ZIPF;
use crate::error::Result;
use crate::hash::Hash;
use crate::keys::{DIGEST_BYTES, Encoding, FileSpec, KeyFile, Keys};
use crate::scenario::{Bounds, Case, Domain, NumberOrWord, Param, ParamSpec, Value};
use crate::text;

pub(crate) const MAX_KEYS: u64 = 10u64.pow(13);
const USUAL_KEYS: u64 = 1_000_000;
/// The program itself, with its stacks, buffers and rows.
pub(crate) const PROGRAM_MEMORY: u64 = 8 << 20;

pub(crate) static N: Param<u64> = Param::optional(
    "n",
    Domain::count(1, MAX_KEYS),
    "1e6",
    "Distinct keys; for a filter, the keys that it is sized for",
)
.by_default("1e6, or a key file's distinct keys");
pub(crate) static SCALE: Param<NumberOrWord> = Param::new(
    "scale",
    Domain::number_or(Bounds::Above(0.0, 1.0), "sample"),
    "1",
    "Shrinks `n` and the sizes that go with it; \"sample\" lets a key file stand for `n` keys",
);
pub(crate) static TRIALS: Param<u64> = Param::new(
    "trials",
    Domain::count(1, 100_000),
    "1",
    "Runs, each with other generated keys and server names",
);
pub(crate) static SEED: Param<u64> = Param::new(
    "seed",
    Domain::count(0, u64::MAX),
    "0",
    "Varies generated keys and server names, never the hash",
);
pub(crate) static ALPHA: Param<f64> = Param::new(
    "alpha",
    Domain::number(Bounds::Within(1e-9, 0.5)),
    "0.001",
    "The chance that the whole scenario fails under an ideal hash",
);

pub(crate) static PARAMS: &[&ParamSpec] = &[
    &N.spec,
    &HASH.spec,
    &WIDTH.spec,
    &RADIX.spec,
    &SCALE.spec,
    &TRIALS.spec,
    &SEED.spec,
    &ALPHA.spec,
];

pub(crate) struct CommonParams {
    pub hash: Hash,
    pub keys: Keys,
    pub encoding: Encoding,
    /// `n` after scaling.
    pub n: u64,
    pub full_n: u64,
    pub scale: f64,
    pub seed: u64,
    pub trials: u64,
    pub warnings: Vec<String>,
}

impl CommonParams {
    /// For an experiment that uses exactly `n` keys.
    pub fn of_n_keys(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        Self::new(case, context, None)?.cut_to_n_keys(case)
    }

    /// For a file that is read as it is measured, so that none of its keys is known yet.
    pub(crate) fn of_stream(case: &mut Case, spec: &FileSpec) -> Result<Self> {
        let changes = |param: &&ParamSpec| {
            case.is_given(param)
                && (param.name == N.name
                    || case.value(param).and_then(Value::as_number) != Some(1.0))
        };
        let idle = [&N.spec, &SCALE.spec, &TRIALS.spec]
            .into_iter()
            .find(changes)
            .or(case.has(&ZIPF).then_some(&ZIPF.spec));
        if let Some(param) = idle {
            let message = format!(
                "`{}` has no meaning here: the file is counted whole, as it is",
                param.name
            );
            return Err(case
                .reject(&[param], message)
                .help("leave it out, or start from the experiment's own name"));
        }
        let common = Self {
            hash: hash_params::chosen(case)?,
            keys: Keys::File(KeyFile::default().into()),
            encoding: spec.encoding,
            n: 0,
            full_n: 0,
            scale: 1.0,
            seed: 0,
            trials: 1,
            warnings: Vec::from_iter(key_params::doubt(case, spec)?),
        };
        common.require_callable_hash(case, "keys are counted by their own bytes").map(|()| common)
    }

    pub(crate) fn cut_to_n_keys(self, case: &mut Case) -> Result<Self> {
        let mut common = self;
        key_params::require(case, &common.keys, common.n)?;
        if let Some(held) =
            common.keys.file().map(|file| file.len()).filter(|&held| held != common.n)
        {
            let (n, used) = (text::count(common.n), held.min(common.n));
            let (held, shown) = (text::counted(held, "distinct key"), text::count(used));
            common.warnings.push(format!(
                "`n` is {n} and the key file has {held}, so its first {shown} are used"
            ));
            (common.n, common.full_n) = (used, used);
            case.resolve(&N, used);
        }
        Ok(common)
    }

    /// `fixed_hash` is that of a program which leaves no choice.
    pub(crate) fn new(
        case: &mut Case,
        context: &Context<'_>,
        fixed_hash: Option<Hash>,
    ) -> Result<Self> {
        let asked_scale = case.get(&SCALE).and_then(NumberOrWord::number);
        if case.has(&FILE) && asked_scale.is_some_and(|scale| scale != 1.0) {
            return Err(case
                .reject(&[&SCALE], "a key file cannot be scaled by a number")
                .help("use `scale = \"sample\"` (or --set scale=sample), so that the file stands for `n` keys"));
        }
        let mut warnings = Vec::new();
        let (keys, encoding) = key_params::keys(case, context, &mut warnings)?;
        let held = keys.file().map(|file| file.len());
        let full_n = case.get(&N).or(held).unwrap_or(USUAL_KEYS);
        let scale = match (asked_scale, held) {
            (Some(scale), _) => scale,
            (None, Some(held)) if held <= full_n => held as f64 / full_n as f64,
            (None, Some(_)) => {
                return Err(case.reject(
                    &[&SCALE],
                    "the key file holds more than `n` keys, so it is no sample",
                ));
            }
            (None, None) => {
                return Err(case
                    .reject(&[&SCALE], "`scale = \"sample\"` needs a key file")
                    .help("add --keys FILE"));
            }
        };
        let n = (full_n as f64 * scale).round() as u64;
        if n == 0 {
            return Err(case.reject(
                &[&SCALE],
                format!("this scale leaves none of the {}", text::counted(full_n, "key")),
            ));
        }
        case.resolve(&N, full_n);

        let hash = hash_params::settle(case, fixed_hash, &keys, &mut warnings)?;
        case.resolve(&HASH, hash);
        Ok(Self {
            hash,
            seed: case.required(&SEED),
            trials: case.required(&TRIALS),
            warnings,
            keys,
            encoding,
            n,
            full_n,
            scale,
        })
    }

    /// Fails if the keys are all that a trial could vary, and they come from a file.
    pub(crate) fn require_varying_keys(&self, case: &Case) -> Result<()> {
        if self.trials > 1 && self.keys.file().is_some() {
            return Err(case
                .reject(
                    &[&TRIALS],
                    "every trial would be the same, because no seed varies a key file",
                )
                .help("use `trials = 1` (or --set trials=1)"));
        }
        Ok(())
    }

    /// Fails if the hash is known only by the digests in a file. `why` says what else needs one.
    pub(crate) fn require_callable_hash(&self, case: &Case, why: &str) -> Result<()> {
        match self.hash.is_given() {
            true => Err(case
                .reject(&[&HASH], format!("`hash = given` cannot be used here: {why}"))
                .help("it works for uniformity, for most tables, and for modulo and jump")),
            false => Ok(()),
        }
    }

    /// A size that shrinks with `n`.
    pub(crate) fn scaled(&self, size: u64) -> u64 {
        ((size as f64 * self.scale).round() as u64).max(1)
    }

    /// The trials that a report covers: those measured so far, or in a prediction all of them.
    pub(crate) fn trials_in<S>(&self, samples: &[S]) -> u64 {
        if samples.is_empty() { self.trials } else { samples.len() as u64 }
    }

    /// The memory that is in use whatever is measured.
    pub fn memory(&self) -> u64 {
        PROGRAM_MEMORY + self.keys.file().map_or(0, |file| file.memory())
    }

    pub(crate) fn shown(&self, key: &[u8]) -> String {
        let own = if self.hash.is_given() { DIGEST_BYTES } else { 0 };
        text::from_bytes(&self.encoding.encode(&key[own..]))
    }
}
