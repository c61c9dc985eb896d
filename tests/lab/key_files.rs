//! Users' own keys.

use crate::harness::{Bench, Rows};

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn every_experiment_runs_on_a_file_and_the_same_on_stdin() {
    let (bench, keys) = (Bench::new(), lines(20_000, |i| format!("clé {i}\n")));
    bench.write("keys.txt", &keys);
    for (experiment, metric) in [
        ("uniformity", "chi_square"),
        ("bloom", "bits_set"),
        ("resize", "probes_hit"),
        ("ring", "moved_on_add"),
    ] {
        let from_file = bench.rows(&format!("{experiment} --keys keys.txt"), 0);
        let piped = bench.pipe(&keys, &format!("run {experiment} --keys - --format csv")).exits(0);
        assert_eq!(from_file.one(metric).text("param_n"), "20000");
        assert_eq!(from_file.measured(metric), Rows::parse(&piped.stdout).measured(metric));
    }
}

#[test]
fn repeats_and_a_load_column_are_requests_and_not_keys() {
    let bench = Bench::new();
    bench.write("log.txt", lines(999, |i| format!("k{i}\n")) + &"hot\n".repeat(500));
    bench.write(
        "loads.csv",
        format!("Export\r\n\r\nHits; Key \r\n500;hot\r\n{}", lines(999, |i| format!("1;k{i}\r\n"))),
    );
    for source in ["log.txt", "loads.csv --column key --load-column hits"] {
        let rows = bench.rows(&format!("uniformity --set buckets=8 --keys {source}"), 0);
        let hottest = rows.all("hot_key")[0];
        assert_eq!(
            (rows.measured("keys"), hottest.text("label"), hottest.number("measured")),
            (1000.0, "hot", 500.0)
        );
    }
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    let bench = Bench::new();
    for end in ["\n", "\r\n"] {
        for last in ["", end] {
            bench.write("keys.csv", ["title", "key,hits", "a,1", "", "b,many"].join(end) + last);
            bench
                .run("run ring --keys keys.csv --column key --load-column hits")
                .refuses(&["keys.csv:5:", "`many`"]);
        }
    }
}

#[test]
fn a_path_in_a_scenario_is_relative_to_it() {
    let bench = Bench::new();
    bench.write("sub/keys.txt", lines(3000, |i| format!("{i}\n")));
    bench.write("sub/mine.toml", "experiment = 'uniformity'\nkeys.file = 'keys.txt'");
    assert_eq!(bench.rows("sub", 0).measured("keys"), 3000.0);
}
