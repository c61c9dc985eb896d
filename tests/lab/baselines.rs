//! `--baseline`: what fails a pull request, and what must not.

use serde_json::Value;

use crate::harness::{Bench, Rows};

/// A bench whose `s.toml` has been run into `base/`.
fn based_on(toml: &str) -> Bench {
    let bench = Bench::new();
    bench.write("s.toml", toml).run("run s.toml --out base").exits(0);
    bench
}

fn against(bench: &Bench, flags: &str, code: i32) -> Rows {
    bench.rows(&format!("s.toml --baseline base {flags}"), code)
}

/// Scales one metric in the baseline, as if an earlier release had measured that.
fn tamper(bench: &Bench, metric: &str, factor: f64) {
    let mut record: Value = serde_json::from_str(&bench.read("base/s.json")).unwrap();
    let row = record["rows"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|row| row["metric"] == metric)
        .unwrap();
    row["measured"] = (row["measured"].as_f64().unwrap() * factor).into();
    bench.write("base/s.json", record.to_string());
}

const RING: &str = "experiment = 'ring'\nn = 2e4\n";

#[test]
fn fewer_virtual_nodes_fail_though_inside_their_own_band_and_more_pass() {
    let bench = based_on(RING);
    bench.rows("s.toml --set vnodes=40", 0);
    let worse = against(&bench, "--set vnodes=40", 1);
    assert_eq!(worse.one("cv").judgement(), ("fail", "regression"));
    assert_eq!(worse.one("cv").number("baseline"), bench.rows("s.toml", 0).measured("cv"));
    assert!(worse.one("cv").text("note").contains("vnodes 160 → 40"));
    assert!(worse.all("share").iter().all(|row| row.text("verdict") == "pass"));
    against(&bench, "--set vnodes=40 --tolerance 200%", 0);
    against(&bench, "--set vnodes=640", 0);
}

#[test]
fn adding_or_renaming_a_healthy_server_passes_whatever_their_names() {
    for cluster in 0..12 {
        let list =
            |count| (0..count).map(|i| format!("10.{cluster}.0.{i}:80\n")).collect::<String>();
        let bench = Bench::new();
        let count = 3 + cluster;
        bench
            .write("servers.txt", list(count))
            .write("s.toml", format!("{RING}servers_file = 'servers.txt'"));
        bench.run("run s.toml --out base").exits(0);
        against(bench.write("servers.txt", list(count + 1)), "", 0);
        against(bench.write("servers.txt", list(count - 1) + "renamed\n"), "", 0);
    }
}

#[test]
fn a_smaller_filter_fails_and_another_seed_does_not() {
    let bench = based_on("experiment = 'bloom'\nn = 2e4\nbits_per_key = 10");
    let worse = against(&bench, "--set bits_per_key=9", 1);
    assert_eq!(worse.one("false_positive_rate").judgement(), ("fail", "regression"));
    for seed in 1..10 {
        against(&bench, &format!("--seed {seed}"), 0);
    }
}

#[test]
fn with_the_same_inputs_the_least_harmful_difference_fails_and_a_gain_is_shown() {
    let bench = based_on(RING);
    assert!(
        bench
            .run("run s.toml --baseline base")
            .exits(0)
            .stdout
            .contains("the same inputs, and the same results")
    );
    tamper(&bench, "peak_to_mean", 1.0001);
    assert!(bench.run("run s.toml --baseline base").exits(0).stdout.contains("improved"));
    tamper(&bench, "peak_to_mean", 0.9998);
    assert_eq!(against(&bench, "", 1).one("peak_to_mean").judgement(), ("fail", "regression"));
}

#[test]
fn a_hash_that_varies_by_machine_and_times_fail_nothing_unless_asked() {
    let bench = based_on(&format!("{RING}hash = 'ahash'"));
    tamper(&bench, "peak_to_mean", 0.97);
    tamper(&bench, "lookup_time", 1e-6);
    against(&bench, "", 0);
    assert_eq!(
        against(&bench, "--timing-tolerance 50", 1).one("lookup_time").judgement(),
        ("fail", "regression")
    );
}

#[test]
fn nothing_that_is_missing_passes_in_silence() {
    let bench = based_on(&format!("{RING}servers = [3, 5]"));
    let fewer = against(&bench, "--set servers=[3]", 1);
    assert_eq!(
        (fewer.one("case").text("case"), fewer.one("case").judgement()),
        ("servers=5", ("fail", "missing"))
    );
    let more = bench.run("run s.toml --baseline base --set servers=[7,5,3]").exits(0);
    assert!(more.stderr.contains("the baseline has no case `servers=7`"));
    bench.run("run s.toml --baseline elsewhere").refuses(&["s.json is missing", "--out"]);
    bench
        .write("base/s.json", "{\"format_version\": 1")
        .run("run s.toml --baseline base")
        .refuses(&["no hashlab record"]);
}

#[test]
fn a_failed_run_does_not_become_its_own_baseline() {
    let bench = based_on(RING);
    let line = "run s.toml --set vnodes=40 --baseline base --out base";
    let before = bench.read("base/s.json");
    for _ in 0..2 {
        bench.run(line).exits(1);
    }
    assert_eq!(bench.read("base/s.json"), before);
    assert!(bench.read("base/s.failed.csv").contains("regression"));
}

#[test]
fn a_ketama_cluster_may_grow_to_a_size_at_which_its_rounding_moves_keys() {
    let bench = Bench::new();
    let list = |count| (1..=count).map(|i| format!("c{i}:11211\n")).collect::<String>();
    bench
        .write("s.txt", list(23))
        .write("s.toml", format!("{RING}scheme = 'ketama'\nservers_file = 's.txt'"));
    bench.run("run s.toml --out base").exits(0);
    assert!(against(bench.write("s.txt", list(24)), "", 0).measured("moved_needlessly") > 0.01);
    assert_eq!(
        against(&bench, "--set scheme=modulo", 1).one("moved_needlessly").judgement(),
        ("fail", "regression")
    );
}

#[test]
fn a_table_that_is_let_fill_far_higher_fails_and_one_with_more_keys_does_not() {
    let bench = based_on("experiment = 'resize'\nn = 6200\nrepeats = 1");
    against(&bench, "--set n=12000", 0);
    assert_eq!(
        against(&bench, "--set max_load=10", 1).one("probes_hit").judgement(),
        ("fail", "regression")
    );
}

#[test]
fn a_report_names_a_scenario_that_only_the_baseline_has() {
    let bench = Bench::new();
    bench
        .write("all/a.toml", RING)
        .write("all/b.toml", RING)
        .write("all/c.toml", RING)
        .run("run all --out base")
        .exits(0);
    std::fs::remove_file(bench.path("all/c.toml")).unwrap();
    bench.run("run all --shard 1/1 --out parts").exits(0);
    for line in ["run all", "merge parts"] {
        let report =
            bench.run(&format!("{line} --baseline base --format markdown")).exits(0).stdout;
        assert!(report.contains("which this run leaves out"), "{report}");
    }
}

#[test]
fn a_baseline_may_be_compressed() {
    let bench = based_on(RING);
    bench.write(
        "base/s.json.zst",
        zstd::encode_all(bench.read("base/s.json").as_bytes(), 0).unwrap(),
    );
    std::fs::remove_file(bench.path("base/s.json")).unwrap();
    against(&bench, "--set vnodes=40", 1);
    bench.run("report base").exits(0);
}

#[test]
fn a_new_hot_key_regresses_whether_or_not_there_was_skew_before() {
    let keys: String = (0..5000).map(|key| format!("k{key}\n")).collect();
    for repeats in ["", "k1\nk2\n"] {
        let bench = Bench::new();
        bench
            .write("k", keys.clone() + repeats)
            .write("s.toml", "experiment = 'ring'\nkeys.file = 'k'");
        bench.run("run s.toml --out base").exits(0);
        against(bench.write("k", keys.clone() + &"k7\n".repeat(20)), "", 0);
        let hot = against(bench.write("k", keys.clone() + &"k7\n".repeat(5000)), "", 1);
        assert_eq!(hot.one("request_peak_to_mean").judgement(), ("fail", "regression"));
    }
    let bench = based_on(&format!("{RING}keys.zipf = 1.1"));
    for change in ["--seed 1", "--seed 2", "--seed 3", "--set servers=11"] {
        against(&bench, change, 0);
    }
}

#[test]
fn collisions_where_there_were_none_regress() {
    let bench = based_on("experiment = 'uniformity'\nn = 3e5\navalanche = false");
    against(&bench, "--seed 1", 0);
    assert_eq!(
        against(&bench, "--set hash=xxh32", 1).one("collisions").judgement(),
        ("fail", "regression")
    );
}

#[test]
fn a_large_rise_in_a_cost_is_a_warning() {
    let bench = based_on(RING);
    bench.run("run s.toml --baseline base --set vnodes=640").exits(0).warns(&["memory rose"]);
    assert!(
        !bench
            .run("run s.toml --baseline base --set servers=11")
            .exits(0)
            .stderr
            .contains("warning")
    );
}
