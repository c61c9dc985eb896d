//! Keys under one prefix of a Redis. Nothing else there is read or written.

use redis::{Client, Connection, IntoConnectionInfo, RedisResult};

use super::connection::{Endpoint, TIMEOUT};
use crate::error::{Error, Result};

/// Whatever a killed run leaves behind expires by itself.
const LIFETIME_SECONDS: u64 = 24 * 60 * 60;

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
