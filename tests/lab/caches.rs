//! Cache penetration, in process.

use crate::harness::Bench;

const SHOP: &str = "cache --set n=1e5 --set cache_size=1e4 --set keys.requests=3e5";

#[test]
fn each_guard_gives_its_reference_value_and_no_wrong_answer() {
    for (flags, expected) in [
        ("none", 0.484),
        ("bitmap", 0.184),
        ("bloom", 0.187),
        ("one-hash", 0.187),
        ("negative --set absent_keys=1000", 0.195),
        ("negative", 0.535),
    ] {
        let rows = Bench::new().rows(&format!("{SHOP} --set guard={flags}"), 0);
        let queries = rows.one("queries_per_request");
        assert!((queries.number("theory") - expected).abs() < 0.0006, "{queries:?}");
        assert_eq!((queries.text("verdict"), rows.measured("wrong_answers")), ("pass", 0.0));
    }
}

#[test]
fn theory_holds_for_a_cache_that_never_fills_and_for_false_positives_that_repeat() {
    let bench = Bench::new();
    for flags in [
        "cache_size=[10,1e4,1e6] --set keys.zipf=[0,2] --set absent=[0,1] --set guard=[none,negative]",
        "guard=bloom --set p=0.2 --set absent_keys=20 --set seed=[1,2,3,4,5,6]",
    ] {
        let rows = bench.rows(&format!("cache --set n=1e4 --set {flags}"), 0);
        assert!(rows.all("queries_per_request").iter().all(|row| row.text("verdict") == "pass"));
    }
}

#[test]
fn a_key_files_loads_are_the_rows_popularity() {
    let cold: String = (1..1000).map(|id| format!("{id},1\n")).collect();
    let bench = Bench::new();
    bench.write("ids.csv", format!("id,hits\n{cold}5000,999000\n"));
    let rows =
        bench.rows("cache --keys ids.csv --column id --load-column hits --set guard=bitmap", 0);
    assert!(rows.measured("hit_ratio") > 0.998);
    bench
        .run("run cache --set keys.kind=urls --set guard=bitmap")
        .refuses(&["cannot hold the key"]);
}

#[test]
fn a_servers_url_is_checked_and_never_shown() {
    let bench = Bench::new();
    bench.run("run cache --redis redis://127.0.0.1:1").refuses(&["come as a pair"]);
    let refused = bench
        .run("run cache --redis redis://127.0.0.1:1 --mysql mysql://a:secret@127.0.0.1:1")
        .exits(2);
    assert!(refused.stderr.contains("with a database") && !refused.stderr.contains("secret"));
    bench
        .write("s.toml", "experiment = 'cache'\nredis = 'redis://127.0.0.1:1'")
        .run("run s.toml")
        .refuses(&["unknown"]);
}
