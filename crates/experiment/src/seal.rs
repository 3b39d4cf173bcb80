//! The hashes in `record.json` that tie it to its files, and show that it is as it was written.
//!
//! They catch accidents, such as a file copied from another run. A forger can compute them too, so only `verify`
//! shows that a certificate is true.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// The files beside a record, by name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// What decides a prediction, given the weights.
const PREDICTOR: [&str; 5] = ["id", "config", "classes", "preprocessing", "layout"];
/// What may differ between two honest copies of one run.
const INCIDENTAL: [&str; 4] = [Seal::FIELD, "seconds", "curves", "provenance"];
/// The keys of `[data]` that only say where the rows are.
const PATHS: [&str; 3] = ["source", "test", "unlabelled"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seal {
    pub files: BTreeMap<String, FileHash>,
    /// Of the fields in [`PREDICTOR`].
    predictor: String,
    /// Of the other fields, and of the list of files.
    results: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileHash {
    pub bytes: u64,
    pub sha256: String,
}

impl FileHash {
    pub fn of(content: &[u8]) -> Self {
        Self { bytes: content.len() as u64, sha256: format!("{:x}", Sha256::digest(content)) }
    }
}

impl Seal {
    pub const FIELD: &str = "hashes";

    /// `record` is JSON as it is read from the file, so that the hashes outlive changes to the structs.
    pub fn new(record: &Value, files: BTreeMap<String, FileHash>) -> Self {
        let (mut predictor, mut results) = (Sha256::new(), Sha256::new());
        for (name, value) in sorted(record).filter(|(name, _)| !INCIDENTAL.contains(name)) {
            let hasher = if PREDICTOR.contains(&name) { &mut predictor } else { &mut results };
            add_text(hasher, name);
            add(hasher, value, if name == "config" { &PATHS } else { &[] });
        }
        files.iter().flat_map(|(name, file)| [name, &file.sha256]).for_each(|text| add_text(&mut results, text));
        Self { files, predictor: format!("{:x}", predictor.finalize()), results: format!("{:x}", results.finalize()) }
    }

    /// Whether the predictor and the results in `record` are those that were sealed.
    pub fn matches(&self, record: &Value) -> Intact {
        let found = Self::new(record, self.files.clone());
        Intact { predictor: found.predictor == self.predictor, results: found.results == self.results }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Intact {
    pub predictor: bool,
    pub results: bool,
}

fn sorted(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let fields = object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    let mut fields: Vec<_> = fields.collect();
    fields.sort_by_key(|&(name, _)| name);
    fields.into_iter()
}

fn add_text(hasher: &mut Sha256, text: &str) {
    hasher.update((text.len() as u64).to_le_bytes());
    hasher.update(text);
}

/// Hashes the meaning of `value`, so that another program may indent it, reorder its keys or write 1.0 as 1.
fn add(hasher: &mut Sha256, value: &Value, skipped: &[&str]) {
    match value {
        Value::Null => hasher.update("n"),
        Value::Bool(flag) => hasher.update(if *flag { "t" } else { "f" }),
        Value::Number(number) => {
            hasher.update("#");
            hasher.update((number.as_f64().unwrap_or_default() + 0.0).to_le_bytes());
        }
        Value::String(text) => {
            hasher.update("\"");
            add_text(hasher, text);
        }
        Value::Array(items) => {
            hasher.update("[");
            items.iter().for_each(|item| add(hasher, item, skipped));
            hasher.update("]");
        }
        Value::Object(_) => {
            hasher.update("{");
            for (name, field) in sorted(value).filter(|(name, _)| !skipped.contains(name)) {
                add_text(hasher, name);
                add(hasher, field, skipped);
            }
            hasher.update("}");
        }
    }
}
