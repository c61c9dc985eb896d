//! The worst insert of hashlab's incremental table, against that of other maps.

use std::hash::RandomState;
use std::time::Instant;

use hashlab::{Lab, Monitor, Scenario};

const KEYS: u64 = 10_000_000;
const REPEATS: usize = 3;

/// In nanoseconds, with noise removed as hashlab does it.
fn worst_insert<M>(new: fn() -> M, insert: fn(&mut M, u64)) -> f64 {
    let mut shortest = vec![f32::INFINITY; KEYS as usize];
    for _ in 0..REPEATS {
        let mut map = new();
        for (key, shortest) in (0..).zip(&mut shortest) {
            let start = Instant::now();
            insert(&mut map, key);
            *shortest = shortest.min(start.elapsed().as_nanos() as f32);
        }
    }
    shortest.into_iter().fold(0.0, f32::max).into()
}

pub fn race() {
    let toml =
        format!("experiment = 'resize'\ntable = 'incremental'\nn = {KEYS}\nrepeats = {REPEATS}");
    let record = Lab::default()
        .run(&Scenario::parse("pauses", &toml).unwrap(), &Monitor::default())
        .unwrap();
    let measured =
        |metric| record.rows().iter().find(|row| row.metric == metric).unwrap().measured.unwrap();
    let ours = measured("insert_max");
    let griddle = || griddle::HashMap::with_hasher(RandomState::new());
    for (peer, theirs) in [
        ("std", worst_insert(std::collections::HashMap::new, |map, key| _ = map.insert(key, key))),
        ("griddle", worst_insert(griddle, |map, key| _ = map.insert(key, key))),
    ] {
        println!(
            "{:<14}{:5.0}×  hashlab {:.1} µs, {peer} {:.1} ms",
            "pauses",
            theirs / ours,
            ours / 1e3,
            theirs / 1e6
        );
    }
    println!("{:<14}timing adds {} ns to an insert", "pauses", measured("timer_cost"));
}
