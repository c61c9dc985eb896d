//! Gathers a file's keys: one thread reads them, while another keeps them in memory, or on disk once that is full.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver};

use super::distinct::{Distinct, fingerprint};
use super::list::KeyList;
use super::overflow::Overflow;
use crate::error::{Error, Result};
use crate::keys::{BATCH, DigestShape, FileSpec};
use crate::mix::mix;

/// Large enough that the threads seldom wake each other.
const PARCEL_KEYS: usize = 8 * BATCH;
const PARCEL_BYTES: usize = 1 << 17;
const PARCELS_WAITING: usize = 8;
const KEYS_AHEAD: usize = 24;

/// Of all keys in a file, repeats included.
#[derive(Default)]
pub(super) struct Totals {
    pub count: u64,
    pub load: f64,
    pub digest: u64,
    pub digest_shape: DigestShape,
}

struct Entry {
    span: Range<usize>,
    fingerprint: u64,
    load: f64,
}

struct Parcel {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

impl Parcel {
    fn new() -> Self {
        Self { bytes: Vec::with_capacity(PARCEL_BYTES), entries: Vec::with_capacity(PARCEL_KEYS) }
    }

    fn has_room_for(&self, key: &[u8]) -> bool {
        self.entries.len() < PARCEL_KEYS && self.bytes.len() + key.len() <= PARCEL_BYTES
    }
}

enum Store<'a> {
    Memory(Distinct<'a>),
    Disk(Overflow<'a>),
}

pub(super) fn gather(
    spec: &FileSpec,
    memory: u64,
    check: &dyn Fn() -> Result<()>,
) -> Result<(KeyList, Totals)> {
    let (sender, parcels) = mpsc::sync_channel(PARCELS_WAITING);
    let (store, totals) = std::thread::scope(|scope| {
        let keeper = scope.spawn(|| keep(spec, memory, parcels));
        // If the keeper has stopped, its own error is the one that is reported.
        let totals =
            read(spec, check, move |parcel| sender.send(parcel).map_err(|_| Error::cancelled()));
        (keeper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), totals)
    });
    match (store?, totals?) {
        (Store::Memory(distinct), totals) => Ok((distinct.list, totals)),
        (Store::Disk(overflow), totals) => Ok((overflow.finish(check)?, totals)),
    }
}

fn read(
    spec: &FileSpec,
    check: &dyn Fn() -> Result<()>,
    send: impl Fn(Parcel) -> Result<()>,
) -> Result<Totals> {
    let (mut totals, mut parcel) = (Totals::default(), Parcel::new());
    totals.digest_shape = spec.for_each_key(|key, load| {
        if key.is_empty() {
            return check();
        } else if !parcel.has_room_for(key) {
            check().and_then(|()| send(std::mem::replace(&mut parcel, Parcel::new())))?;
        }
        let fingerprint = fingerprint(spec, key);
        // The first bytes may be a given digest, which the fingerprint leaves out.
        let start = key.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        totals.digest = mix(totals.digest ^ fingerprint).wrapping_add(start ^ load.to_bits());
        (totals.count, totals.load) = (totals.count + 1, totals.load + load);
        let span = parcel.bytes.len()..parcel.bytes.len() + key.len();
        parcel.bytes.extend_from_slice(key);
        parcel.entries.push(Entry { span, fingerprint, load });
        Ok(())
    })?;
    send(parcel).map(|()| totals)
}

fn keep(spec: &FileSpec, memory: u64, parcels: Receiver<Parcel>) -> Result<Store<'_>> {
    let mut store = Store::Memory(Distinct::new(spec)?);
    for Parcel { bytes, entries } in parcels {
        for (place, Entry { span, fingerprint, load }) in entries.iter().enumerate() {
            if place % BATCH == 0
                && let Store::Memory(distinct) = &mut store
                && !distinct.reserve(BATCH, memory)?
            {
                let list = std::mem::replace(distinct, Distinct::new(spec)?).list;
                store = Store::Disk(Overflow::new(list, spec, memory)?);
            }
            let (key, ahead) = (
                &bytes[span.clone()],
                entries.get(place + KEYS_AHEAD).map_or(0, |entry| entry.fingerprint),
            );
            match &mut store {
                Store::Memory(distinct) => {
                    distinct.prefetch(ahead);
                    distinct.add(key, *fingerprint, *load)?;
                }
                Store::Disk(overflow) => {
                    overflow.prefetch(ahead);
                    overflow.add(key, *fingerprint, *load)?;
                }
            }
        }
    }
    Ok(store)
}
