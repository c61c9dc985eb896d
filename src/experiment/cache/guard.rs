//! What stands between an absent id and the database.

use super::{BITS, GUARD, P};
use crate::error::Result;
use crate::experiment::common::bitmap;
use crate::experiment::common::params::CommonParams;
use crate::experiment::common::stream::Stream;
use crate::filter::{BloomFilter, Filter, Index, MAX_POSITIONS, Scheme};
use crate::scenario::Case;
use crate::theory::filter::{self as theory, BloomModel, FprModel, Hashes};

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum GuardKind {
    None,
    Negative,
    Bitmap,
    OneHash,
    Bloom,
}

pub(super) struct Guard {
    pub kind: GuardKind,
    /// Its filter, if it is one, and what chance does with that.
    pub filter: Option<(Index, FprModel)>,
}

impl Guard {
    pub fn of(case: &Case, common: &mut CommonParams) -> Result<Self> {
        let (kind, hash, keys) = (case.required(&GUARD), common.hash, common.n as f64);
        let bits = |for_rate: &dyn Fn(f64) -> f64| match case.get(&BITS) {
            Some(bits) => common.scaled(bits) as f64,
            None => for_rate(case.required(&P)).min(1e18),
        };
        let (scheme, bits, k, outlook) = match kind {
            GuardKind::None | GuardKind::Negative => return Ok(Self { kind, filter: None }),
            GuardKind::Bitmap => {
                let [bits, _] =
                    bitmap::universes(case, &GUARD, common, common.n, common.full_n as f64)?;
                (Scheme::Integer(common.encoding), bits, 1, FprModel::of_bitmap(bits, keys))
            }
            GuardKind::OneHash => {
                let bits = bits(&|rate| theory::bits_for_k(keys, rate, 1));
                let scatter = BloomModel {
                    range: Some(f64::from(hash.width).exp2()),
                    ..BloomModel::ideal(bits, 1)
                };
                (Scheme::Digest, bits, 1, scatter.outlook(Hashes { keys, width: None }))
            }
            GuardKind::Bloom => {
                let bits = bits(&|rate| theory::bits_for(keys, rate));
                let k = theory::best_k(bits, keys, MAX_POSITIONS);
                (
                    Scheme::Mixed,
                    bits,
                    k,
                    BloomModel::ideal(bits, k).outlook(Hashes { keys, width: Some(hash.width) }),
                )
            }
        };
        Ok(Self {
            kind,
            filter: Some((Index { scheme, hash, k, bits: bits as u64, range: None }, outlook)),
        })
    }

    pub fn bytes(&self) -> u64 {
        self.filter.map_or(0, |(index, _)| index.bits.div_ceil(8))
    }

    /// The share of absent ids that it lets through to the cache.
    pub fn rate(&self) -> f64 {
        self.filter.map_or(1.0, |(_, outlook)| outlook.rate())
    }

    /// The bytes that it takes to build, beside its own.
    pub fn scratch(&self, threads: u64) -> u64 {
        self.filter.map_or(0, |_| BloomFilter::ample_scratch(self.bytes(), threads))
    }

    pub fn build(&self, rows: Stream<'_>, count: u64) -> Result<Option<BloomFilter>> {
        let Some((index, _)) = self.filter else { return Ok(None) };
        let mut filter = BloomFilter::new(
            index,
            0..index.bits,
            self.scratch(rayon::current_num_threads() as u64),
        )?;
        filter.insert_all(&rows, 0..count).map(|_| Some(filter))
    }
}
