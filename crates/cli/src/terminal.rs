//! Results go to standard output, and everything else to standard error.

use std::io::{self, ErrorKind, Write};

use nonvac_experiment::one_line;

use crate::failure::{Failure, Outcome};

/// Prints `text` as it is. A reader that has gone away, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Outcome {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints lines, with any control characters in them escaped.
pub(crate) fn print_lines(lines: impl IntoIterator<Item = String>) -> Outcome {
    print(&lines.into_iter().map(|line| one_line(&line) + "\n").collect::<String>())
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> Outcome {
    print(&(serde_json::to_string(value).map_err(|error| Failure::Failed(error.to_string()))? + "\n"))
}

/// One line of progress, warning or error. If even that cannot be written, there is nobody to tell.
pub(crate) fn note(line: &str) {
    let _ = io::stderr().write_all((one_line(line) + "\n").as_bytes());
}

/// Rows as lines, with their columns aligned.
pub(crate) fn aligned<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> Vec<String> {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A length of time, in the unit that suits it.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}
