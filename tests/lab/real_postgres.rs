//! Agreement with PostgreSQL, on tables and rows that a seed generates.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::harness::{Bench, installed};

/// PostgreSQL's name for each type, and hashlab's.
const TYPES: [(&str, &str); 4] =
    [("text", "text"), ("int4", "int32"), ("int8", "int64"), ("uuid", "uuid")];
const TABLES: usize = 12;
const NOBODY: u32 = 65_534;

fn value(rng: &mut Xoshiro256PlusPlus, kind: &str) -> String {
    match kind {
        "text" => (0..rng.random_range(1..30))
            .map(|_| ['a', 'Z', '7', ':', 'é', '語'][rng.random_range(0..6)])
            .collect(),
        "int4" => rng.random::<i32>().to_string(),
        "int8" => (rng.random::<i64>() >> rng.random_range(0..60)).to_string(),
        _ => uuid::Uuid::from_u128(rng.random()).to_string(),
    }
}

/// Runs one of the server's programs in the bench's folder. They refuse to run as root.
fn run(bench: &Bench, program: &Path, arguments: &str, script: String) {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(bench.path(""));
    if std::fs::metadata(bench.path("")).unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    assert_cmd::Command::from_std(command).write_stdin(script).assert().success();
}

#[test]
fn route_agrees_with_postgresql() {
    let Some(initdb) = installed("initdb") else { return };
    let initdb = initdb.canonicalize().unwrap();
    let bench = Bench::new();
    std::fs::set_permissions(bench.path(""), std::fs::Permissions::from_mode(0o777)).unwrap();
    run(&bench, &initdb, "--no-sync --encoding=UTF8 --locale=C -D data", String::new());

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut script = String::new();
    let mut flags = Vec::new();
    for table in 0..TABLES {
        let modulus = rng.random_range(2..20);
        let (kinds, types): (Vec<&str>, Vec<&str>) =
            (0..=table % 3).map(|_| TYPES[rng.random_range(0..4)]).unzip();
        let names = ["a", "b", "c"][..kinds.len()].join(",");
        let declared: Vec<String> =
            names.split(',').zip(&kinds).map(|(name, kind)| format!("{name} {kind}")).collect();
        script += &format!(
            "CREATE TABLE t{table} ({}) PARTITION BY HASH ({names})\n",
            declared.join(",")
        );
        for remainder in 0..modulus {
            script += &format!(
                "CREATE TABLE t{table}_{remainder} PARTITION OF t{table} FOR VALUES WITH (MODULUS {modulus}, REMAINDER {remainder})\n"
            );
        }
        for _ in 0..100 {
            let values: Vec<String> = kinds.iter().map(|kind| value(&mut rng, kind)).collect();
            script += &format!("INSERT INTO t{table} VALUES ('{}')\n", values.join("','"));
        }
        let file = bench.path(&format!("t{table}.csv"));
        script += &format!(
            "COPY (SELECT *, split_part(tableoid::regclass::text, '_', 2) AS remainder FROM t{table}) TO '{}' CSV HEADER\n",
            file.display()
        );
        flags.push(format!(
            "--column {names} --set keys.types={} --set partitions={modulus}",
            types.join(",")
        ));
    }
    // In single-user mode the server reads statements from its input, and opens no port.
    run(&bench, &initdb.with_file_name("postgres"), "--single -F -D data postgres", script);

    for (table, flags) in flags.iter().enumerate() {
        let last_cells = |text: &str, separator: char| {
            text.lines()
                .map(|line| line.rsplit(separator).next().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        let routes = bench
            .run(&format!("route --keys t{table}.csv --set scheme=postgres {flags}"))
            .exits(0)
            .stdout;
        assert_eq!(routes.lines().count(), 100);
        assert_eq!(
            last_cells(&routes, '\t'),
            last_cells(&bench.read(&format!("t{table}.csv")), ',')[1..],
            "{flags}"
        );
    }
}
