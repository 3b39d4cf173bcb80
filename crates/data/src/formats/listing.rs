//! The files in a folder.

use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::InFile;

pub(crate) const PACKED_ENDINGS: [&str; 4] = [".xz", ".gz", ".bz2", ".zst"];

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

/// The same without the ending of a packed file.
pub(super) fn unpacked_name(path: &Path) -> String {
    let name = lower_case_name(path);
    PACKED_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

/// Everything in the folder that `path` is in.
pub(super) fn siblings(path: &Path) -> Result<Vec<PathBuf>, DataError> {
    list(&Path::new(".").join(path).with_file_name(""))
}

/// The path from `root`, with `/` between folders on every system.
pub(super) fn path_from(root: &Path, path: &Path) -> String {
    let names: Vec<_> = path.strip_prefix(root).unwrap_or(path).iter().map(|name| name.to_string_lossy()).collect();
    names.join("/")
}
