//! From a key to its k positions in a bit array.

use strength_reduce::StrengthReducedU64;

use super::{Marks, positions, profiles};
use crate::hash::Hash;
use crate::keys::{BATCH, Batch, BatchBuffer, Encoding, Indices};
use crate::mix::scale;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    /// Each position is an output of SplitMix64, seeded with the digest.
    Mixed,
    /// `h1 + i·h2`.
    Double,
    /// `h1 + i·h2 + (i³ − i)/6`.
    Enhanced,
    /// Position i is the digest of the key with the byte i before it.
    Independent,
    /// The digest itself.
    Digest,
    /// The integer that the key spells.
    Integer(Encoding),
    Guava,
    LevelDb,
    RedisBloom,
}

#[derive(Clone, Copy)]
pub(crate) struct Index {
    pub scheme: Scheme,
    pub hash: Hash,
    pub k: u32,
    pub bits: u64,
    /// If the index is too narrow: the values that it can take, before they are taken mod `bits`.
    pub range: Option<u64>,
}

/// A batch's keys that are still in play, each with the words that its positions come from.
pub(super) struct Hashed<'a> {
    keys: Batch<'a>,
    pub len: usize,
    /// Each key's place in the batch.
    pub places: [u8; BATCH],
    firsts: [u64; BATCH],
    /// By place in the batch. Most schemes have no use for it.
    seconds: Vec<u64>,
}

const PLACES: [u8; BATCH] = {
    let (mut places, mut place) = ([0; BATCH], 0);
    while place < BATCH {
        places[place] = place as u8;
        place += 1;
    }
    places
};

impl Hashed<'_> {
    /// Keeps the keys for which `is_kept` gives true. It is told each one's rank among them.
    #[inline(always)]
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        let mut kept = 0;
        for rank in 0..self.len.min(BATCH) {
            // Half a filter's bits are set, so a branch here would be mispredicted half the time.
            (self.firsts[kept % BATCH], self.places[kept % BATCH]) =
                (self.firsts[rank], self.places[rank]);
            kept += usize::from(is_kept(rank));
        }
        self.len = kept;
    }

    pub fn drop_marked(&mut self, marks: Marks) {
        if marks != Marks::default() {
            self.retain(|place| !marks.has(place));
        }
    }
}

/// The 32-bit integer that a key spells: as 8 bytes, in decimal, or as an IPv4 address.
pub(crate) fn integer(key: &[u8], encoding: Encoding) -> Option<u32> {
    match (encoding, key) {
        (Encoding::U64 | Encoding::Hex, _) => {
            u64::from_le_bytes(key.try_into().ok()?).try_into().ok()
        }
        // `007` and `+7` are other keys than `7`, and must not pass for it.
        (Encoding::Text, [b'+', ..] | [b'0', b'0'..=b'9', ..]) => None,
        (Encoding::Text, _) => {
            let text = str::from_utf8(key).ok()?;
            text.parse().ok().or_else(|| text.parse().ok().map(std::net::Ipv4Addr::to_bits))
        }
    }
}

impl Index {
    fn range(&self) -> u64 {
        self.range.unwrap_or(self.bits)
    }

    pub(super) fn hashed<'a>(&self, keys: Batch<'a>) -> Hashed<'a> {
        let len = keys.len();
        let mut hashed =
            Hashed { keys, len, places: PLACES, firsts: [0; BATCH], seconds: Vec::new() };
        let firsts = &mut hashed.firsts[..len];
        let mut both = |words: fn(&[u8]) -> (u64, u64)| {
            let each = firsts.iter_mut().zip(keys.iter().map(words));
            each.map(|(first, words)| (*first = words.0, words.1).1).collect()
        };
        match self.scheme {
            Scheme::Independent => {}
            Scheme::Guava => hashed.seconds = both(profiles::guava_words),
            Scheme::RedisBloom => hashed.seconds = both(profiles::redis_words),
            Scheme::Integer(encoding) => {
                keys.map_into(firsts, |key| integer(key, encoding).map_or(u64::MAX, u64::from));
                let integers = hashed.firsts;
                hashed.retain(|rank| integers[rank] < self.bits);
            }
            Scheme::Mixed | Scheme::Digest | Scheme::LevelDb => _ = self.hash.batch(keys, firsts),
            Scheme::Double | Scheme::Enhanced => {
                let word = |digest, n| scale(positions::word(digest, n), self.range());
                let digests = self.hash.batch(keys, firsts);
                hashed.seconds = digests.iter().map(|&digest| word(digest, 1)).collect();
                digests.iter_mut().for_each(|digest| *digest = word(*digest, 0));
            }
        }
        hashed
    }

    /// Writes the `n`th position of each key in play, and returns that part of `positions`.
    pub(super) fn nth<'a>(
        &self,
        hashed: &Hashed<'_>,
        n: u32,
        positions: &'a mut [u64],
    ) -> &'a mut [u64] {
        let (positions, firsts) = (&mut positions[..hashed.len], &hashed.firsts[..hashed.len]);
        let i = u64::from(n);
        let mut stepped = |offset: u64, mask: u64| {
            for ((position, first), &place) in positions.iter_mut().zip(firsts).zip(&hashed.places)
            {
                let step = hashed.seconds[usize::from(place)];
                *position = first.wrapping_add(step.wrapping_mul(i)).wrapping_add(offset) & mask;
            }
        };
        match self.scheme {
            Scheme::Mixed => positions::mixed(firsts, n, self.range(), positions),
            Scheme::Digest | Scheme::Integer(_) => positions.copy_from_slice(firsts),
            Scheme::Double | Scheme::RedisBloom => stepped(0, u64::MAX),
            Scheme::Enhanced => stepped((i * i * i - i) / 6, u64::MAX),
            Scheme::Guava => stepped(0, u64::MAX >> 1),
            Scheme::LevelDb => {
                let nth = |h: u32| h.wrapping_add(h.rotate_right(17).wrapping_mul(n));
                positions.iter_mut().zip(firsts).for_each(|(at, &h)| *at = nth(h as u32).into());
            }
            Scheme::Independent => {
                let mut buffer = BatchBuffer::default();
                let salted = buffer.fill_ragged(Indices::Run(0..hashed.len as u64), |rank, key| {
                    key.push(n as u8);
                    key.extend_from_slice(hashed.keys.key(hashed.places[rank as usize].into()));
                });
                self.hash.batch(salted, positions);
            }
        }
        if !matches!(self.scheme, Scheme::Mixed | Scheme::Integer(_)) {
            reduce(positions, self.range());
        }
        if self.range() > self.bits {
            reduce(positions, self.bits);
        }
        positions
    }
}

fn reduce(positions: &mut [u64], modulus: u64) {
    let modulus = StrengthReducedU64::new(modulus);
    positions.iter_mut().for_each(|position| *position = *position % modulus);
}
