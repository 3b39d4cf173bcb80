//! Reading the compact results file: one record a line, small enough to commit, and enough to draw every figure.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;

use crate::atomic::read_if_present;
use crate::data_note::{DataNote, known_facts};
use crate::error::StoreError;
use crate::record::Record;

pub(crate) struct Line {
    /// Counted from 1.
    pub number: usize,
    pub text: Vec<u8>,
    pub record: Box<Record>,
}

impl Line {
    /// The note on its run's data, which few callers need. A named set has none.
    pub fn data(&self) -> Option<DataNote> {
        #[derive(Deserialize)]
        struct Noted {
            data: DataNote,
        }
        if known_facts(&self.record.config.source()).is_some() {
            return None;
        }
        serde_json::from_slice::<Noted>(&self.text).ok().map(|line| line.data)
    }
}

#[derive(Default)]
pub(crate) struct ResultsFile {
    /// A merge by Git, for one, can leave a run with several lines.
    pub by_id: BTreeMap<String, Vec<Line>>,
    /// Lines that hold no record, each with a message that names it.
    pub unusable: Vec<(Vec<u8>, String)>,
}

impl ResultsFile {
    /// A missing file is an empty one.
    pub fn read(path: &Path) -> Result<Self, StoreError> {
        let refusal = || StoreError::NotResults { path: path.to_owned() };
        if path.exists() && !path.is_file() {
            return Err(refusal());
        }
        let bytes = read_if_present(path)?.unwrap_or_default();
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let lines = (1..).zip(bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end));
        let lines: Vec<(usize, &[u8])> = lines.filter(|(_, text)| !text.is_empty()).collect();
        let records: Vec<_> = lines.par_iter().map(|(_, text)| Record::parse(text).map(Box::new)).collect();
        let holds_records = records.iter().any(Result::is_ok) || lines.iter().all(|(_, text)| starts_a_record(text));
        if !holds_records {
            return Err(refusal());
        }

        let mut file = Self::default();
        for ((number, text), record) in lines.into_iter().zip(records) {
            let text = text.to_vec();
            match record {
                Ok(record) => file.by_id.entry(record.id.clone()).or_default().push(Line { number, text, record }),
                Err(problem) => file.unusable.push((text, format!("{}, line {number}: {problem}", path.display()))),
            }
        }
        Ok(file)
    }
}

/// True also for a record that is cut short, or of a newer format.
fn starts_a_record(text: &[u8]) -> bool {
    let format = text.strip_prefix(b"{\"format\":").map(<[u8]>::trim_ascii_start);
    format.is_some_and(|format| format.first().is_some_and(u8::is_ascii_digit))
}

/// The record that one run's lines agree on, or why they give none.
pub(crate) fn agreed<'a>(lines: &'a [Line], path: &Path) -> Result<&'a Record, String> {
    let (first, path) = (&lines[0], path.display());
    for Line { number, record, .. } in lines {
        record.check().map_err(|cause| format!("{path}, line {number}: the record is damaged ({cause})"))?;
        if !record.has_the_results_of(&first.record) {
            return Err(format!(
                "{path}, lines {} and {number}: these conflict, since both are run {} and their results differ; \
                 delete one",
                first.number, record.id
            ));
        }
    }
    Ok(&first.record)
}
