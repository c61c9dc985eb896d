//! What the docs and the help say, against what the program does.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::Bench;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| match path.is_dir() {
        true => files_in(&path, extension),
        false => {
            Vec::from_iter(path.extension().is_some_and(|own| own == extension).then_some(path))
        }
    };
    paths.flat_map(within).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_in(&project("docs"), "md").into_iter().chain([project("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[cfg(unix)]
#[test]
fn each_recipe_runs_and_gives_its_answer() {
    let (bench, lines) =
        (Bench::new(), |line: fn(u32) -> String| String::from_iter((0..5000).map(line)));
    bench
        .write("nginx.conf", "upstream app {\n hash $uri consistent;\n server a weight=2;\n server b;\n server c;\n}\n")
        .write("hits.csv", "url,hits\n".to_owned() + &lines(|i| format!("/p/{i},{}\n", 1 + i % 7)))
        .write("ids.txt", lines(|i| format!("user{i}\nstar\n")))
        .write("servers.txt", "a 2\nb 1\nc 1\n");
    let answers: [&[&str]; 6] = [
        &["request_peak_to_mean", "peak_without", "nginx_weight_factor"],
        &["At the full 1,000,000,000 keys", "filled to 120%"],
        &["the keys", "star"],
        &["50,000,000"],
        &["within the limits"],
        &["the same inputs, and the same results"],
    ];
    let page = read("docs/recipes.md");
    let recipes: [&str; 6] = blocks(&page, "sh").try_into().unwrap();
    for (recipe, answer) in recipes.into_iter().zip(answers) {
        let printed = bench.shell(recipe).exits(recipe.contains("# exits 1").into()).stdout;
        answer
            .iter()
            .for_each(|words| assert!(printed.contains(words), "no {words:?} in {printed}"));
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
    let mut all =
        Vec::from_iter(below.flat_map(|name| commands(bench, format!("{parent} {name}").trim())));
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
    let docs = String::from_iter(pages().into_iter().map(|page| page.1));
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
    let known = Vec::from_iter(commands.iter().flat_map(|command| flags(&command.1)));
    for line in docs.lines().filter(|line| line.starts_with("hashlab ")) {
        flags(line).for_each(|flag| assert!(known.contains(&flag), "{line}"));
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
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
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
        json!({ "experiment": "ring", "expect": [{ "metric": "chi_square", "max": 1 }] }),
    ] {
        assert!(schemas.validate(&mistake, schema).is_err(), "{mistake}");
    }
}

#[test]
fn imports_point_down_the_layers_that_the_architecture_page_draws() {
    let page = read("docs/architecture.md");
    let layers = Vec::from_iter(blocks(&page, "text")[0].lines().map(|line| &line[..27]));
    let depth = |module: &str| {
        let depth = layers.iter().position(|names| names.split(' ').any(|name| name == module));
        depth.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    for path in files_in(&project("src"), "rs") {
        let module =
            path.strip_prefix(project("src")).unwrap().iter().next().unwrap().to_str().unwrap();
        let (module, source) =
            (module.trim_end_matches(".rs"), std::fs::read_to_string(&path).unwrap());
        let is_test =
            ["lib", "main", "generated"].contains(&module) || source.contains("\n#[test]");
        let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for rest in product.split("crate::").skip(1).filter(|_| !is_test) {
            let names = rest
                .strip_prefix('{')
                .map_or(rest.split(' ').next(), |list| list.split('}').next());
            for name in names
                .unwrap()
                .split(", ")
                .filter_map(|name| name.split(|glyph: char| !glyph.is_ascii_lowercase()).next())
            {
                assert!(
                    name.is_empty() || name == module || depth(name) > depth(module),
                    "{path:?} imports {name}"
                );
            }
        }
    }
}
