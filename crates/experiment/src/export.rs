//! The compact results file: one record a line, small enough to commit, and enough to draw every figure.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::atomic::{read_if_present, write_atomically};
use crate::error::StoreError;
use crate::record::Record;
use crate::results::Results;

const CURVE_POINTS: usize = 12;

/// What an export did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exported {
    /// Records that were new to the file.
    pub added: usize,
    /// Records that it holds now, those of other experiments included.
    pub total: usize,
}

pub(crate) struct Line {
    text: Vec<u8>,
    pub record: Result<Box<Record>, String>,
}

pub(crate) fn read_lines(path: &Path) -> Result<Vec<Line>, StoreError> {
    let bytes = read_if_present(path)?.unwrap_or_default();
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let lines: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).collect();
    let parse = |(index, text): (usize, &[u8])| {
        let locate = |problem| format!("{}, line {}: {problem}", path.display(), index + 1);
        Line { text: text.to_vec(), record: Record::parse(text).map(Box::new).map_err(locate) }
    };
    Ok(lines.into_par_iter().enumerate().filter(|(_, text)| !text.is_empty()).map(parse).collect())
}

/// Merges the finished runs into the file at `path`, sorted by id. Lines of other experiments stay as they are, and so
/// do lines that cannot be read, at the end.
pub fn export(results: &Results, path: &Path) -> Result<Exported, StoreError> {
    let mut by_id = BTreeMap::new();
    let mut unusable = Vec::new();
    for Line { text, record } in read_lines(path)? {
        match record {
            Ok(record) => drop(by_id.insert(record.id, text)),
            Err(_) => unusable.push(text),
        }
    }
    let before = by_id.len();
    for record in results.entries().iter().filter(|entry| !entry.exported_only).filter_map(|entry| entry.record()) {
        let line = serde_json::to_vec(&compact(record))
            .map_err(|error| StoreError::Unusable { place: record.id.clone(), problem: error.to_string() })?;
        by_id.insert(record.id.clone(), line);
    }
    let total = by_id.len();
    let bytes: Vec<u8> = by_id.into_values().chain(unusable).flat_map(|line| line.into_iter().chain(*b"\n")).collect();
    write_atomically(path, &bytes)?;
    Ok(Exported { added: total - before, total })
}

/// The file is made to be shared, so it keeps the names of data files but not their folders.
fn compact(record: &Record) -> Record {
    let name = |path: &Path| PathBuf::from(path.file_name().unwrap_or(path.as_os_str()));
    let mut record = Record { curves: record.curves.thinned(CURVE_POINTS), ..record.clone() };
    let data = &mut record.config.data;
    data.source = name(Path::new(&data.source)).display().to_string();
    data.test = data.test.as_deref().map(name);
    data.unlabelled = data.unlabelled.as_deref().map(name);
    record
}
