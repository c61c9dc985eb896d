fn main() -> std::process::ExitCode {
    hashlab::main()
}
