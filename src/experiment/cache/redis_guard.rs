//! Keeps a run from pushing the user's own keys out of Redis.

use crate::error::{Error, Result};
use crate::store::{Cache, MemoryStatus};
use crate::text;

/// The server's memory is checked again after this many writes.
const WRITES_PER_CHECK: u64 = 128;
/// This much must always stay free, for the writes until the next check and for the clients' buffers.
const RESERVE_BYTES: u64 = 1 << 20;

pub(super) struct RedisGuard {
    evicted_before: u64,
    writes_since_check: u64,
}

impl RedisGuard {
    /// Fails unless the server has room for this many keys of this length. It writes nothing.
    pub fn new(cache: &mut Cache, keys: u64, key_len: usize) -> Result<Self> {
        cache.require_single_server()?;
        let status = cache.memory_status()?;
        let needed =
            keys.saturating_mul(cache.bytes_for_key(key_len)).saturating_add(RESERVE_BYTES);
        if let Some(free) = status.free.filter(|&free| free < needed) {
            let [free, needed] = [free, needed].map(text::bytes);
            let message = format!(
                "{} has {free} free under its `maxmemory`, and the run needs {needed}, so it could evict your keys",
                cache.server_name()
            );
            return Err(
                Error::input(message).help("lower `cache_size`, or use a Redis with more room")
            );
        }
        Ok(Self { evicted_before: status.evicted_keys, writes_since_check: 0 })
    }

    pub fn count_write(&mut self) {
        self.writes_since_check += 1;
    }

    pub fn check_if_due(&mut self, cache: &mut Cache) -> Result<()> {
        if self.writes_since_check >= WRITES_PER_CHECK { self.check(cache) } else { Ok(()) }
    }

    /// Fails if the server has evicted any key since the start, or is about to.
    pub fn check(&mut self, cache: &mut Cache) -> Result<()> {
        self.writes_since_check = 0;
        let MemoryStatus { free, evicted_keys } = cache.memory_status()?;
        let problem = match evicted_keys.saturating_sub(self.evicted_before) {
            0 if free.is_none_or(|free| free >= RESERVE_BYTES) => return Ok(()),
            0 => "has come close to its `maxmemory`".into(),
            evicted => {
                format!("has evicted {}, which may have been yours", text::counted(evicted, "key"))
            }
        };
        Err(Error::system(format!(
            "the run was stopped, because {} {problem}",
            cache.server_name()
        )))
    }
}
