//! The facts of an experiment's data as its results file has them, for a reader who lacks that data.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nonvac_core::{Facts, Origin, Source};

use crate::data_note::Place;
use crate::experiment::Experiment;
use crate::record::Record;
use crate::results_file::{Line, ResultsFile};
use crate::run::Run;

/// Finds the data that an experiment's exported runs were made on.
///
/// A plan from these facts is only for showing those runs. A file that lies at the same path may hold other rows.
pub struct ExportedData<'a> {
    experiment: &'a Experiment,
    /// Read at the first question.
    file: OnceCell<ResultsFile>,
}

impl<'a> ExportedData<'a> {
    /// For the results file that `experiment` names.
    pub fn of(experiment: &'a Experiment) -> Self {
        Self { experiment, file: OnceCell::new() }
    }

    /// The facts of what `source` held when its runs were exported, if any were. If it has held several things, they
    /// are those of the content with the most runs. No bound plays a part in that choice.
    pub fn facts_of(&self, source: &Source) -> Option<Facts> {
        let path = self.experiment.results()?;
        // `Results::gather` reports a file that cannot be read.
        let file = self.file.get_or_init(|| ResultsFile::read(path).unwrap_or_default());
        let lines: Vec<&Line> = file.by_id.values().flatten().collect();

        let Place { relative, absolute } = Place::of(source, path);
        let mut by_hash: BTreeMap<String, Vec<Facts>> = BTreeMap::new();
        for note in lines.iter().filter_map(|line| line.data()) {
            if note.places.contains(&relative) || note.places.contains(&absolute) {
                by_hash.entry(note.facts.hash.clone()).or_default().push(note.facts);
            }
        }
        match by_hash.into_values().max_by_key(Vec::len) {
            Some(commonest) => Some(commonest[0].clone()),
            None => self.inferred_facts(source, &lines),
        }
    }

    /// Up to format 4 a line has no note on its data, but its record names the files and implies enough of the facts.
    fn inferred_facts(&self, source: &Source, lines: &[&Line]) -> Option<Facts> {
        if !self.can_be_planned_from_one_record() {
            return None;
        }
        let name_of = |path: &Path| PathBuf::from(path.file_name().unwrap_or_default());
        let mut by_name = source.clone();
        if let Origin::Path(path) = &mut by_name.origin {
            *path = name_of(path);
        }
        by_name.test = source.test.as_deref().map(name_of);
        by_name.unlabelled = source.unlabelled.as_deref().map(name_of);

        let names_source = |record: &&Record| record.config.source() == by_name;
        let records = lines.iter().filter(|line| line.data().is_none()).map(|line| &*line.record);
        let mut inferred = records.filter(names_source).map(implied_facts);
        let facts = inferred.next()??;
        inferred.all(|other| other.as_ref() == Some(&facts)).then_some(facts)
    }

    /// A record shows its data only after `data.train_rows` and `data.binary`, and its files without their folders. If
    /// the runs differ in those, some would be taken for others, and a choice of the best would pay for too few.
    fn can_be_planned_from_one_record(&self) -> bool {
        let has_one_value = |key| self.experiment.values_of(key).len() == 1;
        let has_distinct_names = |key| {
            let values = self.experiment.values_of(key);
            let paths = values.iter().flatten().filter_map(|value| value.as_str());
            let mut names: Vec<_> = paths.map(|path| Path::new(path).file_name()).collect();
            names.sort();
            names.windows(2).all(|pair| pair[0] != pair[1])
        };
        ["data.train_rows", "data.binary"].into_iter().all(has_one_value)
            && ["data.source", "data.test", "data.unlabelled"].into_iter().all(has_distinct_names)
    }
}

/// Facts that give the record's own id. Of the test and unlabelled rows, a plan asks only whether there are any.
fn implied_facts(record: &Record) -> Option<Facts> {
    let data = &record.config.data;
    let facts = Facts {
        hash: record.provenance.data_hash.clone(),
        rows: data.train_rows,
        features: serde_json::json!(record.layout)["features"].as_u64()? as usize,
        classes: record.classes.len(),
        test_rows: record.test_error.is_some().into(),
        unlabelled_rows: data.unlabelled.is_some().into(),
        encoded: record.preprocessing.encoding.is_some(),
        axes: record.config.image_axes().unwrap_or_else(|| record.axes.clone()),
        groups: None,
    };
    // No record has the number of groups.
    (data.group.is_none() && Run::new(record.config.clone(), facts.clone()).id == record.id).then_some(facts)
}
