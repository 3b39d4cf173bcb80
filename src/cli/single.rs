//! What `fit` and `certify` do with their one run.

use std::fs;
use std::path::Path;

use nonvac_experiment::Store;
use serde_json::Value;

use super::failure::{Failure, Outcome};
use super::terminal::{note, print_json, print_lines};
use crate::error::Error;
use crate::run::FinishedRun;
use crate::summary::Detail;

/// Proves that a run can be stored in `out`, before any work is done. It leaves no new folder behind.
pub(super) fn check_folder(out: &Path) -> Outcome {
    let unwritable = |cause| Failure::BadInput(format!("cannot write to the folder {}: {cause}", out.display()));
    let absolute = std::path::absolute(out).map_err(unwritable)?;
    let nearest = absolute.ancestors().find(|folder| folder.symlink_metadata().is_ok()).unwrap_or(&absolute);
    match absolute.strip_prefix(nearest) {
        Ok(missing) if nearest != absolute => {
            let stand_in = tempfile::tempdir_in(nearest).map_err(unwritable)?;
            let folder = stand_in.path().join(missing);
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("probe"), "probe")).map_err(unwritable)
        }
        _ if out.is_dir() => Ok(Store::create(out).map(drop).map_err(Error::Unusable)?),
        _ => Err(Error::NotAFolder(out.to_owned()).into()),
    }
}

/// Stores the run if there is a folder for it, and prints `json` or else its summary. The result is printed even if
/// it cannot be stored.
pub(super) fn deliver(run: &FinishedRun, out: Option<&Path>, json: Option<Value>, detail: Detail) -> Outcome {
    let saved = out.map(|out| run.save(out)).transpose();
    let place = saved.iter().flatten().map(|folder| format!("Saved in {}", folder.display()));
    match json {
        Some(json) => {
            place.for_each(|place| note(&place));
            print_json(&json)?;
        }
        None => print_lines(run.summary_in(detail).into_iter().chain(place.flat_map(|place| [String::new(), place])))?,
    }
    saved?;
    let withheld: Vec<&str> = run.record().withheld.keys().map(|kind| kind.name()).collect();
    if withheld.is_empty() {
        Ok(())
    } else {
        Err(Failure::Failed(format!("bounds are withheld: {}", withheld.join(", "))))
    }
}
