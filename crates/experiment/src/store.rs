//! The folder of runs. It takes no locks and appends to nothing, so many processes and machines can share it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nonvac_core::sync_if_supported;
use serde_json::{Value, json};

use crate::atomic::{Pending, read_if_present, remove_if_present};
use crate::error::StoreError;
use crate::folder::{RunFolder, Scrutiny, sealed_text};
use crate::location::{self, Elsewhere};
use crate::record::Record;
use crate::run::Run;
use crate::state::State;
use crate::text::safe_json;

const STAGES: &str = ".stages";
const PARTIAL: &str = ".partial";
const FAILURE: &str = "failure.json";
/// Far longer than any write takes, and than the clocks of a cluster differ.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// A folder with one subfolder for each run, named by its id.
#[derive(Clone, Debug)]
pub struct Store {
    dir: PathBuf,
}

impl Store {
    /// A store to read. The folder need not exist.
    pub fn open(dir: impl AsRef<Path>) -> Self {
        Self { dir: dir.as_ref().to_owned() }
    }

    /// A store to write: makes the folder, and proves that a file can be written and renamed there.
    pub fn create(dir: impl AsRef<Path>) -> Result<Self, StoreError> {
        let store = Self::open(dir);
        store.remove_abandoned_files();
        let probe = || {
            for folder in [store.dir.clone(), store.dir.join(STAGES), store.dir.join(PARTIAL)] {
                fs::create_dir_all(&folder)?;
                let mut file = tempfile::Builder::new().prefix(".partial-").tempfile_in(folder)?;
                std::io::Write::write_all(file.as_file_mut(), b"probe")?;
                sync_if_supported(file.as_file())?;
            }
            Ok(())
        };
        probe().map_err(StoreError::io("write to the folder", &store.dir))?;
        Ok(store)
    }

    /// The folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The folder of one run.
    pub fn run_dir(&self, id: &str) -> PathBuf {
        self.dir.join(id)
    }

    /// What has become of a run. It is finished only if its bounds follow from their evidence, and its files are those
    /// that its record was written for.
    pub fn state(&self, id: &str) -> State {
        self.state_under(id, Scrutiny::Content)
    }

    pub(crate) fn state_under(&self, id: &str, scrutiny: Scrutiny) -> State {
        let folder = self.run_dir(id);
        let read = || RunFolder::read(&folder)?.into_checked(scrutiny);
        // Another process may have replaced the run between the reading of its record and of its files.
        let second_look = |error| if matches!(error, StoreError::Unusable { .. }) { read() } else { Err(error) };
        match read().or_else(second_look) {
            Ok(record) if record.id == id => State::Finished(Box::new(record)),
            Ok(record) => State::Damaged(format!(
                "{}: this is the record of run {}",
                folder.join(Record::FILE).display(),
                record.id
            )),
            Err(StoreError::Io { cause, .. })
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                let Ok(bytes) = fs::read(folder.join(FAILURE)) else { return State::ToDo };
                let failure: Value = serde_json::from_slice(&bytes).unwrap_or_default();
                State::Failed(failure["reason"].as_str().unwrap_or("the reason was not kept").to_owned())
            }
            Err(error) => State::Damaged(error.to_string()),
        }
    }

    /// A checkpoint or a finished stage, if one is stored under this key.
    pub fn read_stage(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        read_if_present(&self.stage_path(key))
    }

    /// Stores a checkpoint or a finished stage, in place of any earlier one. `key` is a plain file name.
    pub fn write_stage(&self, key: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.pending(self.stage_path(key), bytes)?.commit()
    }

    /// Removes a stage, if it is there.
    pub fn remove_stage(&self, key: &str) -> Result<(), StoreError> {
        remove_if_present(&self.stage_path(key))
    }

    /// Stores a finished run: its files, and then its record with their hashes, so that it never lacks them.
    pub fn finish(&self, record: &Record, files: &[(&str, Vec<u8>)]) -> Result<(), StoreError> {
        let folder = self.run_dir(&record.id);
        let record_path = folder.join(Record::FILE);
        let mut shareable = record.clone();
        let elsewhere = location::hide(&mut shareable.config.data, &folder);
        let json = sealed_text(&shareable, files).map_err(|problem| {
            let problem = format!("not written, since a result is not a finite number: {problem}");
            StoreError::Unusable { place: record_path.display().to_string(), problem }
        })?;

        // Everything is on the disk before anything is replaced, so a full disk cannot harm an earlier result.
        let mut pending = Vec::new();
        let mut replaces_other_weights = false;
        for (name, bytes) in files {
            let path = folder.join(name);
            replaces_other_weights |= read_if_present(&path)?.is_some_and(|earlier| earlier != *bytes);
            pending.push(self.pending(path, bytes)?);
        }
        if !elsewhere.is_empty() {
            pending.push(self.pending(Elsewhere::file(&folder, &record.id), json!(elsewhere).to_string().as_bytes())?);
        }
        pending.push(self.pending(record_path.clone(), json.as_bytes())?);
        if replaces_other_weights {
            // The earlier certificates must never stand beside weights that they are not about.
            remove_if_present(&record_path)?;
        }
        pending.into_iter().try_for_each(Pending::commit)?;
        remove_if_present(&folder.join(FAILURE))
    }

    /// Notes why a run failed. A record, earlier or later, outranks the note.
    pub fn fail(&self, run: &Run, reason: &str) -> Result<(), StoreError> {
        let (folder, mut config) = (self.run_dir(&run.id), run.config.clone());
        location::hide(&mut config.data, &folder);
        let failure = json!({ "format": Record::FORMAT, "id": run.id, "config": config, "reason": reason });
        self.pending(folder.join(FAILURE), safe_json(&format!("{failure:#}\n")).as_bytes())?.commit()
    }

    fn stage_path(&self, key: &str) -> PathBuf {
        self.dir.join(STAGES).join(key)
    }

    fn pending(&self, target: PathBuf, bytes: &[u8]) -> Result<Pending, StoreError> {
        Pending::write(&self.dir.join(PARTIAL), target, bytes)
    }

    /// Clears what killed processes left. It is only tidying, so errors do not matter.
    fn remove_abandoned_files(&self) {
        for entry in fs::read_dir(self.dir.join(PARTIAL)).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
