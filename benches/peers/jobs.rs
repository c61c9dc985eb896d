//! The jobs as the peers do them. Each returns a result, so that none is optimised away.

use std::hash::{BuildHasher, BuildHasherDefault, Hasher};
use std::hint::black_box;

use pingora_ketama::{Bucket, Continuum, Version};
use rayon::slice::ParallelSliceMut;
use xxhash_rust::xxh3::xxh3_64;

use crate::urls;

/// fastbloom's fastest pairing.
fn foldhash(key: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(key)
}

pub fn bloom(n: u64, probes: u64) -> u64 {
    let mut filter = fastbloom::BloomFilter::with_false_pos(1e-4).expected_items(n as usize);
    urls::digests(0..n, foldhash, |digest| _ = filter.insert_hash(digest));
    let mut positives = 0;
    urls::digests(n..n + probes, foldhash, |digest| {
        positives += u64::from(filter.contains_hash(digest));
    });
    positives
}

pub fn bloom_on_two_threads(n: u64, probes: u64) -> u64 {
    fn count_in_halves(first: u64, count: u64, is_counted: &(impl Fn(u64) -> bool + Sync)) -> u64 {
        let half = |ids| {
            let mut counted = 0;
            urls::digests(ids, foldhash, |digest| counted += u64::from(is_counted(digest)));
            counted
        };
        let middle = first + count / 2;
        let (a, b) = rayon::join(|| half(first..middle), || half(middle..first + count));
        a + b
    }

    let filter = fastbloom::AtomicBloomFilter::with_false_pos(1e-4).expected_items(n as usize);
    // To use the answer would turn each atomic OR into a slower compare-and-swap.
    count_in_halves(0, n, &|digest| {
        filter.insert_hash(digest);
        false
    });
    count_in_halves(n, probes, &|digest| filter.contains_hash(digest))
}

/// Spares hashring a second hash of each key: a `u64` is a digest already, and a `u32` is a point.
#[derive(Default)]
struct Digested(u64);

impl Hasher for Digested {
    fn write(&mut self, label: &[u8]) {
        self.0 = xxh3_64(label);
    }

    fn write_u64(&mut self, digest: u64) {
        self.0 = digest;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub fn ring(servers: u32, vnodes: u32, n: u64) -> u64 {
    let mut ring = hashring::HashRing::with_hasher(BuildHasherDefault::<Digested>::default());
    ring.batch_add((0..servers * vnodes).collect());
    let mut loads = vec![0; servers as usize];
    urls::digests(0..n, xxh3_64, |digest| {
        loads[(ring.get(&digest).unwrap() / vnodes) as usize] += 1;
    });
    loads.into_iter().max().unwrap()
}

/// The faster peer on a large ring. It names servers by address, and hashes keys itself.
pub fn ketama(servers: u16, vnodes: u32, n: u64) -> u64 {
    let bucket = |port| Bucket::new(([192, 0, 2, 1], port).into(), 1);
    let buckets: Vec<Bucket> = (0..servers).map(bucket).collect();
    let ring = Continuum::new_with_version(&buckets, Version::V2 { point_multiple: vnodes });
    let mut loads = vec![0; servers.into()];
    let server = |url: &[u8]| ring.node(url).unwrap().port().into();
    urls::digests(0..n, server, |server| loads[server as usize] += 1);
    loads.into_iter().max().unwrap()
}

/// What one would write first: make a key, hash it, count it.
pub fn buckets(n: u64, buckets: usize) -> u64 {
    let mut loads = vec![0; buckets];
    let mut url = urls::BLANK;
    for id in 0..n {
        urls::write(id, &mut url);
        loads[xxh3_64(black_box(&url[..])) as usize & (buckets - 1)] += 1;
    }
    loads.into_iter().max().unwrap()
}

pub fn collisions(n: u64) -> u64 {
    let mut digests = Vec::with_capacity(n as usize);
    urls::digests(0..n, xxh3_64, |digest| digests.push(digest));
    digests.par_sort_unstable();
    digests.array_windows().filter(|[a, b]| a >> 32 == b >> 32).count() as u64
}
