//! Writing that is safe on NFS and under SIGKILL: a uniquely named file is written, synced, then renamed.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use nonvac_core::sync_if_supported;
use tempfile::{Builder, TempPath};

use crate::error::StoreError;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Replaces the file at `path`, making its folder if need be. A reader sees the old content or the new, never a part.
///
/// A symbolic link is followed and stays, and the file keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let target = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default();
    let pending = Pending::write(folder_of(&target), target.clone(), bytes)?;
    if let Ok(earlier) = fs::metadata(&target) {
        // Some file systems have no permissions to set.
        let _ = fs::set_permissions(&pending.temporary, earlier.permissions());
    }
    pending.commit()
}

/// The file's content, or `None` if there is no such file.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).map_err(StoreError::io("read", path)),
    }
}

pub(crate) fn remove_if_present(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome.map_err(StoreError::io("remove", path)),
    }
}

/// Content that is on the disk but not yet in its place. Dropping it removes it.
pub(crate) struct Pending {
    temporary: TempPath,
    target: PathBuf,
}

impl Pending {
    /// `scratch` must be on the same file system as `target`.
    pub fn write(scratch: &Path, target: PathBuf, bytes: &[u8]) -> Result<Self, StoreError> {
        let write = || {
            fs::create_dir_all(scratch)?;
            // Unlike tempfile's own way, this leaves the mode to the umask, so that a group can share the folder.
            let mut file =
                Builder::new().prefix(".partial-").rand_bytes(12).make_in(scratch, |path| File::create_new(path))?;
            file.as_file_mut().write_all(bytes)?;
            sync_if_supported(file.as_file())?;
            Ok(file.into_temp_path())
        };
        let temporary = write().map_err(StoreError::io("write", &target))?;
        Ok(Self { temporary, target })
    }

    pub fn commit(self) -> Result<(), StoreError> {
        let folder = folder_of(&self.target);
        fs::create_dir_all(folder).map_err(StoreError::io("create", folder))?;
        self.temporary.persist(&self.target).map_err(|refusal| StoreError::io("write", &self.target)(refusal.error))?;
        // Makes the rename last through a power cut. Some systems cannot sync a folder, and lose nothing else by it.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
