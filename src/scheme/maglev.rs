//! Maglev's table: servers take turns to claim the next free slot in an order of their own.

use super::Server;
use crate::hash::Hash;
use crate::mix::split_mix;

const FREE: u32 = u32::MAX;

/// `size` must be prime, so that every server's order comes to every slot.
pub(super) fn table(servers: &[Server], hash: Hash, size: u64) -> Vec<u32> {
    let start = |server: &Server| {
        let seed = hash.one(server.name.as_bytes());
        (split_mix(seed, 0) % size, split_mix(seed, 1) % (size - 1) + 1)
    };
    let mut cursors: Vec<(u64, u64)> = servers.iter().map(start).collect();
    let mut table = vec![FREE; size as usize];
    for owner in (0..servers.len()).cycle().take(table.len()) {
        let (slot, skip) = &mut cursors[owner];
        while table[*slot as usize] != FREE {
            *slot += *skip;
            *slot -= if *slot >= size { size } else { 0 };
        }
        table[*slot as usize] = owner as u32;
    }
    table
}

/// The least prime that is at least `from`.
pub(crate) fn next_prime(from: u64) -> u64 {
    let is_prime = |n: &u64| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    (from.max(2)..u64::MAX).find(is_prime).expect("there is always another prime")
}
