//! What `fit` and `certify` do with their one run.

use std::path::Path;

use serde_json::Value;

use super::failure::Outcome;
use super::terminal::{note, print_json, print_lines};
use crate::error::Error;
use crate::run::FinishedRun;

/// Finds the likeliest mistake before any work is done.
pub(super) fn check_folder(out: &Path) -> Outcome {
    if out.exists() && !out.is_dir() { Err(Error::NotAFolder(out.to_owned()).into()) } else { Ok(()) }
}

/// Stores the run if there is a folder for it, and prints `json` or else its summary. The result is printed even if
/// it cannot be stored.
pub(super) fn deliver(run: &FinishedRun, out: Option<&Path>, json: Option<Value>) -> Outcome {
    let saved = out.map(|out| run.save(out)).transpose();
    let place = saved.iter().flatten().map(|folder| format!("Saved in {}", folder.display()));
    match json {
        Some(json) => {
            place.for_each(|place| note(&place));
            print_json(&json)?;
        }
        None => print_lines(run.summary().into_iter().chain(place.flat_map(|place| [String::new(), place])))?,
    }
    Ok(saved.map(drop)?)
}
