//! The `mortise` program.

fn main() -> std::process::ExitCode {
    mortise_shell::main()
}
