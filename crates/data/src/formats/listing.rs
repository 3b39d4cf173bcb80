//! The files in a folder.

use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::InFile;

/// Sorted, and without hidden entries such as macOS's `._` files.
pub(super) fn list(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.in_file(folder)?;
    paths.retain(|path| !lower_case_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

pub(super) fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Everything in the folder that `path` is in.
pub(super) fn siblings(path: &Path) -> Result<Vec<PathBuf>, DataError> {
    list(&Path::new(".").join(path).with_file_name(""))
}
