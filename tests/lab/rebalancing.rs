//! `hashlab plan rebalance`.

use crate::harness::{Bench, Rows, vector};

const TRAFFIC: &str = "--set n=20000 --set keys.zipf=0.7 --set keys.requests=200000";

/// Plans for the file `old`, checks that `diff` agrees about the written file, and returns that file.
fn rebalanced(bench: &Bench, peak: f64, peak_metric: &str) -> String {
    let plan = bench.run(&format!(
        "plan rebalance --set servers_file=old {TRAFFIC} --peak {peak} --write new --format csv"
    ));
    let lines = Rows::parse(&plan.exits(0).stdout).0;
    let chosen = &lines[lines.len() - 1];
    assert!(lines[0].number("peak") > peak && chosen.number("peak") <= peak, "{lines:?}");
    let diff = Rows::parse(&bench.run(&format!("diff old new {TRAFFIC} --format csv")).stdout);
    for (column, metric) in
        [("peak", peak_metric), ("keys_moved", "keys_moved"), ("requests_moved", "requests_moved")]
    {
        assert!(
            (chosen.number(column) - diff.measured(metric)).abs() < 1e-9,
            "{column} of {}",
            bench.read("new")
        );
    }
    bench.read("new")
}

#[test]
fn a_written_file_differs_only_in_weights_and_diff_gives_the_plans_figures() {
    let each = |line: fn(u32) -> String| (1..=5).map(line).collect::<String>();
    for old in [
        format!(
            "upstream app {{ # ours\r\n hash $uri consistent;\r\n{}}}\r\n",
            each(|host| format!(" server 10.0.0.{host}:80 weight=20 max_fails=20; # 20\r\n"))
        ),
        format!(
            "upstream app {{ hash $uri consistent; {}}}",
            each(|host| format!("server 10.0.0.{host}; "))
        ),
        format!(
            "backend app\n balance uri whole\n hash-type consistent\n{}",
            each(|host| format!(" server s{host} 10.0.0.1:1  # one\n"))
        ),
        format!(
            "app:\n  hash: murmur\n  servers:\n{}",
            each(|host| format!("   - 10.0.0.{host}:1:1 s{host}\n"))
        ),
        std::fs::read_to_string(vector("configs/envoy-ring-three.yaml")).unwrap(),
        format!("# ours\n{}", each(|host| format!("s{host}\n"))),
    ] {
        let bench = Bench::new();
        bench.write("old", &old);
        let new = rebalanced(&bench, 1.02, "peak_after_by_old_weights");
        let without_weights = |text: &str| {
            let words = text
                .replace("load_balancing_weight:", "")
                .replace("weight=", "")
                .replace("weight", "");
            words
                .chars()
                .filter(|c| !c.is_ascii_digit() && !" .,\n".contains(*c))
                .collect::<String>()
        };
        assert_eq!(without_weights(&new), without_weights(&old));
        assert_eq!(bench.read("old"), old);
    }
}

#[test]
fn a_redis_cluster_is_given_slots_to_move() {
    let bench = Bench::new();
    bench.write("old", std::fs::read(vector("configs/redis-cluster-migrating.nodes")).unwrap());
    assert!(rebalanced(&bench, 1.005, "peak_after").contains("[6000->-"));
    let report = bench
        .run(&format!("plan rebalance --set servers_file=old {TRAFFIC} --peak 1.005"))
        .exits(0)
        .stdout;
    assert!(report.contains("Move ") && report.contains(":23001 -> 127."), "{report}");
}

#[test]
fn a_peak_out_of_reach_exits_1_with_its_reason_and_no_input_is_replaced() {
    let bench = Bench::new();
    bench.write("old", "a\nb\nc\nd\n");
    let hot = bench
        .run("plan rebalance --set servers_file=old --set n=1000 --set keys.zipf=2 --write new")
        .exits(1);
    assert!(
        hot.stdout.contains("No weights can help") && !bench.path("new").exists(),
        "{}",
        hot.stdout
    );
    assert!(
        bench
            .run("plan rebalance --set scheme=kafka --set partitions=9 --set n=100")
            .exits(1)
            .stdout
            .contains("no weights")
    );
    bench.run("plan rebalance --set servers_file=old --write ./old").refuses(&["never replaced"]);
    assert_eq!(bench.read("old"), "a\nb\nc\nd\n");
}
