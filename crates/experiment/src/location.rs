//! Where a run's data is, without putting anybody's folders in a record.
//!
//! Data within the project, which is the folder that holds the folder of runs, is named relative to the run's own
//! folder. Other data keeps only its file name, and the store notes the full path apart from the run. A record
//! separates folders by `/` on every system.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::DataConfig;

const PATHS: &str = ".paths";

/// The full paths that a record leaves out.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Elsewhere {
    source: Option<PathBuf>,
    test: Option<PathBuf>,
    unlabelled: Option<PathBuf>,
}

impl Elsewhere {
    pub fn file(run_dir: &Path, id: &str) -> PathBuf {
        without_dots(run_dir).with_file_name(PATHS).join(id)
    }

    pub fn is_empty(&self) -> bool {
        self.source.is_none() && self.test.is_none() && self.unlabelled.is_none()
    }

    /// Calls `change` on each path of `data`, with its slot here.
    fn with_each(&mut self, data: &mut DataConfig, change: impl Fn(&Path, &mut Option<PathBuf>) -> PathBuf) {
        if data.is_own() {
            data.source = change(Path::new(&data.source), &mut self.source).display().to_string();
        }
        data.test = data.test.as_deref().map(|path| change(path, &mut self.test));
        data.unlabelled = data.unlabelled.as_deref().map(|path| change(path, &mut self.unlabelled));
    }
}

/// Turns the absolute paths of `data` into those of a record in `run_dir`.
pub(crate) fn hide(data: &mut DataConfig, run_dir: &Path) -> Elsewhere {
    let run_dir = without_dots(run_dir);
    let project = run_dir.ancestors().nth(2).filter(|project| project.parent().is_some());
    let mut elsewhere = Elsewhere::default();
    elsewhere.with_each(data, |path, full| {
        if path.is_relative() {
            return path.to_owned();
        }
        let plain = without_dots(path);
        // A symbolic link before a `..` makes the plain path another file.
        let is_the_same = fs::canonicalize(&plain).ok() == fs::canonicalize(path).ok();
        match project.and_then(|project| plain.strip_prefix(project).ok()).filter(|_| is_the_same) {
            Some(within) => with_slashes("../..", within),
            None => {
                *full = Some(path.to_owned());
                with_slashes(".", path.file_name().unwrap_or_default().as_ref())
            }
        }
    });
    elsewhere
}

/// Makes the paths of the record `id` in `run_dir` absolute again.
pub(crate) fn restore(data: &mut DataConfig, run_dir: &Path, id: &str) {
    Elsewhere::default().with_each(data, |path, _| from_any_system(path));
    let paths = [Some(Path::new(&data.source)), data.test.as_deref(), data.unlabelled.as_deref()];
    let is_noted = paths.into_iter().flatten().any(|path| path.starts_with("."));
    let note = is_noted.then(|| fs::read(Elsewhere::file(run_dir, id)).ok()).flatten();
    let mut elsewhere: Elsewhere = note.and_then(|note| serde_json::from_slice(&note).ok()).unwrap_or_default();
    elsewhere.with_each(data, |path, full| match full.take() {
        Some(full) if path.starts_with(".") => from_any_system(&full),
        _ if path.starts_with(".") || path.starts_with("..") => without_dots(&run_dir.join(path)),
        _ => path.to_owned(),
    });
}

/// Keeps only the names of the data's files.
pub(crate) fn forget_folders(data: &mut DataConfig) {
    Elsewhere::default().with_each(data, |path, _| path.file_name().unwrap_or(path.as_os_str()).into());
}

fn with_slashes(start: &str, rest: &Path) -> PathBuf {
    let mut path = OsString::from(start);
    path.extend(rest.iter().flat_map(|part| ["/".as_ref(), part]));
    path.into()
}

/// A stored path, which may have been written on Windows with its backslashes. Only its start tells, since elsewhere a
/// backslash can be part of a file's name.
fn from_any_system(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    let has_drive = text.get(1..3) == Some(r":\");
    let is_from_windows = has_drive || [r"../..\", r".\", r"\\"].iter().any(|start| text.starts_with(start));
    if is_from_windows && !cfg!(windows) { text.replace('\\', "/").into() } else { path.to_owned() }
}

/// Absolute, and with each `..` taken by its spelling, so that a linked folder of runs still leads to its project.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
