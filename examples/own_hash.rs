//! Gates a hash of your own: `cargo run --example own_hash`, or `cargo test --example own_hash`.

use hashlab::{Error, Lab, Monitor, Record, Scenario};

/// FNV-1a, which mixes its last bytes poorly.
fn plain(key: &[u8]) -> u64 {
    let absorb = |state: u64, &byte: &u8| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    key.iter().fold(0xcbf2_9ce4_8422_2325, absorb)
}

/// The same, finished with two rounds of multiplying and folding.
fn finished(key: &[u8]) -> u64 {
    let round = |state: u64| (state ^ state >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let state = round(round(plain(key)));
    state ^ state >> 32
}

fn measure(name: &str, hash: fn(&[u8]) -> u64) -> Result<Record, Error> {
    hashlab::register_hash(name, 64, hash)?;
    let mut scenario = Scenario::parse(name, "experiment = 'uniformity'\nbuckets = 64")?;
    scenario.set("hash", name)?;
    scenario.set("keys.template", "order-{i}")?;
    Lab::default().run(&scenario, &Monitor::default())
}

fn main() -> Result<(), Error> {
    for record in [measure("plain", plain)?, measure("finished", finished)?] {
        for finding in record.findings() {
            println!("{}", finding.sentence);
        }
        println!("passed: {}\n", record.passed());
    }
    Ok(())
}

#[test]
fn the_finished_hash_is_good_on_order_ids() {
    let record = measure("finished", finished).unwrap();
    assert!(record.passed(), "{:#?}", record.findings());
}

#[test]
fn the_plain_hash_is_not() {
    assert!(!measure("plain", plain).unwrap().passed());
}
