//! Keys one by one, for the commands that print something for each.

use std::borrow::Cow;

use super::hash_params::HASH;
use super::stream::pieces;
use super::subject::{self, Subject};
use super::traffic::{self, Traffic};
use super::{Context, key_params};
use crate::error::Result;
use crate::hash::HASHES;
use crate::keys::{BATCH, BatchBuffer, DIGEST_BYTES, Draw, FileSpec, Indices, Zipf};
use crate::scenario::{Case, Schema};

pub(crate) enum Listing {
    /// A file as it stands: in order, with its repeats and empty lines.
    Lines(FileSpec),
    /// The distinct keys that an experiment would use, or under Zipf skew its requests.
    Drawn(Subject, Option<Zipf>),
}

impl Listing {
    /// The parameters that describe keys, so that one list of `--set` serves a run too.
    pub fn schema() -> Schema {
        let params = [subject::PARAMS, key_params::PARAMS, traffic::PARAMS].concat();
        Schema { name: "key", params, metrics: Vec::new() }
    }

    pub fn as_run(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        // Some schemes have no `hash` parameter, and no listing hashes anything.
        let subject = Subject::new(case, context, (!case.has(&HASH)).then_some(HASHES[0]))?
            .cut_to_n_keys(case)?;
        let zipf = Traffic::of(case, &subject).and_then(Traffic::into_zipf);
        Ok(Self::Drawn(subject, zipf))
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
            Self::Drawn(subject, _) => Ok(subject.warnings.clone()),
        }
    }

    /// A key as a file would have it.
    pub fn written<'k>(&self, key: &'k [u8]) -> Cow<'k, [u8]> {
        let (encoding, has_digest) = match self {
            Self::Lines(spec) => (spec.encoding, spec.digests.is_some()),
            Self::Drawn(subject, _) => (subject.encoding, subject.hash.is_given()),
        };
        encoding.encode(&key[if has_digest { DIGEST_BYTES.min(key.len()) } else { 0 }..])
    }

    pub fn for_each_key(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (subject, zipf) = match self {
            Self::Lines(spec) => return spec.for_each_key(|key, _| visit(key)).map(drop),
            Self::Drawn(subject, zipf) => (subject, zipf),
        };
        let draw = Draw::new(subject.seed, 0);
        let (keys, mut buffer, mut picked) =
            (subject.keys.drawn(draw), BatchBuffer::default(), [0; BATCH]);
        for batch in pieces(0..zipf.map_or(subject.n, |zipf| zipf.requests), BATCH as u64) {
            let indices = match zipf {
                None => Indices::Run(batch),
                Some(zipf) => {
                    let picked = &mut picked[..(batch.end - batch.start) as usize];
                    zipf.draw(draw, batch.start, picked);
                    Indices::Listed(picked)
                }
            };
            keys.read(indices, &mut buffer).iter().try_for_each(&mut visit)?;
        }
        keys.check()
    }
}
