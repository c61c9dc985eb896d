//! twemproxy's hashes of a key. Several extend each byte's sign, as C's `char` does on x86.

use crate::error::Result;
use crate::hash::{Hash, KeyPart};
use crate::scenario::{Case, Domain, Param, impl_choice};
use crate::scheme::parts::ketama_points::MD5_FIRST_WORD;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(super) enum KeyFunction {
    #[strum(serialize = "fnv1a_64")]
    Fnv1a64,
    #[strum(serialize = "fnv1a_32")]
    Fnv1a32,
    #[strum(serialize = "fnv1_64")]
    Fnv1x64,
    #[strum(serialize = "fnv1_32")]
    Fnv1x32,
    Murmur,
    Md5,
    OneAtATime,
    Crc32,
    Crc32a,
}
impl_choice!(KeyFunction);

pub(super) static HASH_TAG: Param<String> = Param::optional(
    "hash_tag",
    Domain::TEXT,
    "{}",
    "Two characters; of a key that holds both, only what is between them is hashed",
);

pub(super) static KEY_HASH: Param<KeyFunction> = Param::optional(
    "key_hash",
    Domain::choice(),
    "murmur",
    "twemproxy's `hash`, under its own name",
)
.by_default("fnv1a_64");

/// The start and the multiplier of each FNV. Despite its name, the 64-bit one keeps 32 bits.
const FNV_32: [u32; 2] = [0x811c_9dc5, 0x0100_0193];
const FNV_64: [u32; 2] = [0x8422_2325, 0x1b3];

fn signed_bytes(key: &[u8]) -> impl Iterator<Item = u32> {
    key.iter().map(|&byte| byte as i8 as u32)
}

fn fnv1a(key: &[u8], [start, prime]: [u32; 2]) -> u32 {
    signed_bytes(key).fold(start, |state, byte| (state ^ byte).wrapping_mul(prime))
}

fn fnv1(key: &[u8], [start, prime]: [u32; 2]) -> u32 {
    signed_bytes(key).fold(start, |state, byte| state.wrapping_mul(prime) ^ byte)
}

fn one_at_a_time(key: &[u8]) -> u32 {
    let absorb = |state: u32, byte| {
        let state = state.wrapping_add(byte).wrapping_mul(1025);
        state ^ (state >> 6)
    };
    let state = signed_bytes(key).fold(0, absorb).wrapping_mul(9);
    (state ^ (state >> 11)).wrapping_mul(32_769)
}

/// Compiles a 32-bit hash into its own loop.
macro_rules! hash {
    ($name:literal, |$key:ident| $digest:expr) => {
        Hash::new($name, 32, |keys, digests| keys.map_into(digests, |$key| u64::from($digest)))
    };
}

impl KeyFunction {
    fn hash(self) -> Hash {
        match self {
            Self::Fnv1a64 => hash!("fnv1a_64", |key| fnv1a(key, FNV_64)),
            Self::Fnv1a32 => hash!("fnv1a_32", |key| fnv1a(key, FNV_32)),
            Self::Fnv1x64 => hash!("fnv1_64", |key| fnv1(key, FNV_64)),
            Self::Fnv1x32 => hash!("fnv1_32", |key| fnv1(key, FNV_32)),
            Self::Murmur => hash!("murmur", |key| murmur2::murmur2(
                key,
                (key.len() as u32).wrapping_mul(0xdead_beef)
            ))
            .strong(),
            Self::Md5 => MD5_FIRST_WORD,
            Self::OneAtATime => hash!("one_at_a_time", |key| one_at_a_time(key)),
            // It has 15 bits, and twemproxy uses them as if they were 32.
            Self::Crc32 => hash!("crc32", |key| (crc32fast::hash(key) >> 16) & 0x7fff),
            Self::Crc32a => hash!("crc32a", |key| crc32fast::hash(key)),
        }
    }
}

/// `name` is the general `hash` parameter, which can say `md5` or `fnv1a-64` too.
pub(super) fn choose(case: &Case, name: Option<&str>) -> Result<Hash> {
    let tag =
        case.get(&HASH_TAG).map(|tag| tag.as_bytes().try_into()).transpose().map_err(|_| {
            case.reject(&[&HASH_TAG], "`hash_tag` must be two characters, as in \"{}\"")
        })?;
    let general =
        name.map(|name| if name == "md5" { KeyFunction::Md5 } else { KeyFunction::Fnv1a64 });
    let own = case.get(&KEY_HASH);
    let function = if case.is_given(&KEY_HASH) { own } else { general.or(own) };
    Ok(function.unwrap_or(KeyFunction::Fnv1a64).hash().of_part(tag.map(KeyPart::Tag)))
}
