//! Counts from production, alone and beside a configuration.

use crate::harness::{Bench, Rows};

fn loads(rows: &Rows) -> Vec<(String, f64)> {
    rows.all("load").iter().map(|row| (row.text("label").into(), row.number("measured"))).collect()
}

#[test]
fn counts_are_read_however_they_were_saved() {
    for file in [
        "0 1010\n1 990\n2 1000\n",
        "# today\n0: 1,010\n1: 990\n\n2: 1,000\n",
        "Shards in May 2026\n\nShard;Rows\n0;1 010\n1;990\n2;1 000\nTotal;3000\n",
        "shard,rows\r\n0,\"1,010\"\r\n1,990\r\n2,1000\r\n",
        "   1010 0\n    990 1\n   1000 2\n",
        " shard | count\n-------+------\n     0 |  1010\n     1 |   990\n     2 |  1000\n(3 rows)\n",
    ] {
        let rows = Bench::new().write("o", file).rows("uniformity --set observed=o", 0);
        assert_eq!(
            loads(&rows),
            [("0".into(), 1010.0), ("1".into(), 990.0), ("2".into(), 1000.0)],
            "{file}"
        );
        assert!((rows.measured("chi_square") - 0.2).abs() < 1e-9);
    }
    let run = |file: &str| Bench::new().write("o", file).run("run uniformity --set observed=o");
    run("a 10\nb 12x\nc 9\n").refuses(&["o:2:"]);
    run("a 10\nb 1\na 9\n").refuses(&["o:3:", "twice"]);
    for missing in ["", "NaN", "n/a", "-", "５０"] {
        run(&format!("server,count\na,{missing}\nb,1\nc,9\n")).refuses(&["o:2:"]);
    }
    run("a 0\nb 0\n").refuses(&["more than 0"]);
}

#[test]
fn a_difference_is_given_with_its_size_and_what_the_test_assumes() {
    let bench = Bench::new();
    bench.write("o", "a 100500000\nb 99500000\n");
    let rows = bench.rows("uniformity --set observed=o", 1);
    assert_eq!(rows.one("chi_square").judgement(), ("fail", "unknown"));
    assert!((rows.measured("largest_deviation") - 0.005).abs() < 1e-9);
    let said = bench.run("run uniformity --set observed=o --format json").stdout;
    assert!(
        ["0.5%", "real but small", "distinct key"].iter().all(|words| said.contains(words)),
        "{said}"
    );
    assert_eq!(
        bench
            .write("o", "a 12.5\nb 87.5\n")
            .rows("uniformity --set observed=o", 0)
            .one("chi_square")
            .text("verdict"),
        "info"
    );
}

#[test]
fn a_ring_explains_its_own_counts_where_chance_alone_does_not() {
    let bench = Bench::new();
    bench.write(
        "conf",
        "upstream u { hash $uri consistent; server a:80; server b:80; server c:80; }",
    );
    let ring = "ring --set servers_file=conf --set n=2e5";
    let counts = loads(&bench.rows(&format!("{ring} --set keys.kind=uuids"), 0));
    bench.write(
        "o",
        counts.iter().rev().map(|(name, count)| format!("{name} {count}\n")).collect::<String>(),
    );
    assert_eq!(loads(&bench.rows(&format!("{ring} --set observed=o"), 0)), counts);
    bench.rows("uniformity --set observed=o", 1);

    let even = bench
        .write("o", "a:80 50000\nb:80 50000\nc:80 50000\n")
        .rows(&format!("{ring} --set observed=o"), 1);
    assert_eq!(even.one("chi_square").text("verdict"), "fail");
    bench
        .write("o", "a:80 5\nb:80 5\nd:80 5\n")
        .run(&format!("run {ring} --set observed=o"))
        .refuses(&["no server: d:80", "a:80, b:80, c:80"]);
}
