//! Every kind of filter, against the real programs and against its theory.

use crate::harness::{Bench, Rows, vector};

const ALL: &str = "filter=[standard,blocked,one-hash,cuckoo,fuse,guava,parquet,leveldb,redisbloom]";

fn recorded(name: &str) -> Vec<Vec<String>> {
    let table = std::fs::read_to_string(vector(&format!("bloom/{name}"))).unwrap();
    table.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// The bits, k, bits set and false positives on the recorded members and probes.
fn counts(flags: &str) -> [f64; 4] {
    let bench = Bench::new();
    for file in ["members.txt", "probes.txt"] {
        bench.write(file, std::fs::read(vector(&format!("bloom/{file}"))).unwrap());
    }
    let line =
        format!("run bloom --keys members.txt --set probe_file=probes.txt --format csv {flags}");
    let rows = Rows::parse(&bench.run(&line).stdout);
    assert_eq!(rows.measured("false_negatives"), 0.0);
    ["bits", "k", "bits_set", "false_positives"].map(|metric| rows.measured(metric))
}

#[test]
fn production_filters_match_their_programs_bit_for_bit() {
    for row in recorded("expected.tsv") {
        let size = match row[0].as_str() {
            "php-crc32" => "filter=one-hash --set hash=crc32 --set bits=1073741824".into(),
            filter @ ("leveldb" | "rocksdb") => {
                format!("filter={filter} --set bits_per_key={}", row[2])
            }
            filter => format!("filter={filter} --set p={}", row[2]),
        };
        let expected = [3, 4, 5, 6].map(|column| row[column].parse::<f64>().unwrap());
        assert_eq!(counts(&format!("--set n={} --set {size}", row[1])), expected, "{row:?}");
    }
}

#[test]
fn redisbloom_grows_its_layers_as_the_module_does() {
    for row in recorded("redisbloom-layers.tsv") {
        let each =
            |column: usize| row[column].split(',').map(|number| number.parse::<f64>().unwrap());
        let flags = format!(
            "--set filter=redisbloom --set scaling={} --set n={} --set p={}",
            row[0] == "scaling",
            row[1],
            row[2]
        );
        assert_eq!(
            counts(&flags),
            [each(3).sum(), each(4).next().unwrap(), each(5).sum(), each(6).sum()],
            "{row:?}"
        );
    }
}

#[test]
fn every_filter_and_index_follows_its_own_theory() {
    let bench = Bench::new();
    let judged = ALL.replace("leveldb,", "");
    for sweep in
        [&judged, "index=[mixed,double,enhanced,independent] --set address_bits=[18,20,64]"]
    {
        let rows = bench.rows(
            &format!("bloom --set keys.kind=uuids --set n=5e4 --set bits_per_key=10 --set trials=3 --set {sweep}"),
            0,
        );
        assert!(
            rows.all("false_positive_rate").iter().all(|row| row.text("verdict") == "pass"),
            "{sweep}"
        );
    }
    let dedup = format!(
        "bloom --set keys.kind=uuids --set n=5e4 --set workload=dedup --set {}",
        judged.replace("fuse,", "")
    );
    assert!(
        bench
            .rows(&dedup, 0)
            .all("wrongly_dropped")
            .iter()
            .all(|row| row.text("verdict") == "pass")
    );
}

#[test]
fn a_filter_over_the_budget_gives_the_whole_filters_results() {
    let bench = Bench::new();
    let overfull = "--set n=2e5 --set bits=48e6 --set k=3 --set fill=20";
    for filter in [
        format!("{overfull} --set workload=[lookup,dedup]"),
        format!("{overfull} --set index=double --set address_bits=25"),
        "--set filter=guava --set n=5e6 --set probes=2e5".into(),
    ] {
        // 6 MB of bits, of which a budget of 10 MiB leaves room for a quarter.
        let line = format!("bloom {filter}");
        let whole = bench.rows(&line, 0);
        let windowed = bench.rows(&format!("{line} --memory 10MiB"), 0);
        assert!(whole.all("false_positives")[0].number("measured") > 500.0);
        assert!(whole.reproducible() == windowed.reproducible(), "{filter}");
    }
}

#[test]
fn a_missed_target_names_its_cause_and_fix() {
    let misses = [
        (
            "--set n=1e6 --set p=1e-4 --set hash=xxh32 --set probes=2e6",
            "narrow-hash",
            "use 37 bits or more",
        ),
        ("--set n=1e5 --set address_bits=19", "narrow-index", "only 524,288 of the 958,506 bits"),
        ("--set n=1e5 --set fill=2", "overfull", "holds 200,000 keys"),
        (
            "--set n=100 --set p=1e-4 --set index=double --set probes=1e6 --set trials=5",
            "double-hashing",
            "`index = \"mixed\"`",
        ),
        ("--set n=1e5 --set hash=identity", "poor-hash", "identity is poor on these keys"),
        ("--set n=1e5 --set bits_per_key=5 --set target=0.01", "undersized", "959,296 bits"),
    ];
    for (flags, cause, words) in misses {
        let rows = Bench::new().rows(&format!("bloom {flags}"), 1);
        let row = rows.one("target_rate");
        assert_eq!(row.judgement(), ("fail", cause));
        assert!(row.text("note").contains(words), "{}", row.text("note"));
    }
}

#[test]
fn a_scaled_run_shows_sparks_fault_as_it_is_at_full_size() {
    let rows = Bench::new().rows("bloom --set n=1e9 --set scale=1e-4 --set address_bits=31 --set p=[0.05,0.01,0.001] --set probes=1e5", 1);
    for (metric, column, error) in
        [("full_scale_rate", "theory", 0.0006), ("false_positive_rate", "measured", 0.015)]
    {
        for (row, expected) in rows.all(metric).iter().zip([0.509, 0.760, 0.909]) {
            assert!((row.number(column) - expected).abs() < error, "{row:?}");
        }
    }
}

#[test]
fn a_bitmap_is_exact_and_refuses_what_it_cannot_hold() {
    let bench = Bench::new();
    let rows = bench.rows("bloom --set filter=bitmap --set n=1e4 --set keys.kind=[integers,sequential] --set keys.stride=7", 0);
    for (metric, exact) in [("bits", 69_994.0), ("bits_set", 1e4), ("false_positive_rate", 0.0)] {
        assert!(rows.all(metric).iter().all(|row| row.number("measured") == exact), "{metric}");
    }
    bench.write("large.txt", "1\n4294967296\n").write("padded.txt", "7\n007\n");
    bench
        .run("run bloom --set filter=bitmap --keys large.txt")
        .refuses(&["cannot hold the key `4294967296`"]);
    bench
        .run("run bloom --set filter=bitmap --keys padded.txt")
        .refuses(&["cannot hold the key `007`"]);
    bench.run("run bloom --set filter=bitmap").refuses(&["keys.kind = \"integers\""]);
}

#[test]
fn a_full_filter_says_what_it_refused_and_loses_nothing_that_it_took() {
    for filter in ["cuckoo", "redisbloom --set scaling=false"] {
        let rows = Bench::new()
            .rows(&format!("bloom --set n=1e5 --set fill=1.5 --set filter={filter}"), 1);
        let refused = rows.one("refused_keys");
        assert_eq!(
            (refused.judgement(), rows.measured("false_negatives")),
            (("fail", "overfull"), 0.0)
        );
        assert!(
            (refused.number("measured") / refused.number("theory") - 1.0).abs() < 0.03,
            "{refused:?}"
        );
        assert_eq!(rows.one("false_positive_rate").text("verdict"), "pass");
    }
}

#[test]
fn probes_that_are_members_are_left_out_and_counted() {
    let bench = Bench::new();
    let numbers =
        |range: std::ops::Range<u32>| range.map(|number| format!("{number}\n")).collect::<String>();
    bench.write("members.txt", numbers(0..1000)).write("probes.txt", numbers(900..3000));
    for members in ["--keys members.txt", "--set keys.kind=sequential --set n=1000"] {
        let rows = bench.rows(&format!("bloom {members} --set probe_file=probes.txt"), 0);
        assert_eq!(
            rows.one("false_positives").text("note"),
            "of 2,000 probes; 100 left out as members"
        );
    }
    bench
        .run("run bloom --keys members.txt --set probe_file=members.txt")
        .refuses(&["every probe is a member"]);
}

#[test]
fn a_file_can_stand_for_more_keys_and_is_warned_of_if_it_does_not_say_so() {
    let bench = Bench::new();
    bench.write("sample.txt", bench.run("keys --set n=5000").stdout);
    let line = "bloom --keys sample.txt --set n=1e9";
    assert!(bench.run(&format!("run {line} --predict")).stderr.contains("scale=sample"));
    let rows = bench.rows(&format!("{line} --set scale=sample"), 0);
    assert_eq!(rows.measured("bits"), 47_926.0);
    assert!(rows.one("full_scale_rate").text("note").starts_with("1,000,000,000 keys in 1.1 GiB"));
}

#[test]
fn plan_gives_the_third_of_keys_rate_and_bits() {
    let bench = Bench::new();
    let standard = |flags: &str, column| {
        let csv = bench.run(&format!("plan bloom {flags} --format csv")).exits(0).stdout;
        Rows::parse(&csv).0[0].number(column)
    };
    assert_eq!(
        ["bits", "k", "hash_bits_needed"].map(|metric| standard("--n 10B --p 0.01%", metric)),
        [191_701_167_548.0, 13.0, 50.0]
    );
    assert_eq!(standard("--bits 191701167548 --p 1e-4", "n"), 1e10);
    assert!((standard("--n 1e8 --size 128MiB", "false_positive_rate") - 0.0058).abs() < 5e-5);
    assert!(bench.run("plan bloom --n 1e10 --p 1e-4").stdout.contains("parquet misses the rate"));
    bench.run("plan bloom --n 5").refuses(&["exactly two"]);
    bench.run("plan bloom --n 5 --p 2").refuses(&["below 1"]);
}

#[test]
fn leveldb_misses_its_textbook_rate_through_its_index_and_not_its_hash() {
    let flags = "--set filter=leveldb --set keys.kind=random --set n=1e5 --set probes=1e6";
    let rows = Bench::new().rows(&format!("bloom {flags}"), 1);
    assert_eq!(rows.one("target_rate").judgement(), ("fail", "double-hashing"));
    // The textbook gives 451,188 bits and 0.84%. The third position sets fewer, and nearly always hits.
    let over_theory = |metric| rows.measured(metric) / rows.one(metric).number("theory");
    assert!((over_theory("bits_set") - 1.0).abs() < 0.01);
    assert!((1.0..1.5).contains(&over_theory("false_positive_rate")));
}

#[test]
fn a_filter_that_its_program_cannot_build_fails_and_plan_says_how_many_it_takes() {
    let bench = Bench::new();
    let plan =
        Rows::parse(&bench.run("plan bloom --n 10B --p 0.0001 --format csv").exits(0).stdout);
    for (filter, filters) in [("guava", 2.0), ("redisbloom", 10.0)] {
        assert_eq!(
            plan.0.iter().find(|row| row.text("filter") == filter).unwrap().number("filters"),
            filters
        );
        let line = format!("bloom --set filter={filter} --set p=1e-4 --predict --set n=");
        assert_eq!(
            bench.rows(&format!("{line}1e10"), 1).one("full_scale_rate").judgement(),
            ("fail", "cannot-be-built")
        );
        bench.rows(&format!("{line}1e9"), 0);
    }
}

#[test]
fn leveldb_has_a_filter_for_each_block_and_pyarrow_folds_an_empty_one() {
    let bench = Bench::new();
    let plan = Rows::parse(&bench.run("plan bloom --n 1e9 --p 0.01 --format csv").exits(0).stdout);
    let leveldb = plan.0.iter().find(|row| row.text("filter") == "leveldb").unwrap();
    assert!((0.008..0.012).contains(&leveldb.number("false_positive_rate")), "{leveldb:?}");
    bench.run("run bloom --predict --set filter=leveldb").warns(&["each data block"]);
    bench.run("run bloom --predict --set filter=parquet --set fill=0.1").warns(&["folds"]);
}

#[test]
fn a_filter_that_refuses_keys_is_not_said_to_meet_its_target() {
    let rows = Bench::new()
        .rows("bloom --set filter=cuckoo --set fill=1.2 --set n=1B --set scale=1e-4", 1);
    assert_eq!(
        ["target_rate", "full_scale_rate"].map(|metric| rows.one(metric).text("verdict")),
        ["info"; 2]
    );
}
