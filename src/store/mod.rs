//! A user's real Redis and MySQL, used as a cache before a database.
//!
//! The clients are compiled only with the `real-servers` feature.

#[cfg(feature = "real-servers")]
mod connection;
#[cfg(feature = "real-servers")]
mod mysql;
#[cfg(feature = "real-servers")]
mod mysql_url;
#[cfg(feature = "real-servers")]
mod redis;
mod urls;

#[cfg(feature = "real-servers")]
pub(crate) use self::{
    connection::unique_name,
    mysql::{Database, MAX_KEY_BYTES},
    redis::{Cache, MemoryStatus},
};
pub(crate) use urls::{ServerPair, ServerUrls};
