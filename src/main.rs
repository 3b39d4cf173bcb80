//! The `nonvac` command.

fn main() -> std::process::ExitCode {
    nonvac_cli::main()
}
