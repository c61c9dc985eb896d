//! `--shard` and `merge`.

use serde_json::Value;

use crate::harness::{Bench, Rows, installed};

fn shard_all(bench: &Bench, line: &str, count: u32) {
    for index in 1..=count {
        let outcome = bench.run(&format!("run {line} --shard {index}/{count} --out parts"));
        assert!(outcome.code <= 1, "{}", outcome.stderr);
    }
}

/// Its rows, less those that the record marks as varying from run to run.
fn reproducible_rows(json: &str) -> Vec<Value> {
    let mut record: Value = serde_json::from_str(json).unwrap();
    let Value::Array(mut rows) = record["rows"].take() else { panic!("no rows") };
    rows.retain(|row| row["reproducible"] == true);
    assert!(rows.len() > 3);
    rows
}

#[test]
fn every_experiment_merges_to_its_unsharded_result() {
    for (line, code) in [
        ("uniformity --set hash=[xxh3,identity] --set trials=4 --set keys.zipf=1", 1),
        ("bloom --set filter=[standard,cuckoo,guava] --set trials=2", 0),
        ("resize --set table=[chained,linear] --set repeats=1 --set trials=2", 0),
        ("ring --set vnodes=[1,100] --set trials=5 --set remove_server=each", 0),
        ("ring --set scheme=[nginx,jump]", 0),
        ("frequency --set keys.zipf=1.1 --set trials=3", 0),
        ("cache --set guard=[none,bloom] --set trials=2", 0),
    ] {
        let bench = Bench::new();
        let line = format!("{line} --set n=5000");
        let whole = bench.run(&format!("run {line} --format json")).exits(code).stdout;
        shard_all(&bench, &line, 3);
        let merged = bench.run("merge parts --format json").exits(code).stdout;
        assert_eq!(reproducible_rows(&merged), reproducible_rows(&whole), "{line}");
    }
}

#[test]
fn a_shard_runs_only_its_share_and_an_empty_one_is_still_written() {
    let bench = Bench::new();
    shard_all(&bench, "ring --set n=5000 --set servers=[3,4]", 3);
    let cases = |index| {
        let csv =
            bench.run(&format!("report parts/ring.{index}-of-3.json --format csv")).exits(0).stdout;
        Rows::parse(&csv).0.iter().filter(|row| row.text("metric") == "cv").count()
    };
    let mut shares = [1, 2, 3].map(cases);
    shares.sort_unstable();
    assert_eq!(shares, [0, 1, 1]);
}

#[test]
fn missing_repeated_and_mismatched_shards_are_refused_by_name() {
    let bench = Bench::new();
    let line = "ring --set n=5000 --set trials=6";
    shard_all(&bench, line, 3);
    let [one, two, three] = [1, 2, 3].map(|index| format!("parts/ring.{index}-of-3.json"));
    bench.run(&format!("merge {one} {three}")).refuses(&["missing", "2/3"]);
    bench.run(&format!("merge {one} {two} {two} {three}")).refuses(&["2/3 is repeated", &two]);
    bench.run(&format!("run {line} --out whole")).exits(0);
    bench.run("merge whole/ring.json").refuses(&["whole/ring.json is no shard"]);
    bench.run(&format!("run {line} --seed 1 --shard 2/3 --out parts")).exits(0);
    bench.run("merge parts").refuses(&[&two, "seed 0 → 1"]);
    bench.run("run ring --shard 4/3").refuses(&["I from 1 to N"]);
}

#[test]
fn merge_gates_on_a_baseline_without_the_servers_file() {
    let bench = Bench::new();
    let line = "ring --set n=5000 --set trials=4 --set servers_file=s.txt";
    bench.write("s.txt", "a\nb\nc\nd\ne\n").run(&format!("run {line} --out base")).exits(0);
    shard_all(&bench, &format!("{line} --set vnodes=20"), 2);
    std::fs::remove_file(bench.path("s.txt")).unwrap();
    bench.run("merge parts --baseline base --out joined").exits(1);
    assert_eq!(
        Rows::parse(&bench.read("joined/ring.csv")).one("cv").judgement(),
        ("fail", "regression")
    );
}

#[cfg(unix)]
#[test]
fn the_gnu_parallel_recipe_gives_the_unsharded_result() {
    let Some(_) = installed("parallel") else { return };
    let bench = Bench::new();
    let recipe = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/ci/parallel.sh");
    let line = "ring --set n=5000 --set trials=5 --set 'vnodes=[1, 50]' --set 'label={server} {i}'";
    bench.shell(&format!("bash '{recipe}' 4 {line}; hashlab run {line} --out whole")).exits(0);
    assert_eq!(
        reproducible_rows(&bench.read("results/ring.json")),
        reproducible_rows(&bench.read("whole/ring.json"))
    );
}
