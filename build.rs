//! Rebuilds when a built-in scenario changes, which `include_dir` does not notice by itself.

fn main() {
    println!("cargo::rerun-if-changed=scenarios");
}
