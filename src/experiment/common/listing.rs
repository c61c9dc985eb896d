//! Keys one by one, for the commands that print something for each.

use std::borrow::Cow;

use super::hash_params::HASH;
use super::params::{self, CommonParams};
use super::stream::pieces;
use super::traffic::{self, Traffic};
use super::{Context, key_params};
use crate::error::Result;
use crate::hash::HASHES;
use crate::keys::{BATCH, BatchBuffer, DIGEST_BYTES, FileSpec, Indices, TrialSeed, Zipf};
use crate::scenario::{Case, Schema};

pub(crate) enum Listing {
    /// A file as it stands: in order, with its repeats and empty lines.
    Lines(FileSpec),
    /// The distinct keys that an experiment would use, or under Zipf skew its requests.
    Drawn(CommonParams, Option<Zipf>),
}

impl Listing {
    /// The parameters that describe keys, so that one list of `--set` serves a run too.
    pub fn schema() -> Schema {
        let params = [params::PARAMS, key_params::PARAMS, traffic::PARAMS].concat();
        Schema { name: "key", params, metrics: Vec::new() }
    }

    pub fn as_run(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        // Some schemes have no `hash` parameter, and no listing hashes anything.
        let common = CommonParams::new(case, context, (!case.has(&HASH)).then_some(HASHES[0]))?
            .cut_to_n_keys(case)?;
        let zipf = Traffic::of(case, &common).and_then(Traffic::into_zipf);
        Ok(Self::Drawn(common, zipf))
    }

    pub fn as_written(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        match key_params::file_spec(case) {
            Some(spec) => Ok(Self::Lines(spec)),
            None => Self::as_run(case, context),
        }
    }

    pub fn warnings(&self) -> Result<Vec<String>> {
        match self {
            Self::Lines(spec) => spec.doubt().map(Vec::from_iter),
            Self::Drawn(common, _) => Ok(common.warnings.clone()),
        }
    }

    /// A key as a file would have it.
    pub fn written<'k>(&self, key: &'k [u8]) -> Cow<'k, [u8]> {
        let (encoding, has_digest) = match self {
            Self::Lines(spec) => (spec.encoding, spec.digests.is_some()),
            Self::Drawn(common, _) => (common.encoding, common.hash.is_given()),
        };
        encoding.encode(&key[if has_digest { DIGEST_BYTES.min(key.len()) } else { 0 }..])
    }

    pub fn for_each_key(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (common, zipf) = match self {
            Self::Lines(spec) => return spec.for_each_key(|key, _| visit(key)).map(drop),
            Self::Drawn(common, zipf) => (common, zipf),
        };
        let trial_seed = TrialSeed::new(common.seed, 0);
        let (keys, mut buffer, mut picked) =
            (common.keys.for_trial(trial_seed), BatchBuffer::default(), [0; BATCH]);
        for batch in pieces(0..zipf.map_or(common.n, |zipf| zipf.requests), BATCH as u64) {
            let indices = match zipf {
                None => Indices::Run(batch),
                Some(zipf) => {
                    let picked = &mut picked[..(batch.end - batch.start) as usize];
                    zipf.draw(trial_seed, batch.start, picked);
                    Indices::Listed(picked)
                }
            };
            keys.read(indices, &mut buffer).iter().try_for_each(&mut visit)?;
        }
        keys.check()
    }
}
