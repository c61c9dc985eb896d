//! The options of a `server`, `server-template` or `default-server` line.

use std::net::{IpAddr, SocketAddr};

use xxhash_rust::xxh32::xxh32;

use super::consistent::MAX_WEIGHT;
use super::key_hash::avalanche;
use crate::text;

/// The options that take a value which could be mistaken for one of the words that matter here.
const WITH_FREE_VALUE: [&str; 12] = [
    "cookie",
    "track",
    "redir",
    "resolvers",
    "sni",
    "check-sni",
    "verifyhost",
    "namespace",
    "agent-send",
    "crt",
    "ca-file",
    "guid",
];

/// What a server's points are made from, in HAProxy 3.0 and later.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HashKey {
    Id,
    Address,
    AddressAndPort,
}

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub weight: u64,
    pub id: Option<u32>,
    pub is_backup: bool,
    pub is_disabled: bool,
    pub has_resolvers: bool,
    pub hash_key: Option<HashKey>,
}

impl Options {
    pub const DEFAULT: Self = Self {
        weight: 1,
        id: None,
        is_backup: false,
        is_disabled: false,
        has_resolvers: false,
        hash_key: None,
    };

    /// Lays the options of a line over these. `notice` is told of each option that is not read here.
    pub fn with<'w>(
        mut self,
        words: &[&'w str],
        notice: &mut impl FnMut(&'w str),
    ) -> Result<Self, String> {
        let mut words = words.iter().copied();
        while let Some(option) = words.next() {
            let mut number = |range: std::ops::RangeInclusive<u64>| {
                let written = words.next().unwrap_or_default();
                written.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
                    let variables =
                        if written.contains('$') { "; variables are not expanded" } else { "" };
                    format!(
                        "`{option}` must be a number from {} to {}, not `{}`{variables}",
                        range.start(),
                        range.end(),
                        text::excerpt(written)
                    )
                })
            };
            match option {
                "weight" => self.weight = number(0..=MAX_WEIGHT)?,
                "id" => self.id = Some(number(1..=i32::MAX as u64)? as u32),
                "backup" | "no-backup" => self.is_backup = option == "backup",
                "disabled" | "enabled" => self.is_disabled = option == "disabled",
                "hash-key" => {
                    self.hash_key = Some(HashKey::parse(words.next().unwrap_or_default())?);
                }
                _ if WITH_FREE_VALUE.contains(&option) => {
                    self.has_resolvers |= option == "resolvers";
                    words.next();
                    notice(option);
                }
                _ if option.starts_with('$') => {
                    return Err(format!(
                        "`{}` may hold any option, and variables are not expanded",
                        text::excerpt(option)
                    ));
                }
                _ if option.starts_with("weight") || text::is_misspelling_of(option, "weight") => {
                    return Err(format!(
                        "HAProxy has no server option `{}`; it takes `weight N`",
                        text::excerpt(option)
                    ));
                }
                _ => notice(option),
            }
        }
        Ok(self)
    }
}

impl HashKey {
    fn parse(word: &str) -> Result<Self, String> {
        match word {
            "id" => Ok(Self::Id),
            "addr" => Ok(Self::Address),
            "addr-port" => Ok(Self::AddressAndPort),
            _ => Err(format!(
                "`hash-key {}` is not modelled, and it decides the server's points",
                text::excerpt(word)
            )),
        }
    }

    /// The number from which the points of a server at `address` count up, unless its id gives that.
    pub fn base(self, address: &str) -> Result<Option<u32>, String> {
        if self == Self::Id {
            return Ok(None);
        }
        let socket = address
            .parse::<SocketAddr>()
            .ok()
            .or_else(|| Some(SocketAddr::new(address.parse().ok()?, 0)));
        let socket = socket.ok_or_else(|| {
            format!(
                "`hash-key` hashes the server's IP address, which `{}` does not show",
                text::excerpt(address)
            )
        })?;
        let seed = if self == Self::AddressAndPort { avalanche(socket.port().into()) } else { 0 };
        Ok(Some(match socket.ip() {
            IpAddr::V4(ip) => avalanche(seed.wrapping_add(u32::from_le_bytes(ip.octets()))),
            IpAddr::V6(ip) => xxh32(&ip.octets(), seed),
        }))
    }
}
