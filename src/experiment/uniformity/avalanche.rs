//! How often each output bit flips when one input bit does.

use std::ops::Range;

use rayon::prelude::*;

use super::bit_counts::BitCounts;
use crate::error::Result;
use crate::experiment::common::stream::Stream;
use crate::keys::{BATCH, Batch, BatchBuffer, Indices, Keys};

/// Pairs for each input bit, which show a bias of about 5%.
const MAX_PAIRS: usize = 10_000;
const MAX_BYTES_FLIPPED: usize = 64;
const MAX_KEY_BYTES: usize = 1024;

/// Keys of which no two differ in just one bit, so that no pair is counted twice.
pub(super) struct Subjects {
    bytes: Vec<u8>,
    spans: Vec<Range<usize>>,
    pub plan: Plan,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub pairs: u64,
    /// Half from a key's start, and half from its end.
    pub bytes_flipped: usize,
}

impl Subjects {
    /// `None` if every key is too long.
    pub fn of(keys: &Keys, count: u64) -> Option<Self> {
        let tried = count.min(4 * MAX_PAIRS as u64);
        let picks: Vec<u64> = (0..tried).map(|pick| pick * (count / tried)).collect();
        let (mut buffer, mut bytes, mut spans) = (BatchBuffer::default(), Vec::new(), Vec::new());
        for picks in picks.chunks(BATCH) {
            for key in keys.read(Indices::Listed(picks), &mut buffer).iter() {
                if key.len() <= MAX_KEY_BYTES {
                    spans.push(bytes.len()..bytes.len() + key.len());
                    bytes.extend_from_slice(key);
                }
            }
        }
        let mut lengths: Vec<usize> = spans.iter().map(Range::len).collect();
        let middle = lengths.len().checked_sub(1)? / 2;
        let bytes_flipped = MAX_BYTES_FLIPPED.min(*lengths.select_nth_unstable(middle).1);
        spans.retain(|span| span.len() >= bytes_flipped);
        // One flip changes a key's parity, so keys of one parity are never a flip apart.
        let is_odd = |span: &Range<usize>| {
            bytes[span.clone()].iter().fold(0, |all, byte| all ^ byte).count_ones() % 2 == 1
        };
        let (odd, even): (Vec<_>, Vec<_>) = spans.into_iter().partition(is_odd);
        let larger = if odd.len() > even.len() { odd } else { even };
        let pairs = larger.len().min(MAX_PAIRS);
        let spans = (0..pairs).map(|pair| larger[pair * larger.len() / pairs].clone()).collect();
        Some(Self { bytes, spans, plan: Plan { pairs: pairs as u64, bytes_flipped } })
    }

    /// For each input bit, how often each output bit flipped.
    pub fn flips(&self, stream: Stream<'_>) -> Result<Vec<Vec<u64>>> {
        let none = || vec![BitCounts::default(); 8 * self.plan.bytes_flipped];
        let add = |mut counts: Vec<BitCounts>, spans: &[Range<usize>]| {
            self.flip_batch(spans, stream, &mut counts);
            stream
                .control
                .advance((spans.len() * counts.len()) as u64 * stream.work_per_key)
                .map(|()| counts)
        };
        let each = self.spans.par_chunks(BATCH).try_fold(none, add).collect::<Result<Vec<_>>>()?;
        let total = |input: usize| BitCounts::total(each.iter().map(|counts| &counts[input]));
        Ok((0..8 * self.plan.bytes_flipped).map(total).collect())
    }

    fn flip_batch(&self, spans: &[Range<usize>], stream: Stream<'_>, counts: &mut [BitCounts]) {
        let (mut bytes, mut own) = (Vec::new(), Vec::new());
        for span in spans {
            own.push(bytes.len()..bytes.len() + span.len());
            bytes.extend_from_slice(&self.bytes[span.clone()]);
        }
        let (mut before, mut after) = ([0; BATCH], [0; BATCH]);
        let before = stream.hash.batch(Batch::of_spans(&bytes, &own), &mut before);
        let flipped = self.plan.bytes_flipped;
        for (input, counts) in counts.iter_mut().enumerate() {
            let (byte, mask) = (input / 8, 1 << (input % 8));
            let flip = |bytes: &mut [u8]| {
                for span in &own {
                    bytes[if byte < flipped / 2 {
                        span.start + byte
                    } else {
                        span.end - flipped + byte
                    }] ^= mask;
                }
            };
            flip(&mut bytes);
            let after = stream.hash.batch(Batch::of_spans(&bytes, &own), &mut after);
            after.iter_mut().zip(&*before).for_each(|(after, before)| *after ^= before);
            counts.add(after);
            flip(&mut bytes);
        }
    }
}
