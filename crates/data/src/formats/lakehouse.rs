//! Delta Lake, Iceberg and Hudi, whose folders keep superseded rows beside the current ones.
//!
//! Only a table's log says which of its files count. Joining them all would repeat rows, and void the bounds.

use std::path::Path;

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed};

use super::listing::{list, lower_case_name};

const DELTA: &str = "a Delta Lake";
const HUDI: &str = "an Apache Hudi";
const ICEBERG: &str = "an Apache Iceberg";

fn refusal(kind: &str) -> String {
    format!(
        "these are the files of {kind} table, which keeps deleted and superseded rows beside the current ones. Load \
         the table with its own library, and save its rows as one Parquet or CSV file"
    )
}

fn is_iceberg_log(name: &str) -> bool {
    name.contains(".metadata.json")
}

fn kind_of(folder: &Path) -> Option<&'static str> {
    if folder.join("_delta_log").is_dir() {
        return Some(DELTA);
    }
    if folder.join(".hoodie").is_dir() {
        return Some(HUDI);
    }
    let metadata = list(&folder.join("metadata")).unwrap_or_default();
    metadata.iter().any(|path| is_iceberg_log(&lower_case_name(path))).then_some(ICEBERG)
}

/// Refuses the folder of such a table.
pub(super) fn refuse_root(folder: &Path) -> Result<(), DataError> {
    kind_of(folder).map_or(Ok(()), |kind| Err(refusal(kind)).in_file(folder))
}

/// Refuses a folder inside such a table, such as a partition or Iceberg's `data`.
pub(super) fn refuse_inside(folder: &Path) -> Result<(), DataError> {
    let whole_path = folder.canonicalize().in_file(folder)?;
    whole_path.ancestors().find_map(kind_of).map_or(Ok(()), |kind| Err(refusal(kind)).in_file(folder))
}

/// Refuses an archive of such a table, by the paths of its entries.
pub(super) fn refuse_entries(paths: &[String]) -> Parsed<()> {
    for name in paths.iter().flat_map(|path| path.split('/')) {
        match name {
            "_delta_log" => return Err(refusal(DELTA)),
            ".hoodie" => return Err(refusal(HUDI)),
            _ if is_iceberg_log(name) && paths.iter().any(|path| path.ends_with(".avro")) => {
                return Err(refusal(ICEBERG));
            }
            _ => {}
        }
    }
    Ok(())
}
