//! Merging finished runs into the results file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use crate::atomic::write_atomically;
use crate::data_note::{DataNote, Place, known_facts};
use crate::error::StoreError;
use crate::location;
use crate::record::Record;
use crate::results::Results;
use crate::results_file::{Line, ResultsFile, agreed};
use crate::run::Run;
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
    for entry in results.entries().iter().filter(|entry| !entry.exported_only) {
        let Some(record) = entry.record() else { continue };
        let earlier = file.by_id.get(&record.id).map_or(&[][..], Vec::as_slice);
        let earlier_notes: Vec<DataNote> = earlier.iter().filter_map(Line::data).collect();
        let new = NewLine { record: compact(record), data: data_note(&entry.run, &earlier_notes, path) };
        if earlier.is_empty() {
            added += 1;
        } else if earlier.iter().any(|line| *line.record != new.record) {
            replaced += 1;
        } else if earlier_notes.iter().all(|note| Some(note) == new.data.as_ref()) {
            continue;
        }
        let line = serde_json::to_string(&new)
            .map_err(|error| StoreError::Unusable { place: record.id.clone(), problem: error.to_string() })?;
        by_id.insert(&record.id, vec![safe_json(&line).into_bytes()]);
    }
    let lines = by_id.values().flatten().chain(file.unusable.iter().map(|(text, _)| text));
    write_atomically(path, &lines.flat_map(|line| line.iter().copied().chain(*b"\n")).collect::<Vec<u8>>())?;
    Ok(Exported { added, replaced, total: by_id.len() })
}

#[derive(Serialize)]
struct NewLine {
    #[serde(flatten)]
    record: Record,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<DataNote>,
}

/// Experiments that share a run may each have a copy of its data, so the places of its `earlier` notes stay.
fn data_note(run: &Run, earlier: &[DataNote], results_file: &Path) -> Option<DataNote> {
    let source = run.config.source();
    if known_facts(&source).is_some() {
        return None;
    }
    let mut places: BTreeSet<String> = earlier.iter().flat_map(|note| note.places.clone()).collect();
    let Place { relative, absolute } = Place::of(&source, results_file);
    // An export from another clone of the project leaves the line as it is.
    if places.insert(relative) {
        places.insert(absolute);
    }
    Some(DataNote { facts: run.facts.clone(), places })
}

/// The file is made to be shared, so it keeps the names of data files but not their folders.
fn compact(record: &Record) -> Record {
    let mut record = Record { curves: record.curves.thinned(CURVE_POINTS), ..record.clone() };
    location::forget_folders(&mut record.config.data);
    record
}
