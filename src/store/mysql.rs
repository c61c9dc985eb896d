//! One table of a MySQL or MariaDB, which this creates. Nothing else there is read or written.

use mysql::prelude::Queryable;
use mysql::{Conn, Opts, OptsBuilder, Value};

use super::connection::{Endpoint, TIMEOUT};
use crate::error::{Error, Result};

/// The longest key that every row format can index.
pub(crate) const MAX_KEY_BYTES: usize = 767;

pub(crate) struct Database {
    options: Opts,
    /// This is `None` after an error, which may leave an answer unread.
    connection: Option<Conn>,
    pub table: String,
    lookup: String,
    /// True if the table may be there, and is ours.
    has_table: bool,
    server: Endpoint,
}

impl Database {
    /// Connects when it is first used. `table` must need no quoting.
    pub fn new(url: &str, table: &str) -> Result<Self> {
        // The cause is left out, since it may quote the password.
        let options = Opts::from_url(url)
            .ok()
            .filter(|options| options.get_db_name().is_some())
            .ok_or_else(|| {
                Error::input("--mysql is no valid URL with a database")
                    .help("write mysql://USER[:PASSWORD]@HOST[:PORT]/DATABASE")
            })?;
        let name = format!("MySQL at {}:{}", options.get_ip_or_hostname(), options.get_tcp_port());
        let server = Endpoint { name, password: options.get_pass().map(String::from) };
        // By default the client would leave TCP for the server's socket, and time that instead.
        let options =
            OptsBuilder::from_opts(options).prefer_socket(false).tcp_connect_timeout(Some(TIMEOUT));
        Ok(Self {
            options: options.read_timeout(Some(TIMEOUT)).write_timeout(Some(TIMEOUT)).into(),
            connection: None,
            lookup: format!("SELECT value FROM {table} WHERE id = ?"),
            table: table.into(),
            has_table: false,
            server,
        })
    }

    fn request<T>(
        &mut self,
        request: impl FnOnce(&mut Conn, &Self) -> mysql::Result<T>,
    ) -> Result<T> {
        let describe = |error| match error {
            mysql::Error::IoError(cause) => cause.to_string(),
            mysql::Error::MySqlError(cause) => cause.to_string(),
            mysql::Error::DriverError(cause) => cause.to_string(),
            mysql::Error::CodecError(cause) => cause.to_string(),
            other => other.to_string(),
        };
        let connection = self.connection.take().map_or_else(|| Conn::new(self.options.clone()), Ok);
        let mut connection =
            connection.map_err(|cause| self.server.error("connect to", describe(cause)))?;
        let answer = request(&mut connection, self)
            .map_err(|cause| self.server.error("use", describe(cause)))?;
        self.connection = Some(connection);
        Ok(answer)
    }

    pub fn create_table(&mut self) -> Result<()> {
        let columns = format!("id VARBINARY({MAX_KEY_BYTES}) PRIMARY KEY, value BIGINT NOT NULL");
        self.request(|connection, database| {
            connection.query_drop(format!("CREATE TABLE {} ({columns})", database.table))
        })?;
        self.has_table = true;
        Ok(())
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
        if self.has_table {
            self.request(|connection, database| {
                connection.query_drop(format!("DROP TABLE {}", database.table))
            })?;
            self.has_table = false;
        }
        Ok(())
    }
}
