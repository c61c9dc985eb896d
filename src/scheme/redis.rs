//! Who owns each of Redis Cluster's slots.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::Server;

pub(crate) const SLOTS: u64 = 16_384;

/// As `redis-cli --cluster create` leaves them.
pub(super) fn created(masters: &[Server]) -> Vec<u32> {
    // It takes one node of each host in turn.
    let mut hosts = IndexMap::<&str, u32>::new();
    let mut order = Vec::new();
    for (owner, Server { name, .. }) in (0u32..).zip(masters) {
        let host = hosts.entry(name.rsplit_once(':').map_or(name, |(host, _)| host));
        let (place, round) = (host.index(), host.or_default());
        *round += 1;
        order.push((*round, place, owner));
    }
    order.sort_unstable();

    let (share, mut cursor) = (SLOTS as f32 / masters.len() as f32, 0.0f32);
    let mut owners = Vec::new();
    for &(_, _, owner) in &order {
        cursor += share;
        owners.resize(((cursor - 1.0).round() as usize + 1).max(owners.len()), owner);
    }
    owners.resize(SLOTS as usize, order[order.len() - 1].2);
    owners
}

/// After a cluster created from `before` is evened out over `after`, moving the fewest slots.
pub(super) fn rebalanced(before: &[Server], after: &[Server]) -> Vec<u32> {
    let places: HashMap<&str, usize> =
        after.iter().enumerate().map(|(place, server)| (server.name.as_str(), place)).collect();
    let place = |owner: u32| places.get(before[owner as usize].name.as_str()).copied();
    let mut owners: Vec<Option<usize>> = created(before).into_iter().map(place).collect();

    let mut surplus = vec![0i64; after.len()];
    owners.iter().flatten().for_each(|&owner| surplus[owner] += 1);
    let mut fullest: Vec<usize> = (0..after.len()).collect();
    fullest.sort_by_key(|&server| Reverse(surplus[server]));
    for (rank, server) in fullest.into_iter().enumerate() {
        surplus[server] -= (SLOTS as usize - rank).div_ceil(after.len()) as i64;
    }
    for slot in &mut owners {
        if let Some(owner) = slot.take_if(|owner| surplus[*owner] > 0) {
            surplus[owner] -= 1;
        }
    }
    let needs = surplus.iter().enumerate();
    let mut takers = needs.flat_map(|(server, &lack)| std::iter::repeat_n(server, -lack as usize));
    let taken = |owner: Option<usize>| owner.or_else(|| takers.next()).expect("one for each freed");
    owners.into_iter().map(taken).map(|owner| owner as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_end_where_redis_cli_ends_them() {
        for line in include_str!("../../tests/vectors/extra/redis-ranges.tsv").lines().skip(1) {
            let (masters, last_slots) = line.split_once('\t').unwrap();
            let node = |port: u32| Server { name: format!("host:{port}"), weight: 1.0 };
            let owners = created(&(0..masters.parse().unwrap()).map(node).collect::<Vec<_>>());
            let ends =
                (0..owners.len()).filter(|&slot| owners.get(slot + 1) != Some(&owners[slot]));
            assert_eq!(ends.map(|slot| slot.to_string()).collect::<Vec<_>>().join(","), last_slots);
        }
    }
}
