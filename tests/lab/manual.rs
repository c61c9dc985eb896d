//! What the docs and the help say, against what the program does.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::Bench;
use crate::project::{blocks, files_in, project, read};

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_in(&project("docs"), "md").into_iter().chain([project("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[cfg(unix)]
#[test]
fn each_recipe_runs_and_gives_its_answer() {
    let bench = Bench::new();
    let lines = |line: fn(u32) -> String| (0..5000).map(line).collect::<String>();
    bench
        .write("nginx.conf", "upstream app {\n hash $uri consistent;\n server a weight=2;\n server b;\n server c;\n}\n")
        .write("hits.csv", "url,hits\n".to_owned() + &lines(|i| format!("/p/{i},{}\n", 1 + i % 7)))
        .write("ids.txt", lines(|i| format!("user{i}\nstar\n")))
        .write("events.jsonl", lines(|i| format!("{{\"tenant\": {}, \"user\": {{\"id\": {i}}}}}\n", i % 5)))
        .write("counts.txt", "a 50\nb 25\nc 25\n")
        .write("servers.txt", "a 2\nb 1\nc 1\n");
    let answers: [&[&str]; 9] = [
        &["its share of the requests", "If you lost", "nginx_weight_factor"],
        &["first broken at fill=1.2", "--set n=1200000000 --set fill=1"],
        &["`star`", "split it into several keys"],
        &["Use xxh3"],
        &["Use keys.column=user.id"],
        &["explained by the servers' exact shares"],
        &["50,000,000"],
        &["cluster: passed"],
        &["the same inputs, and the same results"],
    ];
    let page = read("docs/recipes.md");
    let recipes: [&str; 9] = blocks(&page, "sh").try_into().unwrap();
    for (recipe, answer) in recipes.into_iter().zip(answers) {
        let printed = bench.shell(recipe).exits(recipe.contains("# exits 1").into()).stdout;
        let printed = printed.split_whitespace().collect::<Vec<_>>().join(" ");
        for words in answer {
            assert!(printed.contains(words), "no {words:?} in {printed}");
        }
    }
}

/// The commands that `--help` lists, each with its own help.
fn commands(bench: &Bench, parent: &str) -> Vec<(String, String)> {
    let help = bench.run(&format!("{parent} --help")).exits(0).stdout;
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .and_then(|rest| rest.split("\n\n").next())
        .unwrap_or_default();
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below = names.filter(|name| !["", "help"].contains(name));
    let mut all: Vec<_> =
        below.flat_map(|name| commands(bench, format!("{parent} {name}").trim())).collect();
    all.push((parent.into(), help));
    all
}

fn flags(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|glyph: char| !(glyph.is_ascii_lowercase() || glyph == '-'));
    words.filter(|word| {
        word.starts_with("--") && word.as_bytes().get(2).is_some_and(u8::is_ascii_lowercase)
    })
}

#[test]
fn every_command_and_flag_is_in_the_docs_the_man_page_and_the_completions() {
    let bench = Bench::new();
    let docs: String = pages().into_iter().map(|page| page.1).collect();
    let man = bench.run("man").exits(0).stdout.replace("\\-", "-");
    let completions = bench.run("completions bash").exits(0).stdout;
    let commands = commands(&bench, "");
    assert!(commands.len() > 12);
    for (command, help) in &commands {
        assert!(docs.contains(&format!("hashlab {command}")), "{command}");
        assert!(help.contains("Example") || command == "list", "{command}");
        for flag in flags(help).filter(|flag| !["--help", "--version"].contains(flag)) {
            assert!(
                [&docs, &man, &completions].iter().all(|text| text.contains(flag)),
                "{command} {flag}"
            );
        }
    }
    let known: Vec<_> = commands.iter().flat_map(|command| flags(&command.1)).collect();
    for line in docs.lines().filter(|line| line.starts_with("hashlab ")) {
        for flag in flags(line) {
            assert!(known.contains(&flag), "{line}");
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (path, page) in pages() {
        for link in page.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text =
                std::fs::read_to_string(target).unwrap_or_else(|_| panic!("{link} in {path:?}"));
            let is_there =
                text.to_lowercase().contains(&format!("# {}\n", heading.replace('-', " ")));
            assert!(heading.is_empty() || is_there, "{link} in {path:?}");
        }
    }
}

#[test]
fn the_schema_admits_every_scenario_and_catches_mistakes() {
    let mut compiler = boon::Compiler::new();
    let mut schemas = boon::Schemas::new();
    let schema = serde_json::from_str(&Bench::new().run("schema").exits(0).stdout).unwrap();
    compiler.add_resource("urn:hashlab", schema).unwrap();
    let schema = compiler.compile("urn:hashlab", &mut schemas).unwrap();
    let files =
        ["scenarios", "tests/formats"].map(|folder| files_in(&project(folder), "toml")).concat();
    let texts = files.iter().map(|file| std::fs::read_to_string(file).unwrap());
    for text in texts.chain([blocks(&read("docs/scenarios.md"), "toml")[0].into()]) {
        hashlab::Scenario::parse("s", &text).unwrap();
        let scenario: Value = toml::from_str(&text).unwrap();
        schemas.validate(&scenario, schema).unwrap_or_else(|error| panic!("{error:#}"));
    }
    for mistake in [
        json!({ "n": 5 }),
        json!({ "experiment": "ring", "p": 0.1 }),
        json!({ "experiment": "bloom", "p": [0.1, 2] }),
        json!({ "experiment": "bloom", "keys": { "kind": "url" } }),
        json!({ "experiment": "ring", "case": [{ "vnodes": 3 }] }),
        json!({ "experiment": "ring", "expect": [{ "metric": "bit_bias", "max": 1 }] }),
    ] {
        assert!(schemas.validate(&mistake, schema).is_err(), "{mistake}");
    }
}
