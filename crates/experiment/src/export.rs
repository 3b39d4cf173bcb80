//! Merging finished runs into the results file.

use std::collections::BTreeMap;
use std::path::Path;

use crate::atomic::write_atomically;
use crate::error::StoreError;
use crate::location;
use crate::record::Record;
use crate::results::Results;
use crate::results_file::{Line, ResultsFile, agreed};
use crate::text::safe_json;

const CURVE_POINTS: usize = 12;

/// What an export did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// Runs that were new to the file.
    pub added: usize,
    /// Runs whose line differed from their record, and gave way to it.
    pub replaced: usize,
    /// Runs that it holds now, those of other experiments included.
    pub total: usize,
}

/// Merges the finished runs into the file at `path`, sorted by id. Lines of other experiments stay as they are, and so
/// do lines that cannot be read, at the end. A file of another kind is refused.
pub fn export(results: &Results, path: &Path) -> Result<Exported, StoreError> {
    let file = ResultsFile::read(path)?;
    // Lines that conflict are all kept, for their owner to choose from.
    let kept = |lines: &[Line]| if agreed(lines, path).is_ok() { 1 } else { lines.len() };
    let texts = |lines: &[Line]| lines[..kept(lines)].iter().map(|line| line.text.clone()).collect();
    let mut by_id: BTreeMap<&str, Vec<Vec<u8>>> =
        file.by_id.iter().map(|(id, lines)| (id.as_str(), texts(lines))).collect();

    let (mut added, mut replaced) = (0, 0);
    for record in results.entries().iter().filter(|entry| !entry.exported_only).filter_map(|entry| entry.record()) {
        let compact = compact(record);
        match file.by_id.get(&record.id) {
            Some(lines) if lines.iter().all(|line| *line.record == compact) => continue,
            Some(_) => replaced += 1,
            None => added += 1,
        }
        let line = serde_json::to_string(&compact)
            .map_err(|error| StoreError::Unusable { place: record.id.clone(), problem: error.to_string() })?;
        by_id.insert(&record.id, vec![safe_json(&line).into_bytes()]);
    }
    let lines = by_id.values().flatten().chain(file.unusable.iter().map(|(text, _)| text));
    write_atomically(path, &lines.flat_map(|line| line.iter().copied().chain(*b"\n")).collect::<Vec<u8>>())?;
    Ok(Exported { added, replaced, total: by_id.len() })
}

/// The file is made to be shared, so it keeps the names of data files but not their folders.
fn compact(record: &Record) -> Record {
    let mut record = Record { curves: record.curves.thinned(CURVE_POINTS), ..record.clone() };
    location::forget_folders(&mut record.config.data);
    record
}
