//! The `nonvac` command.

fn main() -> std::process::ExitCode {
    nonvac::cli::main(std::env::args_os()).into()
}
