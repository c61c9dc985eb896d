//! The same requests, through a real Redis and a real MySQL.
//!
//! Redis is never reconfigured. This deletes the least recently used key itself, so that Redis
//! holds just what the cache in process would.

use std::time::Instant;

use hdrhistogram::Histogram;

use super::CacheStudy;
use super::measure::{Backend, Lru, RealSample, Row};
use super::requests::Ids;
use crate::error::{Error, Result};
use crate::experiment::Control;
use crate::experiment::common::stream::pieces;
use crate::store::{Cache, Database, MAX_KEY_BYTES, Servers, unique_name};

const KEYS_A_STATEMENT: u64 = 1000;
/// The value that says a row does not exist.
const ABSENCE: i64 = -1;

/// The two URLs, if any is given. Nothing is contacted yet.
pub(super) fn check(servers: &Servers) -> Result<Option<[String; 2]>> {
    match (&servers.redis, &servers.mysql) {
        (None, None) => Ok(None),
        (Some(redis), Some(mysql)) => Cache::at(redis, "")
            .and_then(|_| Database::at(mysql, ""))
            .map(|_| Some([redis.clone(), mysql.clone()])),
        _ => Err(Error::input("real servers come as a pair, and only one is given")
            .help("give --redis and --mysql, or set HASHLAB_REDIS and HASHLAB_MYSQL")),
    }
}

pub(super) struct Real<'a> {
    cache: Cache,
    database: Database,
    ids: &'a Ids,
    control: &'a Control,
    /// An id that has left the list, and may still be in Redis.
    evicted: Option<u64>,
    latency: Histogram<u64>,
    statements_before: u64,
    evictions: u64,
}

impl<'a> Real<'a> {
    pub fn new([redis, mysql]: &[String; 2], ids: &'a Ids, control: &'a Control) -> Result<Self> {
        let name = unique_name();
        Ok(Self {
            cache: Cache::at(redis, &name)?,
            database: Database::at(mysql, &name)?,
            latency: Histogram::new(3).map_err(Error::system)?,
            ids,
            control,
            evicted: None,
            statements_before: 0,
            evictions: 0,
        })
    }

    pub fn load(&mut self, study: &CacheStudy) -> Result<()> {
        // Both servers must answer before either is written to.
        self.cache.get(b"")?;
        self.database.create_table()?;
        for rows in pieces(0..study.common.n, KEYS_A_STATEMENT) {
            let keys: Vec<Vec<u8>> = rows.clone().map(|row| self.ids.key(row)).collect();
            if keys.iter().any(|key| key.len() > MAX_KEY_BYTES) {
                return Err(Error::input(format!(
                    "MySQL cannot index a key of over {MAX_KEY_BYTES} bytes"
                )));
            }
            self.database.insert(keys.iter().map(Vec::as_slice).zip(rows.start as i64..))?;
            // A Redis that has died is to be noticed now, and not after a long load.
            self.cache.get(b"")?;
            self.control.advance(keys.len() as u64 * study.work().0)?;
        }
        Ok(())
    }

    pub fn measurements(&mut self) -> Result<RealSample> {
        let server_queries = self.database.statements_run()? - self.statements_before;
        Ok(RealSample { latency: self.latency.clone(), server_queries, evictions: self.evictions })
    }

    /// Removes all that it made. Returns what may be left, in words.
    pub fn tidy(mut self, listed: &Lru) -> Option<String> {
        let ids: Vec<u64> = listed.iter().map(|entry| *entry.0).chain(self.evicted).collect();
        let remove = |ids: &[u64]| {
            let keys: Vec<Vec<u8>> = ids.iter().map(|&id| self.ids.key(id)).collect();
            self.cache.remove(keys.iter().map(Vec::as_slice))
        };
        let (keys, table) = std::thread::scope(|scope| {
            let table = scope.spawn(|| self.database.drop_table());
            (ids.chunks(KEYS_A_STATEMENT as usize).try_for_each(remove), table.join())
        });
        let left = [
            keys.is_err().then(|| {
                format!("Redis keys that start with `{}`, which expire in a day", self.cache.prefix)
            }),
            (!matches!(table, Ok(Ok(())))).then(|| format!("the table `{}`", self.database.table)),
        ];
        let left: Vec<String> = left.into_iter().flatten().collect();
        (!left.is_empty()).then(|| format!("could not remove {}", left.join("; nor ")))
    }
}

impl Backend for Real<'_> {
    fn cached(&mut self, id: u64, listed: Option<Row>) -> Result<Option<Row>> {
        let held = self.cache.get(&self.ids.key(id))?;
        self.evictions += u64::from(listed.is_some() && held.is_none());
        Ok(held.map(|value| (value != ABSENCE).then_some(value)))
    }

    fn query(&mut self, id: u64) -> Result<Row> {
        self.database.get(&self.ids.key(id))
    }

    fn store(&mut self, id: u64, row: Row, evicted: Option<u64>) -> Result<()> {
        self.evicted = evicted;
        let evicted = evicted.map(|id| self.ids.key(id));
        self.cache.replace(&self.ids.key(id), row.unwrap_or(ABSENCE), evicted.as_deref())
    }

    fn serve(
        &mut self,
        is_measured: bool,
        request: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (control, start) = (self.control, Instant::now());
        request(self)?;
        if is_measured {
            self.latency.record(start.elapsed().as_nanos() as u64).map_err(Error::system)?;
        }
        control.check()
    }

    fn start_measuring(&mut self) -> Result<()> {
        self.database.statements_run().map(|count| self.statements_before = count)
    }
}
