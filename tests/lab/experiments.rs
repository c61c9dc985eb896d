//! What each experiment finds.

use crate::harness::Bench;

const GOOD: &str = "hash=[xxh3,xxh64,murmur3-128,siphash13,rapidhash,md5,sha256]";
const KINDS: &str =
    "keys.kind=[urls,sequential,integers,uuids,ipv4,emails,short-codes,timestamps,random]";

#[test]
fn good_hashes_pass_every_experiment_on_every_kind_of_key() {
    for experiment in ["uniformity", "bloom", "resize --set repeats=1", "ring"] {
        let rows =
            Bench::new().rows(&format!("{experiment} --set n=2e4 --set {GOOD} --set {KINDS}"), 0);
        assert!(rows.0.iter().filter(|row| row.text("verdict") == "pass").count() > 63 * 5);
    }
}

#[test]
fn identity_on_strided_integers_fails_where_the_low_bits_count() {
    let keys = "--set n=1e5 --set hash=identity --set keys.kind=integers --set keys.stride=1024";
    let bench = Bench::new();
    let rows = bench.rows(&format!("uniformity {keys}"), 1);
    assert_eq!(rows.one("chi_square").judgement(), ("fail", "poor-hash"));
    assert_eq!((rows.measured("max_load"), rows.measured("empty_buckets")), (1e5, 1023.0));
    let rows =
        bench.rows(&format!("uniformity {keys} --set buckets=1021 --set gate=chi_square"), 0);
    assert_eq!(rows.one("chi_square").judgement(), ("better", "too-even"));
    bench.rows(&format!("resize {keys}"), 1);
    bench.rows(&format!("ring {keys}"), 1);
}

#[test]
fn results_are_the_same_on_any_number_of_threads() {
    let skewed = "--set keys.zipf=1 --set trials=3";
    for experiment in
        [&format!("uniformity {skewed}"), "bloom", "resize", &format!("ring {skewed}")]
    {
        let on = |threads| {
            Bench::new()
                .rows(&format!("{experiment} --set n=2e5 --threads {threads}"), 0)
                .reproducible()
        };
        let one = on(1);
        assert!(one == on(2) && one == on(5), "{experiment}");
    }
}

#[test]
fn a_scaled_run_passes_a_narrow_hash_that_full_scale_rate_fails() {
    let rows = Bench::new()
        .rows("bloom --set n=1e10 --set p=1e-3 --set scale=1e-5 --set hash=murmur3-32", 1);
    assert_eq!(rows.one("target_rate").text("verdict"), "pass");
    assert_eq!(rows.one("full_scale_rate").judgement(), ("fail", "narrow-hash"));
    // 1 − e^(−1e10 / 2^32) of absent keys share a member's whole hash.
    assert!((rows.one("full_scale_rate").number("theory") - 0.9025).abs() < 1e-3);
    assert_eq!(rows.measured("false_negatives"), 0.0);
}

#[test]
fn both_tables_resize_at_the_counted_points() {
    let rows = Bench::new().rows("resize --set n=1000 --set table=[chained,incremental]", 0);
    let measured =
        |metric| rows.all(metric).iter().map(|row| row.number("measured")).collect::<Vec<_>>();
    // 12 + 24 + … + 768
    assert_eq!((measured("resizes"), measured("entries_moved")), (vec![7.0; 2], vec![1524.0; 2]));
    assert_eq!(rows.all("pause")[6].text("x"), "768");
}

#[test]
fn a_ring_moves_one_servers_share_and_modulo_nearly_all() {
    let bench = Bench::new();
    let ring = bench.rows("ring --set n=1e5", 0);
    let last = ring.all("load")[9].number("measured");
    assert_eq!(
        (ring.measured("moved_on_remove"), ring.measured("moved_needlessly")),
        (last / 1e5, 0.0)
    );
    assert!(
        (ring.all("share").iter().map(|row| row.number("measured")).sum::<f64>() - 1.0).abs()
            < 1e-12
    );
    let modulo = bench.rows("ring --set n=1e5 --set scheme=modulo", 0);
    assert!((modulo.measured("moved_on_add") - 10.0 / 11.0).abs() < 0.005);
}

#[test]
fn shares_follow_weights() {
    let bench = Bench::new();
    bench.write("servers.txt", "small\nlarge 3\n");
    let rows = bench.rows("ring --set n=1e5 --set servers_file=servers.txt --set vnodes=1000", 0);
    let large = rows.all("share")[1];
    assert_eq!(
        (large.text("label"), large.text("theory"), large.text("verdict")),
        ("large", "0.75", "pass")
    );
}

#[test]
fn skew_is_reported_apart_from_the_hash() {
    let rows = Bench::new().rows("uniformity --set n=1e5 --set keys.zipf=1.2 --set buckets=64", 0);
    let peak = rows.one("request_peak_to_mean");
    assert!(peak.number("theory") > 12.0 && peak.number("measured") > 12.0);
    assert_eq!(rows.one("chi_square").text("verdict"), "pass");
}
