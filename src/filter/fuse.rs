//! A binary fuse filter, as the xorf crate builds it: once, from all of its keys.

use std::ops::Range;

use xorf::{BinaryFuse8, BinaryFuse16, BinaryFuse32};

use super::{Filter, FilterStats, Marks, Source};
use crate::error::{Error, Result};
use crate::hash::Hash;
use crate::keys::{BATCH, Batch};

pub(crate) struct Fuse {
    hash: Hash,
    fingerprint_bits: u32,
    built: Option<Box<dyn xorf::Filter<u64> + Sync>>,
}

impl Fuse {
    pub const FINGERPRINT_BITS: [u32; 3] = [8, 16, 32];
    /// The crate counts its slots in 32 bits.
    const MAX_KEYS: u64 = 3_000_000_000;
    /// The digests and the crate's work arrays.
    pub const BYTES_A_KEY_TO_BUILD: u64 = 40;

    /// The slots that Graf and Lemire's construction gives this many keys.
    pub fn slots_for(keys: f64) -> f64 {
        let segment = (keys.ln() / 3.33f64.ln() + 2.25).floor().exp2().min(262_144.0);
        let factor = (0.875 + 0.25 * 1e6f64.ln() / keys.max(2.0).ln()).max(1.125);
        let wanted = if keys > 1.0 { (keys * factor).round() } else { 0.0 };
        (wanted / segment).ceil().max(3.0) * segment
    }

    pub fn new(hash: Hash, fingerprint_bits: u32) -> Self {
        Self { hash, fingerprint_bits, built: None }
    }
}

impl Filter for Fuse {
    fn insert(&mut self, _: Batch<'_>) -> Marks {
        unreachable!("a workload that adds keys one by one is refused for this filter")
    }

    fn insert_all(&mut self, source: &dyn Source, keys: Range<u64>) -> Result<usize> {
        if keys.end - keys.start > Self::MAX_KEYS {
            return Err(Error::input("a fuse filter holds at most 3e9 keys").help("lower `scale`"));
        }
        let mut digests = Vec::with_capacity((keys.end - keys.start) as usize);
        source.each_batch(keys, &mut |batch| {
            digests.extend(&*self.hash.batch(batch, &mut [0; BATCH]))
        })?;
        // The construction needs distinct digests, and a narrow hash repeats some.
        digests.sort_unstable();
        digests.dedup();
        source.check()?;
        let failed = |cause| Error::system(format!("cannot build the fuse filter: {cause}"));
        self.built = Some(match self.fingerprint_bits {
            8 => Box::new(BinaryFuse8::try_from(&digests).map_err(failed)?),
            16 => Box::new(BinaryFuse16::try_from(&digests).map_err(failed)?),
            _ => Box::new(BinaryFuse32::try_from(&digests).map_err(failed)?),
        });
        Ok(1)
    }

    fn query(&self, keys: Batch<'_>, absent: &mut Marks) {
        let holds = |digest: &u64| self.built.as_ref().is_some_and(|built| built.contains(digest));
        *absent =
            Marks::of(self.hash.batch(keys, &mut [0; BATCH]).iter().map(|digest| !holds(digest)));
    }

    fn census(&self) -> FilterStats {
        let slots = self.built.as_ref().map_or(0, |built| built.len() as u64);
        FilterStats { bits: slots * u64::from(self.fingerprint_bits), ..FilterStats::default() }
    }
}
