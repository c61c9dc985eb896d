//! The `hashlab` command.

fn main() -> std::process::ExitCode {
    hashlab::main()
}
