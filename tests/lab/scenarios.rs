//! The scenario format: sweeps, cases, overrides and expectations.

use crate::harness::{Bench, Rows};

fn run(toml: &str, flags: &str, code: i32) -> Rows {
    Bench::new().write("s.toml", toml).rows(&format!("s.toml {flags}"), code)
}

fn cases(rows: &Rows, metric: &str) -> Vec<String> {
    rows.all(metric).iter().map(|row| row.text("case").to_owned()).collect()
}

#[test]
fn lists_multiply_and_a_parameter_that_a_case_ignores_does_not() {
    let rows =
        run("experiment = 'ring'\nscheme = ['ring', 'modulo']\nvnodes = [1, 100]", "--predict", 0);
    assert_eq!(
        cases(&rows, "cv"),
        ["scheme=ring vnodes=1", "scheme=ring vnodes=100", "scheme=modulo"]
    );
}

#[test]
fn a_case_and_then_an_override_displace_their_alternatives() {
    let toml = "experiment = 'bloom'\nn = '1,000'\np = '1%'\n[[case]]\nname = 'a'\n[[case]]\nname = 'b'\nbits = 5_000";
    let bits = |flags| {
        run(toml, flags, 0).all("bits").iter().map(|row| row.number("theory")).collect::<Vec<_>>()
    };
    assert_eq!(bits("--predict"), [9586.0, 5000.0]);
    assert_eq!(bits("--predict --set bits_per_key=12"), [12_000.0; 2]);
}

const WEAK: &str = "experiment = 'uniformity'\nn = 1e4\nhash = ['xxh3', 'identity']\n";

#[test]
fn a_declared_failure_passes_and_must_occur() {
    run(WEAK, "", 1);
    let declared =
        |hash| format!("{WEAK}[[expect]]\nwhere = {{ hash = {hash} }}\nverdict = 'fail'");
    assert_eq!(run(&declared("'identity'"), "", 0).all("chi_square")[1].text("verdict"), "xfail");
    let both = run(&declared("['identity', 'xxh3']"), "", 1);
    assert_eq!(both.one("expect").judgement(), ("fail", "missing-failure"));

    let bench = Bench::new();
    let orphaned = bench.write("s.toml", declared("'identity'")).run("run s.toml --set hash=md5");
    assert!(orphaned.exits(0).stderr.contains("warning: s: skipped the expectation"));
}

#[test]
fn a_limit_replaces_theory_and_a_gate_narrows_the_exit_status() {
    let limited = "experiment = 'ring'\nn = 1e4\n[[expect]]\nmetric = 'peak_to_mean'\nmax = 1.01";
    assert_eq!(run(limited, "", 1).one("peak_to_mean").judgement(), ("fail", "outside-limit"));
    assert_eq!(
        run(&format!("gate = ['cv']\n{limited}"), "", 0).one("peak_to_mean").text("verdict"),
        "fail"
    );
}

#[test]
fn seeds_and_trials_vary_the_keys() {
    let chi_square =
        |flags| run("experiment = 'uniformity'\nn = 1e4", flags, 0).measured("chi_square");
    assert_eq!(chi_square("--seed 1"), chi_square("--set seed=1"));
    assert_ne!(chi_square("--seed 1"), chi_square(""));
    assert_ne!(chi_square("--set trials=2"), chi_square(""));
}

#[test]
fn every_scenario_file_is_built_in_and_says_what_to_look_for() {
    let bench = Bench::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios")).unwrap() {
        let path = file.unwrap().path();
        if path.is_file() {
            assert!(std::fs::read_to_string(&path).unwrap().contains("Look "), "{path:?}");
            bench.rows(&format!("{} --predict", path.file_stem().unwrap().display()), 0);
        }
    }
}

#[test]
fn a_gate_or_a_limit_that_cannot_fail_is_not_passed_in_silence() {
    let bench = Bench::new();
    let toml = "experiment = 'ring'\nn = 1e3\nvnodes = 5\ngate = ['cv']\nexpect = [{ metric = 'peak_to_mean', max = 1.1 }]";
    let warnings = bench.pipe(toml, "run -").exits(0).stderr;
    assert!(
        warnings.contains("`gate` has `cv`")
            && warnings.contains("the limit on `peak_to_mean` cannot fail")
    );
    bench
        .pipe(
            "experiment = 'uniformity'\nn = 1e3\nexpect = [{ metric = 'modulo_bias', min = 0.5 }]",
            "run -",
        )
        .exits(1);
}

#[test]
fn an_override_leaves_no_false_label_and_no_stale_failure() {
    let bench = Bench::new();
    bench.write("k", bench.run("keys --set keys.kind=uuids --set n=3000").stdout);
    let line = "run hash-league --keys k --set hash=[xxh3,crc32,java] --format csv";
    let rows = Rows::parse(&bench.run(line).exits(0).warns(&["written for other keys"]).stdout);
    let cases: Vec<&str> = rows.all("keys").iter().map(|row| row.text("case")).collect();
    assert_eq!(cases, ["hash=xxh3", "hash=crc32", "hash=java"]);

    bench.write("s.toml", "experiment = 'bloom'\nn = 1e4\ncase = [{ name = 'overfull', fill = 2 }, { name = 'strict', p = 0.001 }]\n\
        expect = [{ where.case = 'overfull', verdict = 'fail' }]");
    bench.run("run s.toml --set fill=1").exits(0).warns(&["`overfull` keeps its name", "`fill`"]);
}
