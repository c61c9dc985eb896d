//! Each kind of filter at a given size: how it is built, and its theory.

use std::ops::Range;

use super::params::{
    ADDRESS_BITS, BITS, BITS_PER_KEY, FILTER, FilterKind, INDEX, IndexKind, K, P, SCALING,
};
use crate::error::Result;
use crate::experiment::common::params::CommonParams;
use crate::filter::profiles::{self, Layer};
use crate::filter::{
    Blocked, Blocks, BloomFilter, Cuckoo, Filter, Fuse, Index, MAX_POSITIONS, RedisBloom, Scheme,
};
use crate::hash::Hash;
use crate::keys::Encoding;
use crate::scenario::Case;
use crate::theory::filter::{self as theory, Block, BloomModel, FprModel, Hashes, Stepping};

/// An index this wide is as good as any, and sums of wider ones would overflow.
const WIDEST_NARROW_INDEX: u64 = 56;
/// Beyond this, sizes are lower than any program would take a rate.
const LOWEST_RATE: f64 = 1e-30;

#[derive(Clone, Copy)]
pub(super) enum Goal {
    Rate(f64),
    BitsPerKey(f64),
}

/// What the scenario asks for, at any number of keys.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub kind: FilterKind,
    pub goal: Goal,
    pub k: Option<u32>,
    pub index: IndexKind,
    /// The values that a narrow index can take, for each key of capacity.
    pub range_per_key: Option<f64>,
    pub is_scaling: bool,
    pub hash: Hash,
    /// The width that theory gives the hash.
    pub width: u32,
    pub encoding: Encoding,
    /// A bitmap's size, which follows from its keys.
    pub universe: f64,
}

#[derive(Clone)]
pub(super) enum Shape {
    BloomFilter(Scheme, BloomModel),
    Blocked(Blocks),
    Cuckoo {
        buckets: f64,
        fingerprint_bits: u32,
    },
    Fuse {
        fingerprint_bits: u32,
    },
    /// Each layer, with the keys offered to it by the time that it is full.
    Layers(Vec<(Layer, f64)>),
}

#[derive(Clone)]
pub(super) struct Design {
    pub request: Request,
    pub shape: Shape,
    /// The keys that it is sized for, and those that it is given.
    pub capacity: f64,
    pub keys: f64,
    pub bits: f64,
    /// The bits, buckets or slots that a key has.
    pub k: u32,
}

impl FilterKind {
    /// The hash of a program that leaves no choice.
    pub fn fixed_hash(self) -> Option<Hash> {
        match self {
            Self::Guava => Hash::named("murmur3-128"),
            Self::Parquet => Hash::named("xxh64"),
            Self::Bitmap => Hash::named("identity"),
            Self::Leveldb => Some(profiles::LEVELDB_HASH),
            Self::Redisbloom => Some(profiles::REDIS_HASH),
            Self::Standard | Self::Blocked | Self::OneHash | Self::Cuckoo | Self::Fuse => None,
        }
    }
}

/// Up to a whole number, unless only the rounding of a division put it above one.
fn whole(bits: f64) -> f64 {
    (bits * (1.0 - 4.0 * f64::EPSILON)).ceil().max(1.0)
}

fn scatter_of(layer: &Layer) -> BloomModel {
    BloomModel { stepping: Stepping::Wrapping, ..BloomModel::ideal(layer.bits, layer.k) }
}

impl Request {
    pub fn of(case: &Case, common: &CommonParams, universe: f64) -> Self {
        let full_n = common.full_n as f64;
        let goal = match (case.get(&P), case.get(&BITS_PER_KEY)) {
            (Some(p), _) => Goal::Rate(p),
            (_, Some(bits_per_key)) => Goal::BitsPerKey(bits_per_key),
            _ => Goal::BitsPerKey(case.required(&BITS) as f64 / full_n),
        };
        let address_bits = case.get(&ADDRESS_BITS).filter(|&bits| bits <= WIDEST_NARROW_INDEX);
        let kind = case.required(&FILTER);
        Self {
            kind,
            goal,
            k: case.get(&K).map(|k| k as u32),
            index: case.get(&INDEX).unwrap_or(IndexKind::Mixed),
            range_per_key: address_bits.map(|bits| (1u64 << bits) as f64 / full_n),
            is_scaling: case.get(&SCALING).unwrap_or(true),
            hash: common.hash,
            // Guava steps by the second half of its digest.
            width: if kind == FilterKind::Guava { 128 } else { common.hash.width },
            encoding: common.encoding,
            universe,
        }
    }

    /// The rate to hand to a program that takes nothing else.
    fn rate(&self) -> f64 {
        match self.goal {
            Goal::Rate(rate) => rate,
            Goal::BitsPerKey(bits) => theory::rate_for(bits).clamp(LOWEST_RATE, 0.999),
        }
    }

    /// The filter for `capacity` keys, which is then given `keys`.
    pub fn design(&self, capacity: f64, keys: f64) -> Design {
        let bits_or = |for_rate: &dyn Fn(f64) -> f64| match self.goal {
            Goal::Rate(rate) => for_rate(rate),
            Goal::BitsPerKey(bits) => whole(capacity * bits),
        };
        let classic_bits = bits_or(&|rate| theory::bits_for(capacity, rate));
        let digests = 2f64.powi(self.width as i32);
        let scattered = |scheme, (bits, k), range, stepping| {
            (Shape::BloomFilter(scheme, BloomModel { bits, k, range, stepping }), bits, k)
        };
        let (shape, bits, k) = match self.kind {
            FilterKind::Standard => {
                let k =
                    self.k.unwrap_or_else(|| theory::best_k(classic_bits, capacity, MAX_POSITIONS));
                let (size, range) =
                    ((classic_bits, k), self.range_per_key.map(|range| whole(range * capacity)));
                match self.index {
                    IndexKind::Mixed => scattered(Scheme::Mixed, size, range, Stepping::None),
                    IndexKind::Double => scattered(Scheme::Double, size, range, Stepping::Plain),
                    IndexKind::Enhanced => {
                        scattered(Scheme::Enhanced, size, range, Stepping::Enhanced)
                    }
                    IndexKind::Independent => {
                        let range = range.unwrap_or(digests).min(digests);
                        scattered(Scheme::Independent, size, Some(range), Stepping::None)
                    }
                }
            }
            FilterKind::OneHash => {
                let bits = bits_or(&|rate| theory::bits_for_k(capacity, rate, 1)).min(1e18);
                scattered(Scheme::Digest, (bits, 1), Some(digests), Stepping::None)
            }
            FilterKind::Bitmap => {
                scattered(Scheme::Integer(self.encoding), (self.universe, 1), None, Stepping::None)
            }
            FilterKind::Guava => scattered(
                Scheme::Guava,
                profiles::guava_size(capacity, self.rate()),
                None,
                Stepping::Wrapping,
            ),
            FilterKind::Leveldb => {
                let size = profiles::leveldb_size(
                    capacity,
                    (classic_bits / capacity - 1e-9).ceil().max(1.0),
                );
                // Its positions are sums in 32 bits, which matters once the filter nears that size.
                let range = (size.0 > digests / 1000.0).then_some(digests);
                scattered(Scheme::LevelDb, size, range, Stepping::Rotated)
            }
            FilterKind::Blocked => {
                let lines = (bits_or(&|rate| 512.0 * Block::lines_for(capacity, rate, self.k))
                    / 512.0)
                    .ceil();
                let k = self.k.unwrap_or_else(|| Block::best_k(lines, capacity));
                (Shape::Blocked(Blocks::Line { k }), 512.0 * lines, k)
            }
            FilterKind::Parquet => {
                let bits = bits_or(&|rate| profiles::parquet_bits(capacity, rate));
                (Shape::Blocked(Blocks::Split), (bits / 256.0).ceil() * 256.0, 8)
            }
            FilterKind::Cuckoo => {
                let buckets = Cuckoo::buckets_for(capacity);
                let (slots, hashes) =
                    (Cuckoo::slots(buckets), Hashes { keys: capacity, width: None });
                let rate = |bits| FprModel::of_cuckoo(buckets, bits, hashes).rate();
                let fingerprint_bits = self.fingerprint_bits(
                    Cuckoo::FINGERPRINT_BITS.collect(),
                    slots / capacity,
                    rate,
                );
                (
                    Shape::Cuckoo { buckets, fingerprint_bits },
                    slots * f64::from(fingerprint_bits),
                    2,
                )
            }
            FilterKind::Fuse => {
                let (slots, rate) = (Fuse::slots_for(keys), |bits| 0.5f64.powi(bits as i32));
                let fingerprint_bits =
                    self.fingerprint_bits(Fuse::FINGERPRINT_BITS.into(), slots / keys, rate);
                (Shape::Fuse { fingerprint_bits }, slots * f64::from(fingerprint_bits), 3)
            }
            FilterKind::Redisbloom => self.layers(capacity, keys),
        };
        Design { request: *self, shape, capacity, keys, bits, k }
    }

    /// Of these sizes, the least that meets the rate, or the most that fits the bits.
    fn fingerprint_bits(
        &self,
        sizes: Vec<u32>,
        slots_per_key: f64,
        rate_with: impl Fn(u32) -> f64,
    ) -> u32 {
        let mut each = sizes.iter().copied();
        match self.goal {
            Goal::Rate(rate) => {
                each.find(|&bits| rate_with(bits) <= rate).unwrap_or(sizes[sizes.len() - 1])
            }
            Goal::BitsPerKey(most) => {
                each.rfind(|&bits| f64::from(bits) * slots_per_key <= most).unwrap_or(sizes[0])
            }
        }
    }

    fn layers(&self, capacity: f64, keys: f64) -> (Shape, f64, u32) {
        // The first layer is built for half the rate, so that all layers together can meet it.
        let doubles = self.is_scaling && matches!(self.goal, Goal::BitsPerKey(_));
        let layers = profiles::redis_layers(
            capacity,
            self.rate() * if doubles { 2.0 } else { 1.0 },
            self.is_scaling,
            keys,
        );
        let (mut with_room, mut bits, mut left, mut passing) = (Vec::new(), 0.0, keys, 1.0);
        for layer in &layers {
            let rate = |keys| scatter_of(layer).outlook(Hashes { keys, width: None }).rate();
            let room = theory::offered_until(layer.capacity, rate);
            bits += if left > 0.0 { layer.bits } else { 0.0 };
            left -= room / passing;
            passing *= 1.0 - rate(room);
            with_room.push((*layer, room));
        }
        (Shape::Layers(with_room), bits, layers[0].k)
    }
}

impl Design {
    /// The same filter, with its flaws as `request` has them.
    pub fn with(&self, request: Request) -> Self {
        request.design(self.capacity, self.keys)
    }

    pub fn bytes(&self) -> u64 {
        (self.bits / 8.0).ceil() as u64
    }

    /// About how many keys it takes before it refuses one, if it ever does.
    pub fn room(&self) -> Option<f64> {
        match &self.shape {
            Shape::Cuckoo { buckets, .. } => {
                let slots = Cuckoo::slots(*buckets) * Cuckoo::FULL_LOAD;
                Some(theory::offered_until(slots, |keys| self.holding(keys).rate()))
            }
            Shape::Layers(layers) if !self.request.is_scaling => Some(layers[0].1),
            _ => None,
        }
    }

    /// With all the keys in that it has room for.
    pub fn outlook(&self) -> FprModel {
        self.holding(self.keys.min(self.room().unwrap_or(f64::INFINITY)))
    }

    pub fn holding(&self, keys: f64) -> FprModel {
        let (hashes, apart) =
            (Hashes { keys, width: Some(self.request.width) }, Hashes { keys, width: None });
        match &self.shape {
            Shape::BloomFilter(Scheme::Integer(_), _) => FprModel::of_bitmap(self.bits, keys),
            // Here a digest is a single position, so its width is a limit on reach and no floor.
            Shape::BloomFilter(Scheme::Independent | Scheme::Digest, scatter) => {
                scatter.outlook(apart)
            }
            Shape::BloomFilter(_, scatter) => scatter.outlook(hashes),
            Shape::Blocked(Blocks::Line { k }) => {
                Block::line(*k).outlook(self.bits / 512.0, hashes)
            }
            Shape::Blocked(Blocks::Split) => Block::SPLIT.outlook(self.bits / 256.0, apart),
            Shape::Cuckoo { buckets, fingerprint_bits } => {
                FprModel::of_cuckoo(*buckets, *fingerprint_bits, hashes)
            }
            Shape::Fuse { fingerprint_bits } => {
                FprModel::steady(0.5f64.powi(*fingerprint_bits as i32), hashes)
            }
            Shape::Layers(layers) => {
                let each = layers.iter().map(|(layer, room)| {
                    let room = if self.request.is_scaling { *room } else { f64::INFINITY };
                    (room, move |keys| scatter_of(layer).outlook(Hashes { keys, width: None }))
                });
                theory::layered(keys, each)
            }
        }
    }

    /// The most memory that it can take, built whole.
    pub fn memory(&self) -> u64 {
        match &self.shape {
            Shape::Fuse { .. } => {
                self.bytes().saturating_add(self.keys as u64 * Fuse::BYTES_A_KEY_TO_BUILD)
            }
            Shape::Layers(layers) => {
                (layers.iter().map(|(layer, _)| layer.bits).sum::<f64>() / 8.0) as u64
            }
            _ => self.bytes(),
        }
    }

    /// Only a scattered filter can be built as a `window` of its bits, or use `scratch` bytes.
    pub fn build(&self, window: Range<u64>, scratch: u64) -> Result<Box<dyn Filter>> {
        let (hash, bits) = (self.request.hash, self.bits as u64);
        let index = |scheme, range| Index { scheme, hash, k: self.k, bits, range };
        Ok(match &self.shape {
            Shape::BloomFilter(scheme, _) => {
                let range =
                    self.request.range_per_key.map(|range| whole(range * self.capacity) as u64);
                Box::new(BloomFilter::new(index(*scheme, range), window, scratch)?)
            }
            Shape::Blocked(kind) => Box::new(Blocked::new(*kind, hash, bits)?),
            Shape::Cuckoo { buckets, fingerprint_bits } => {
                Box::new(Cuckoo::new(hash, *buckets as u64, *fingerprint_bits)?)
            }
            Shape::Fuse { fingerprint_bits } => Box::new(Fuse::new(hash, *fingerprint_bits)),
            Shape::Layers(layers) => {
                let layers: Vec<Layer> = layers.iter().map(|(layer, _)| *layer).collect();
                Box::new(RedisBloom::new(index(Scheme::RedisBloom, None), &layers)?)
            }
        })
    }
}
