//! One run's folder: its record, and the checks that the files beside it belong to it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nonvac_core::Parameters;
use serde::Deserialize;
use serde_json::Value;

use crate::error::StoreError;
use crate::location;
use crate::record::Record;
use crate::seal::{FileHash, Files, Intact, Seal};
use crate::text::safe_json;

/// How closely the files beside a record are looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scrutiny {
    Sizes,
    Content,
}

/// A run's folder, whose record has been read and not yet checked.
#[derive(Debug)]
pub struct RunFolder {
    dir: PathBuf,
    record: Record,
    /// A record of format 1 may have none.
    seal: Option<(Seal, Intact)>,
}

impl Record {
    /// Reads the record of a run's folder, and checks it. The weights are not looked at.
    pub fn read(run_dir: &Path) -> Result<Self, StoreError> {
        let folder = RunFolder::read(run_dir)?;
        folder.check_record()?;
        Ok(folder.record)
    }
}

impl RunFolder {
    /// Reads the record. The paths in its settings become absolute.
    pub fn read(run_dir: &Path) -> Result<Self, StoreError> {
        let path = run_dir.join(Record::FILE);
        let bytes = fs::read(&path).map_err(StoreError::io("read", &path))?;
        let parse = || {
            let mut record = Record::parse(&bytes)?;
            location::restore(&mut record.config.data, run_dir, &record.id);
            let damaged = |error: serde_json::Error| format!("the record is damaged ({error})");
            let json: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
            let seal = json.get(Seal::FIELD).map(Seal::deserialize).transpose().map_err(damaged)?;
            if seal.iter().flat_map(|seal| seal.files.keys()).any(|name| !is_plain_name(name)) {
                return Err("the record is damaged (it lists a file outside its folder)".to_owned());
            }
            let seal = seal.map(|seal| (seal.matches(&json), seal)).map(|(intact, seal)| (seal, intact));
            Ok(Self { dir: run_dir.to_owned(), record, seal })
        };
        parse().map_err(|problem| StoreError::Unusable { place: path.display().to_string(), problem })
    }

    /// The record as it stands, which only a verifier should use.
    pub fn unchecked(&self) -> &Record {
        &self.record
    }

    /// The record and its files, once every check has passed.
    pub fn open(self) -> Result<(Record, Files), StoreError> {
        self.check_record()?;
        let files = self.file_names().into_iter().map(|name| Ok((name.clone(), self.checked_file(&name)?)));
        let files = files.collect::<Result<_, StoreError>>()?;
        Ok((self.record, files))
    }

    /// For a verifier, which recomputes the results itself: whether all that a prediction relies on, and then each
    /// file, is as it was written. Empty for a record without hashes.
    pub fn hashes(&self) -> Vec<(String, Result<(), StoreError>)> {
        let Some((seal, intact)) = &self.seal else { return Vec::new() };
        let files = seal.files.keys().map(|name| (name.clone(), self.checked_file(name).map(drop)));
        [(Record::FILE.to_owned(), self.check_predictor(*intact))].into_iter().chain(files).collect()
    }

    pub(crate) fn into_checked(self, scrutiny: Scrutiny) -> Result<Record, StoreError> {
        self.check_record()?;
        for name in self.file_names() {
            let size = fs::metadata(self.dir.join(&name)).map(|file| file.len());
            let looks_right = size.is_ok_and(|size| self.hash_of(&name).is_none_or(|hash| hash.bytes == size));
            if scrutiny == Scrutiny::Content || !looks_right {
                self.checked_file(&name)?;
            }
        }
        Ok(self.record)
    }

    fn check_record(&self) -> Result<(), StoreError> {
        let damaged = |cause: &str| self.damaged(Record::FILE, format!("the record is damaged ({cause})"));
        self.record.check().map_err(|cause| damaged(&cause))?;
        match &self.seal {
            Some((_, intact)) if !intact.results => Err(damaged("its results have changed since it was written")),
            Some((_, intact)) => self.check_predictor(*intact),
            // Only the records of format 1 that lack this error were written without hashes.
            None if self.record.format > 1 || self.record.commonest_class_error.is_some() => {
                Err(damaged("its hashes are missing"))
            }
            None => Ok(()),
        }
    }

    fn check_predictor(&self, intact: Intact) -> Result<(), StoreError> {
        let problem = "the record is damaged (its settings, classes, preprocessing or layout have changed since it \
                       was written)";
        if intact.predictor { Ok(()) } else { Err(self.damaged(Record::FILE, problem.to_owned())) }
    }

    fn file_names(&self) -> Vec<String> {
        if let Some((seal, _)) = &self.seal {
            return seal.files.keys().cloned().collect();
        }
        let nets = ["net", "init"].into_iter().chain(self.record.prior_epoch.map(|_| "prior"));
        nets.map(|net| format!("{net}.safetensors")).collect()
    }

    fn hash_of(&self, name: &str) -> Option<&FileHash> {
        self.seal.as_ref()?.0.files.get(name)
    }

    fn checked_file(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        let damaged = |cause: String| self.damaged(name, format!("the run is damaged ({cause})"));
        let content = fs::read(self.dir.join(name));
        let content = content.map_err(|error| damaged(format!("this file cannot be read: {error}")))?;
        match self.hash_of(name) {
            Some(hash) if *hash == FileHash::of(&content) => Ok(content),
            Some(_) => Err(damaged("this is not the file whose hash is in its record".to_owned())),
            None => self.check_shape(&content).map(|()| content).map_err(damaged),
        }
    }

    /// All that can be asked of weights that have no hash.
    fn check_shape(&self, content: &[u8]) -> Result<(), String> {
        let net = Parameters::from_bytes(content).map_err(|error| error.to_string())?;
        let found = (net.layers.first().map_or(0, |layer| layer.outputs), net.outputs().max(2));
        let (width, classes) = (self.record.config.model.width, self.record.classes.len());
        (found == (width, classes)).then_some(()).ok_or_else(|| {
            format!("the net has width {} and {} classes, but its record has {width} and {classes}", found.0, found.1)
        })
    }

    fn damaged(&self, name: &str, problem: String) -> StoreError {
        StoreError::Unusable { place: self.dir.join(name).display().to_string(), problem }
    }
}

/// Whether each file of a run has the hash that its record gives. The record itself is not checked, which would take
/// much longer, so the caller must have done that.
pub(crate) fn files_match_their_hashes(run_dir: &Path) -> bool {
    #[derive(Deserialize)]
    struct Sealed {
        hashes: Seal,
    }
    let Ok(record) = fs::read(run_dir.join(Record::FILE)) else { return false };
    let Ok(Sealed { hashes }) = serde_json::from_slice(&record) else { return false };
    hashes.files.iter().all(|(name, hash)| {
        is_plain_name(name) && fs::read(run_dir.join(name)).is_ok_and(|content| FileHash::of(&content) == *hash)
    })
}

fn is_plain_name(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|own| own == name)
}

/// The content of `record.json`: the record, and then its hashes.
pub(crate) fn sealed_text(record: &Record, files: &[(&str, Vec<u8>)]) -> Result<String, String> {
    #[derive(serde::Serialize)]
    struct Sealed<'a> {
        #[serde(flatten)]
        record: &'a Record,
        hashes: Seal,
    }
    let text = serde_json::to_vec(record).map_err(|error| error.to_string())?;
    // JSON has no NaN or infinity, and a record that cannot be read back must not pass for a finished run.
    Record::parse(&text)?;
    let json: Value = serde_json::from_slice(&text).map_err(|error| error.to_string())?;
    let files: BTreeMap<_, _> = files.iter().map(|(name, bytes)| ((*name).to_owned(), FileHash::of(bytes))).collect();
    let sealed = serde_json::to_string_pretty(&Sealed { record, hashes: Seal::new(&json, files) });
    Ok(safe_json(&sealed.map_err(|error| error.to_string())?) + "\n")
}
