//! One table of a MySQL or MariaDB, which this creates. No table of the user's is read or written.
//!
//! A run holds a named lock for as long as it uses its table. The server frees the lock when the
//! connection ends, however that happens, so a table whose lock is free has been abandoned.

use mysql::prelude::Queryable;
use mysql::{Conn, Opts, OptsBuilder, Value};

use super::connection::{Endpoint, TIMEOUT, is_unique_name};
use super::mysql_url;
use crate::error::{Error, Result};

/// The longest key that every row format can index.
pub(crate) const MAX_KEY_BYTES: usize = 767;
/// This marks a table as one that a later run may drop once its lock is free.
const COMMENT: &str = "A scratch table of hashlab, which is safe to drop once its run has ended";
/// The server must give up on a lock before the client gives up on the server. Otherwise a statement
/// could still take effect after the cleanup.
const LOCK_WAIT_SECONDS: u64 = TIMEOUT.as_secs() - 1;
/// The cleanup waits this many times for a lock, such as a backup's.
const DROP_ATTEMPTS: u32 = 5;
const ER_LOCK_WAIT_TIMEOUT: u16 = 1205;

pub(crate) struct Database {
    options: Opts,
    /// This is `None` after an error that may have left an answer unread.
    connection: Option<Conn>,
    pub table: String,
    lookup: String,
    /// The id of the connection that may have created the table.
    creator: Option<u32>,
    server: Endpoint,
}

fn describe(error: mysql::Error) -> String {
    match error {
        mysql::Error::IoError(cause) => cause.to_string(),
        mysql::Error::MySqlError(cause) => cause.to_string(),
        mysql::Error::DriverError(cause) => cause.to_string(),
        mysql::Error::CodecError(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

/// Waits up to `seconds` for a table's lock. A server that has no named locks gives false.
fn take_lock(connection: &mut Conn, table: &str, seconds: u64) -> mysql::Result<bool> {
    match connection.query_first(format!("SELECT GET_LOCK('{table}', {seconds})")) {
        Err(mysql::Error::MySqlError(_)) => Ok(false),
        answer => Ok(answer? == Some(Some(1))),
    }
}

impl Database {
    /// Connects when it is first used. `table` must need no quoting.
    pub fn new(url: &str, table: &str) -> Result<Self> {
        let options = mysql_url::parse(url)?;
        let name = format!("MySQL at {}:{}", options.get_ip_or_hostname(), options.get_tcp_port());
        let server = Endpoint { name, password: options.get_pass().map(String::from) };
        let options = OptsBuilder::from_opts(options)
            // By default the client would leave TCP for the server's socket, and time that instead.
            .prefer_socket(false)
            .tcp_connect_timeout(Some(TIMEOUT))
            .read_timeout(Some(TIMEOUT))
            .write_timeout(Some(TIMEOUT))
            .init(vec![format!("SET SESSION lock_wait_timeout = {LOCK_WAIT_SECONDS}")]);
        Ok(Self {
            options: options.into(),
            connection: None,
            lookup: format!("SELECT value FROM {table} WHERE id = ?"),
            table: table.into(),
            creator: None,
            server,
        })
    }

    fn request<T>(
        &mut self,
        request: impl FnOnce(&mut Conn, &Self) -> mysql::Result<T>,
    ) -> Result<T> {
        let connection = self.connection.take().map_or_else(|| Conn::new(self.options.clone()), Ok);
        let mut connection =
            connection.map_err(|cause| self.server.error("connect to", describe(cause)))?;
        let answer = request(&mut connection, self);
        if matches!(answer, Ok(_) | Err(mysql::Error::MySqlError(_))) {
            self.connection = Some(connection);
        }
        answer.map_err(|cause| self.server.error("use", describe(cause)))
    }

    /// Drops the tables that killed runs have left, and returns their names.
    pub fn drop_abandoned_tables(&mut self) -> Result<Vec<String>> {
        self.request(|connection, _| {
            let marked: Vec<String> = connection.query(format!(
                "SELECT table_name FROM information_schema.tables \
                 WHERE table_schema = DATABASE() AND table_name LIKE 'hashlab%' AND table_comment = '{COMMENT}'"
            ))?;
            let mut dropped = Vec::new();
            for table in marked.into_iter().filter(|table| is_unique_name(table)) {
                if take_lock(connection, &table, 0)? {
                    match connection.query_drop(format!("DROP TABLE IF EXISTS {table}")) {
                        Ok(()) => dropped.push(table),
                        // The table may be another user's, and is no reason to stop this run.
                        Err(mysql::Error::MySqlError(_)) => {}
                        Err(error) => return Err(error),
                    }
                }
            }
            Ok(dropped)
        })
    }

    pub fn create_table(&mut self) -> Result<()> {
        let (id, is_locked) = self.request(|connection, database| {
            Ok((connection.connection_id(), take_lock(connection, &database.table, 0)?))
        })?;
        let comment = if is_locked { COMMENT } else { "" };
        let statement = format!(
            "CREATE TABLE {} (id VARBINARY({MAX_KEY_BYTES}) PRIMARY KEY, value BIGINT NOT NULL) COMMENT '{comment}'",
            self.table
        );
        let created = self.request(|connection, _| connection.query_drop(statement));
        // If the answer was lost, the table may be there all the same.
        if created.is_ok() || self.connection.is_none() {
            self.creator = Some(id);
        }
        created
    }

    pub fn insert<'k>(&mut self, rows: impl Iterator<Item = (&'k [u8], i64)>) -> Result<()> {
        let values: Vec<Value> = rows.flat_map(|(key, value)| [key.into(), value.into()]).collect();
        let statement = format!(
            "INSERT INTO {} VALUES {}",
            self.table,
            vec!["(?, ?)"; values.len() / 2].join(", ")
        );
        self.request(|connection, _| connection.exec_drop(statement, values))
    }

    pub fn get(&mut self, key: &[u8]) -> Result<Option<i64>> {
        self.request(|connection, database| connection.exec_first(&database.lookup, (key,)))
    }

    /// The server's own count of this connection's inserts and lookups.
    pub fn statements_run(&mut self) -> Result<u64> {
        let status = self.request(|connection, _| {
            connection.query_first("SHOW SESSION STATUS LIKE 'Com_stmt_execute'")
        })?;
        status
            .map(|(_, count): (String, u64)| count)
            .ok_or_else(|| self.server.error("use", "it has no Com_stmt_execute counter"))
    }

    pub fn drop_table(&mut self) -> Result<()> {
        let Some(creator) = self.creator else { return Ok(()) };
        let is_gone = self.request(|connection, database| {
            // A lost connection may still be creating the table. It has ended once its lock is free.
            let has_creator_ended = connection.connection_id() == creator
                || take_lock(connection, &database.table, LOCK_WAIT_SECONDS)?;
            let mut attempts = 0;
            loop {
                attempts += 1;
                match connection.query_drop(format!("DROP TABLE IF EXISTS {}", database.table)) {
                    Err(mysql::Error::MySqlError(cause))
                        if cause.code == ER_LOCK_WAIT_TIMEOUT && attempts < DROP_ATTEMPTS => {}
                    outcome => return outcome.map(|()| has_creator_ended),
                }
            }
        })?;
        if !is_gone {
            return Err(Error::system("an earlier connection may yet create the table"));
        }
        self.creator = None;
        Ok(())
    }
}
