//! How libmemcached, twemproxy, Redis Cluster and Kafka hash a key.

use md5::{Digest, Md5};

use crate::hash::Hash;

pub(crate) const KETAMA_HASH: Hash = Hash::of_profile("md5", 32, |keys, digests| {
    keys.map_into(digests, |key| u32::from_le_bytes(Md5::digest(key).as_chunks().0[0]).into());
});

/// Despite its name it keeps 32 bits, and it extends each byte's sign, as C's `char` does on x86.
pub(crate) const TWEMPROXY_HASH: Hash = Hash::of_profile("fnv1a_64", 32, |keys, digests| {
    let absorb = |h: u32, &byte: &u8| (h ^ byte as i8 as u32).wrapping_mul(0x1b3);
    keys.map_into(digests, |key| key.iter().fold(0x8422_2325, absorb).into());
});

pub(crate) const REDIS_HASH: Hash = Hash::of_profile("crc16", 16, |keys, digests| {
    static XMODEM: crc::Crc<u16, crc::Table<16>> =
        crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_XMODEM);
    keys.map_into(digests, |key| XMODEM.checksum(key).into());
})
.tagged(Some(*b"{}"));

pub(crate) const KAFKA_HASH: Hash = Hash::of_profile("murmur2", 31, |keys, digests| {
    keys.map_into(digests, |key| (murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7fff_ffff).into());
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_those_of_cluster_keyslot() {
        for line in include_str!("../../tests/vectors/extra/redis-keyslot.tsv").lines().skip(1) {
            let (key, slot) = line.split_once('\t').unwrap();
            assert_eq!(Ok(REDIS_HASH.one(key.as_bytes()) % 16_384), slot.parse(), "{key}");
        }
    }
}
