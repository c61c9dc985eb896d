//! Keys under one prefix of a Redis. Nothing else there is read or written.

use redis::{Client, Connection, InfoDict, IntoConnectionInfo, RedisResult};

use super::connection::{Endpoint, TIMEOUT, no_tls};
use crate::error::{Error, Result};

/// Whatever a killed run leaves behind expires by itself.
const LIFETIME_SECONDS: u64 = 24 * 60 * 60;

/// Beside its name, a key takes an entry in two dictionaries, their buckets while they grow, and a
/// value. This is above what Redis 7 takes for them.
const BYTES_PER_KEY: u64 = 160;

/// What `INFO` says about a server's memory.
#[derive(Clone, Copy)]
pub(crate) struct MemoryStatus {
    /// The bytes that are left under `maxmemory`, or `None` if the server has no limit.
    pub free: Option<u64>,
    /// The number of keys that the server has evicted since it started, whoever's they were.
    pub evicted_keys: u64,
}

pub(crate) struct Cache {
    client: Client,
    /// This is `None` after an error, which may leave an answer unread.
    connection: Option<Connection>,
    pub prefix: String,
    server: Endpoint,
}

impl Cache {
    /// Connects when it is first used.
    pub fn new(url: &str, name: &str) -> Result<Self> {
        if let Some(scheme) = ["rediss://", "valkeys://"]
            .into_iter()
            .find(|scheme| url.to_lowercase().starts_with(scheme))
        {
            return Err(no_tls("--redis", scheme));
        }
        // The cause is left out, since it may quote the password.
        let invalid = |_| {
            Error::input("--redis is no valid URL")
                .help("write redis://[[USER]:PASSWORD@]HOST[:PORT][/DB]")
        };
        let info = url.into_connection_info().map_err(invalid)?;
        let password = info.redis_settings().password().map(String::from);
        let server = Endpoint { name: format!("Redis at {}", info.addr()), password };
        Ok(Self {
            client: Client::open(info).map_err(invalid)?,
            connection: None,
            prefix: format!("{name}:"),
            server,
        })
    }

    fn request<T>(&mut self, request: impl FnOnce(&mut Connection) -> RedisResult<T>) -> Result<T> {
        let connect = || {
            let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
            connection.set_read_timeout(Some(TIMEOUT))?;
            connection.set_write_timeout(Some(TIMEOUT)).map(|()| connection)
        };
        let connection = self.connection.take().map_or_else(connect, Ok);
        let mut connection = connection.map_err(|cause| self.server.error("connect to", cause))?;
        let answer = request(&mut connection).map_err(|cause| self.server.error("use", cause))?;
        self.connection = Some(connection);
        Ok(answer)
    }

    pub fn server_name(&self) -> &str {
        &self.server.name
    }

    /// The most memory that a key of this length takes on the server. The allocator rounds a size
    /// up by at most a quarter.
    pub fn bytes_for_key(&self, key_len: usize) -> u64 {
        (self.prefix.len() + key_len) as u64 * 5 / 4 + BYTES_PER_KEY
    }

    fn info(&mut self, section: &str) -> Result<InfoDict> {
        self.request(|connection| redis::cmd("INFO").arg(section).query(connection))
    }

    /// Fails unless the server answers, and holds all of its keys itself.
    pub fn require_single_server(&mut self) -> Result<()> {
        self.request(|connection| redis::cmd("PING").exec(connection))?;
        let cluster = self.info("cluster").map_err(|error| {
error.help("hashlab needs the right to run INFO, to make sure that it evicts none of your keys")
})?;
        if cluster.get::<u8>("cluster_enabled") == Some(1) {
            let message = format!(
                "{} is a node of a Redis Cluster, which this experiment cannot use",
                self.server.name
            );
            return Err(Error::input(message).help("give a standalone Redis"));
        }
        Ok(())
    }

    pub fn memory_status(&mut self) -> Result<MemoryStatus> {
        let memory = self.info("memory")?;
        let stats = self.info("stats")?;
        let Some((used, evicted_keys)) =
            memory.get::<u64>("used_memory").zip(stats.get("evicted_keys"))
        else {
            return Err(self.server.error("use", "its INFO does not say how full it is"));
        };
        let limit = memory.get::<u64>("maxmemory").filter(|&limit| limit > 0);
        Ok(MemoryStatus { free: limit.map(|limit| limit.saturating_sub(used)), evicted_keys })
    }

    fn name(&self, key: &[u8]) -> Vec<u8> {
        [self.prefix.as_bytes(), key].concat()
    }

    pub fn get(&mut self, key: &[u8]) -> Result<Option<i64>> {
        let name = self.name(key);
        self.request(|connection| redis::cmd("GET").arg(name).query(connection))
    }

    /// Puts a key in, and takes another out in the same round trip.
    pub fn replace(&mut self, key: &[u8], value: i64, evicted: Option<&[u8]>) -> Result<()> {
        let mut commands = redis::pipe();
        commands.cmd("SET").arg(self.name(key)).arg(value).arg("EX").arg(LIFETIME_SECONDS).ignore();
        if let Some(evicted) = evicted {
            commands.cmd("DEL").arg(self.name(evicted)).ignore();
        }
        self.request(|connection| commands.exec(connection))
    }

    pub fn remove<'k>(&mut self, keys: impl Iterator<Item = &'k [u8]>) -> Result<()> {
        let names: Vec<Vec<u8>> = keys.map(|key| self.name(key)).collect();
        self.request(|connection| redis::cmd("DEL").arg(names).exec(connection))
    }
}
