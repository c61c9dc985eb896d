//! Hashes that a user's program adds.

use std::sync::{PoisonError, RwLock};

use super::{Batcher, HASHES, Hash};
use crate::error::Error;
use crate::keys::Batch;
use crate::text;

static REGISTERED: RwLock<Vec<Hash>> = RwLock::new(Vec::new());

pub(super) fn registered() -> Vec<Hash> {
    REGISTERED.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Adds a hash that any scenario in this process can then choose by `name`.
///
/// A digest is the low `bits` of what `hash` returns. Registering a name again replaces its hash.
///
/// # Errors
///
/// If `name` is empty or a built-in hash's, or `bits` is not from 1 to 64.
pub fn register_hash(
    name: &str,
    bits: u32,
    hash: impl Fn(&[u8]) -> u64 + Send + Sync + 'static,
) -> Result<(), Error> {
    let is_named = |other: &Hash| text::fold(other.name) == text::fold(name);
    if name.trim().is_empty() || HASHES.iter().any(is_named) {
        return Err(Error::input(format!("`{}` cannot name a new hash", text::excerpt(name))));
    }
    if !(1..=64).contains(&bits) {
        return Err(Error::input(format!("a hash has from 1 to 64 bits, not {bits}")));
    }
    // Scenarios and records refer to it for as long as the process lasts.
    let batch = Box::leak(Box::new(move |keys: Batch<'_>, digests: &mut [u64]| {
        keys.map_into(digests, &hash);
    }));
    let own = Hash { name: name.to_owned().leak(), batch: Batcher::Registered(batch), ..HASHES[0] };
    let mut all = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    all.retain(|other| !is_named(other));
    all.push(own.cut_to(bits));
    Ok(())
}
