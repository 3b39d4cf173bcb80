//! The command line: arguments, progress and printing. It needs the feature `cli`.
//!
//! Each subcommand is a module with its arguments and an `execute` method, and one line in each of the two lists here.

mod arguments;
mod certify;
mod data;
mod devices;
mod dry_run;
mod export;
mod extensions;
mod failure;
mod figures;
mod fit;
mod predict;
mod progress;
mod run;
mod selection;
mod signals;
mod single;
mod status;
mod submit;
mod table;
mod terminal;
mod verify;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;

use clap::builder::Styles;
use clap::{CommandFactory, Parser};
use nonvac_experiment::one_line;

use self::failure::{BAD_INPUT, Outcome};
use crate::run::Runner;

/// Provable upper bounds on the true error of neural networks
#[derive(Parser)]
#[command(
    name = "nonvac",
    version,
    after_help = "Start with `nonvac fit DATA` on your own table, or with `nonvac run`, which certifies a net on MNIST.\n\n\
                  Exit status: 0 done, 1 a run or a check failed, 2 bad input, 130 interrupted."
)]
enum Command {
    /// Choose the settings for your own data, train a net and certify it
    Fit(fit::Args),
    /// Train and certify every run of an experiment that is not finished yet
    Run(run::Args),
    /// Count an experiment's finished runs, and name those that failed
    Status(status::Args),
    /// Tabulate the finished runs
    Table(table::Args),
    /// Draw the experiment's figures as SVG, PNG and PDF
    Plot(figures::PlotArgs),
    /// Write one HTML page: an experiment's figures, tables and curves, or the certificate in one run's folder
    Report(figures::ReportArgs),
    /// Recompute a run's certificates from its weights and data, by independent code
    Verify(verify::Args),
    /// Merge the finished runs into the experiment's compact results file
    Export(export::Args),
    /// Certify weights that were trained elsewhere
    Certify(certify::Args),
    /// Label rows with a finished run's net, one line for each
    Predict(predict::Args),
    /// Submit an experiment to Slurm, as a job array and a final job for tables and figures
    Submit(Box<submit::Args>),
    /// List or download the known data sets
    #[command(subcommand)]
    Data(data::Args),
    /// List the processor and the graphics adapters, or check an adapter against the processor
    Devices(devices::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Like [`main`], for a command that also knows the models, bounds and activations of `runner`. Its arguments still
/// choose the backend and the threads.
pub fn main_with(runner: Runner, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    extensions::set(runner.extensions);
    main(arguments)
}

/// Runs a command, and returns its exit status. The first argument is the program, as in [`std::env::args_os`].
///
/// It takes over SIGINT and SIGTERM for good, so call it once, as the last thing that the process does.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let command = match Command::try_parse_from(&arguments) {
        Ok(command) => command,
        Err(help) if !help.use_stderr() => {
            return u8::from(help.print().is_err_and(|error| error.kind() != ErrorKind::BrokenPipe));
        }
        Err(error) => return refuse(error, &arguments),
    };
    // Past a limit on file size, a write must fail as on a full disk instead of killing the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());

    let outcome = match command {
        Command::Fit(args) => args.execute(),
        Command::Run(args) => args.execute(),
        Command::Status(args) => args.execute(),
        Command::Table(args) => args.execute(),
        Command::Plot(args) => args.plot(),
        Command::Report(args) => args.report(),
        Command::Verify(args) => args.execute(),
        Command::Export(args) => args.execute(),
        Command::Certify(args) => args.execute(),
        Command::Predict(args) => args.execute(),
        Command::Submit(args) => args.execute(own_path(&arguments)),
        Command::Data(args) => args.execute(),
        Command::Devices(args) => args.execute(),
        Command::Completions { shell } => completions(shell),
    };
    let Err(failure) = outcome else { return 0 };
    let (status, message) = failure.status_and_message();
    terminal::note(&message);
    status
}

/// Prints clap's message with the user's text escaped. Without colours, every control character in it is the user's.
fn refuse(error: clap::Error, arguments: &[OsString]) -> u8 {
    let plain = Command::command().styles(Styles::plain()).try_get_matches_from(arguments).err();
    let mut message = plain.unwrap_or(error).render().ansi().to_string();
    // A line break in a value would otherwise pass for one of clap's.
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        let value = argument.split_once('=').filter(|_| argument.starts_with("--")).map_or(&*argument, |pair| pair.1);
        if value.contains('\n') && !value.trim().is_empty() {
            message = message.replace(value, &one_line(value));
        }
    }
    message.lines().for_each(terminal::note);
    BAD_INPUT
}

/// The file that starts this command again. Under an interpreter, the executable is not it, but the script is.
fn own_path(arguments: &[OsString]) -> std::io::Result<PathBuf> {
    let script = arguments.first().map(PathBuf::from).filter(|path| path.components().count() > 1 && path.is_file());
    let is_interpreter =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"));
    std::env::current_exe().map(|executable| script.filter(|_| is_interpreter(&executable)).unwrap_or(executable))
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
