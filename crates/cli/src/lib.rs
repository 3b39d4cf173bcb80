//! The command line of nonvac: arguments, progress and printing. It is the only place that picks a device.
//!
//! Each subcommand is a module with its arguments and an `execute` method, and one line in each of the two lists here.

mod backend;
mod certify;
mod cost;
mod data;
mod export;
mod failure;
mod figures;
mod memory;
mod predict;
mod run;
mod selection;
mod shard;
mod status;
mod submit;
mod summary;
mod table;
mod terminal;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::failure::Outcome;

/// Provable upper bounds on the true error of one-hidden-layer neural networks
#[derive(Parser)]
#[command(
    name = "nonvac",
    version,
    after_help = "Start with `nonvac run`, which trains and certifies a net on MNIST.\n\n\
                  Exit status: 0 done, 1 a run or a check failed, 2 bad input, 130 interrupted."
)]
enum Command {
    /// Train and certify every run of an experiment that is not finished yet
    Run(run::Args),
    /// Count an experiment's finished runs, and name those that failed
    Status(status::Args),
    /// Tabulate the finished runs
    Table(table::Args),
    /// Draw the experiment's figures as SVG and PNG
    Plot(figures::Args),
    /// Write one HTML page with the figures, tables and curves
    Report(figures::Args),
    /// Recompute a run's certificates from its weights and data, by independent code
    Verify(verify::Args),
    /// Merge the finished runs into the experiment's compact results file
    Export(export::Args),
    /// Certify weights that were trained elsewhere
    Certify(certify::Args),
    /// Label rows with a finished run's net, one line for each
    Predict(predict::Args),
    /// Submit an experiment to Slurm, as a job array and a final job for tables and figures
    Submit(submit::Args),
    /// List or download the known data sets
    #[command(subcommand)]
    Data(data::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let command = Command::parse();
    // Past a limit on file size, a write must fail as on a full disk instead of killing the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());

    let outcome = match command {
        Command::Run(args) => args.execute(),
        Command::Status(args) => args.execute(),
        Command::Table(args) => args.execute(),
        Command::Plot(args) => args.plot(),
        Command::Report(args) => args.report(),
        Command::Verify(args) => args.execute(),
        Command::Export(args) => args.execute(),
        Command::Certify(args) => args.execute(),
        Command::Predict(args) => args.execute(),
        Command::Submit(args) => args.execute(),
        Command::Data(args) => args.execute(),
        Command::Completions { shell } => completions(shell),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "nonvac", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_arguments_clash() {
        Command::command().debug_assert();
    }
}
