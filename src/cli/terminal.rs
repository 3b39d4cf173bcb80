//! Results go to standard output, and everything else to standard error.

use std::io::{self, ErrorKind, Write};

use nonvac_experiment::{one_line, safe_json};

use super::failure::{Failure, Outcome};

/// Prints `text` as it is. A reader that has gone away, such as `head`, is no error.
pub(super) fn print(text: &str) -> Outcome {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints lines, with any control characters in them escaped.
pub(super) fn print_lines(lines: impl IntoIterator<Item = String>) -> Outcome {
    print(&lines.into_iter().map(|line| one_line(&line) + "\n").collect::<String>())
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Outcome {
    let json = serde_json::to_string(value).map_err(|error| Failure::Failed(error.to_string()))?;
    print(&(safe_json(&json) + "\n"))
}

/// One line of progress, warning or error. If even that cannot be written, there is nobody to tell.
pub(super) fn note(line: &str) {
    let _ = io::stderr().write_all((one_line(line) + "\n").as_bytes());
}
