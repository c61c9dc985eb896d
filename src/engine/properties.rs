//! Whatever a user writes gives a record or an error: no panic, no overflow and no NaN.
//!
//! `PROPERTY_ROUNDS` multiplies the number of inputs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Rng};

use super::{Lab, Monitor, Plan, catalog};
use crate::export::Format;
use crate::keys::{Input, Template, loads};
use crate::record::Record;
use crate::scenario::{Bounds, Kind, ParamSpec, Scenario, quantity};
use crate::scheme::ServerFile;
use crate::{experiment::Experiment, text};

#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "", " ", "\n", "\r", "\t", "\0", "\"", "'", "\\", ",", ";", ".", "=", "#", "{", "}", "[", "]", "[[", "-", "_",
    "%", "^", "e", "k", "B", "0", "1", "9", "000", "1e308", "1e-320", "nan", "inf", "18446744073709551616", "é",
    "服", "\u{202e}", "\u{feff}", "{i}", "{server}", "${", "weight", "weight=", "server ", "upstream a {", "down",
];

/// Calls `check` with this many inputs, and names the one that it panics on.
fn for_all<T: std::fmt::Debug>(count: u64, input: impl Fn(&mut Rng) -> T, check: impl Fn(&T)) {
    let rounds = std::env::var("PROPERTY_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for seed in 0..count * rounds {
        let input = input(&mut Rng::seed_from_u64(seed));
        assert!(catch_unwind(AssertUnwindSafe(|| check(&input))).is_ok(), "with {input:?}");
    }
}

/// One of `samples`, with a few of its parts replaced by scraps or by other parts.
fn mutated(samples: &[&str], rng: &mut Rng) -> String {
    let mut text = (*samples.choose(rng).unwrap()).to_owned();
    for _ in 0..rng.random_range(1..4) {
        let mut span = || {
            let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
            start..text.floor_char_boundary(start + rng.random_range(0..6))
        };
        let (old, copied) = (span(), text[span()].to_owned());
        text.replace_range(
            old,
            if rng.random_ratio(1, 4) { &copied } else { SCRAPS.choose(rng).unwrap() },
        );
    }
    text
}

fn is_sound(record: &Record) {
    for row in &record.rows {
        let numbers = [row.x, row.measured, row.theory, row.low, row.high];
        assert!(numbers.iter().flatten().all(|number| number.is_finite()), "{row:?}");
    }
    let mut json = Vec::new();
    Format::Json.write(std::slice::from_ref(record), &mut json).unwrap();
    assert!(serde_json::from_slice::<Record>(&json).unwrap() == *record, "it does not read back");
    let json = String::from_utf8(json).unwrap();
    let mut words = json.split(|glyph: char| !glyph.is_alphanumeric());
    let is_typed = |word| record.scenario.toml.contains(word);
    assert_eq!(words.find(|&word| ["NaN", "inf"].contains(&word) && !is_typed(word)), None);
    Format::Html.write(std::slice::from_ref(record), &mut std::io::sink()).unwrap();
}

/// Predicts it, and measures it too if that is quick.
fn tries(scenario: &Scenario) {
    const QUICK: std::time::Duration = std::time::Duration::from_millis(20);
    let monitor = Monitor::default();
    let record =
        Plan::new(&Lab::default().memory(200 << 20), scenario, &monitor).and_then(|plan| {
            is_sound(&plan.predict());
            (plan.rough_time() < QUICK).then(|| plan.run(&monitor)).transpose()
        });
    match record {
        Ok(record) => record.iter().for_each(is_sound),
        Err(error) => assert!(error.to_string().starts_with("error: ")),
    }
}

#[test]
fn a_mangled_scenario_is_refused_or_saves_as_one_that_opens() {
    let built_ins = catalog::built_ins().unwrap();
    let texts = Vec::from_iter(built_ins.iter().map(|scenario| scenario.recipe.text.as_str()));
    let check =
        |text: &String| match Scenario::parse("s", text).and_then(|one| Ok((one.cases()?, one))) {
            Ok((cases, scenario)) => {
                let saved = Scenario::parse("s", &scenario.to_toml(Path::new(""))).unwrap();
                assert_eq!(saved.cases().unwrap().len(), cases.len());
            }
            Err(error) => {
                assert!(error.to_string().chars().all(|glyph| glyph == '\n' || !glyph.is_control()))
            }
        };
    for_all(2000, |rng| mutated(&texts, rng), check);
}

#[test]
fn a_count_reads_back_as_printed_and_no_spelling_gives_a_number_that_is_none() {
    for_all(
        2000,
        |rng| rng.random::<u64>() >> rng.random_range(0..64),
        |&count| {
            assert_eq!(quantity::count(&text::count(count)), Some(count));
        },
    );
    let samples = ["1e10", "10,000", "2.5M", "2^30", "0.01%", "1.234,5", "1 billion"];
    for_all(
        20_000,
        |rng| mutated(&samples, rng),
        |typed| {
            assert!(quantity::number(typed).is_none_or(f64::is_finite));
            assert!(
                loads::parse(typed.as_bytes()).is_none_or(|load| load.is_finite() && load >= 0.0)
            );
            if let Some(count) = quantity::count(typed) {
                assert!(
                    (quantity::number(typed).unwrap() - count as f64).abs() <= 1e-9 * count as f64
                );
            }
        },
    );
}

#[test]
fn a_template_fills_its_holes_and_keeps_all_else() {
    for_all(
        5000,
        |rng| mutated(&["{server}#{i}", "sku-{i}", "{tag}{i}{{i}}"], rng),
        |typed| {
            let mut filled = Vec::new();
            Template::parse(typed, &["server", "i"]).append(&["A", "7"], &mut filled);
            assert_eq!(filled, typed.replace("{server}", "A").replace("{i}", "7").as_bytes());
        },
    );
    for_all(
        100,
        |rng| ["{server}#{i}", "sku-{i}"].map(|sample| mutated(&[sample], rng)),
        |[label, template]| {
            let mut scenario =
                Scenario::parse("s", "experiment = 'ring'\nn = 300\nvnodes = 12").unwrap();
            let _ = scenario.set_literal("label", label);
            let _ = scenario.set_literal("keys.template", template);
            tries(&scenario);
        },
    );
}

#[test]
fn a_mangled_server_list_is_refused_or_has_named_servers_of_some_weight() {
    let samples = [
        "a 1\nb 2.5 # big\nc\n",
        "Servers\n\nWeight;Host\n1,5;\"a\"\n2;b\n",
        "upstream a {\n hash $uri consistent;\n server 10.0.0.1:80 weight=2;\n server b down;\n server c;\n}\n",
    ];
    for_all(
        20_000,
        |rng| mutated(&samples, rng),
        |text| {
            let lines = Vec::from_iter(text.lines().map(|line| line.as_bytes().to_vec()));
            let Ok(file) = ServerFile::parse(&lines, None, &Input::Stdin) else { return };
            assert!(!file.servers.is_empty());
            assert!(file.servers.iter().all(|server| !server.name.is_empty()
                && server.weight.is_finite()
                && server.weight > 0.0));
        },
    );
}

/// Values at and near the ends of what a parameter admits.
fn extremes(param: &ParamSpec) -> Vec<String> {
    let all = |values: &[f64]| values.iter().map(|value| format!("{value:e}")).collect();
    match &param.kind {
        &Kind::Count { min, max } => {
            [min, min + 1, min + 2, max / 2, max].map(|count| count.to_string()).into()
        }
        &Kind::Size { min } => [min, u64::MAX].map(|size| size.to_string()).into(),
        Kind::Number(bounds) | Kind::NumberOr(bounds, _) => match *bounds {
            Bounds::Rate => all(&[1e-30, 0.5, 1f64.next_down()]),
            Bounds::Above(low, high) => all(&[low.next_up(), low + 1e-3, high]),
            Bounds::Within(low, high) => all(&[low, low.next_up(), high]),
        },
        Kind::Flag => vec!["true".into(), "false".into()],
        Kind::Choice(names) => names().into_iter().map(String::from).collect(),
        Kind::Text | Kind::Path | Kind::Servers => Vec::new(),
    }
}

#[test]
fn extreme_parameters_give_numbers_or_an_error() {
    let schemas = Experiment::schemas();
    let input = |rng: &mut Rng| {
        let schema = schemas.choose(rng).unwrap();
        let mut scenario =
            Scenario::parse("s", &format!("experiment = '{}'\nn = 500", schema.name)).unwrap();
        for param in schema.params.sample(rng, 7) {
            let (Some(value), mut changed) =
                (extremes(param).choose(rng).cloned(), scenario.clone())
            else {
                continue;
            };
            if changed.set(param.name, &value).is_ok() && changed.cases().is_ok() {
                scenario = changed;
            }
        }
        scenario.to_toml(Path::new(""))
    };
    for_all(150, input, |toml| tries(&Scenario::parse("s", toml).unwrap()));
}
