//! A loaded data set: raw values, class numbers, and what is needed to read later files alike.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::diagnose;
use crate::error::{DataError, Parsed, quote, quote_list};
use crate::labels::Labels;
use crate::matrix::Matrix;

/// A data set's size and identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    /// SHA-256 of the values and class numbers in row order. Format, path and names are no part of it.
    pub hash: String,
    pub rows: usize,
    /// Before preprocessing.
    pub features: usize,
    pub classes: usize,
    pub test_rows: usize,
    pub unlabelled_rows: usize,
    /// Whether categories or fill values are fitted on the prefix.
    pub encoded: bool,
}

/// How the training file was laid out, so that test files and later inputs are read alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub(crate) features: usize,
    /// The features' names, if the file had a header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) columns: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) label_name: Option<String>,
    /// How many features stood before the label column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) label_position: Option<usize>,
    /// The index of a LIBSVM file's first feature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) first_index: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Labelled {
    pub matrix: Arc<Matrix>,
    pub labels: Vec<u32>,
}

/// Training rows with their labels, and optional test and unlabelled rows, as they were read.
#[derive(Clone)]
pub struct Dataset {
    pub(crate) train: Labelled,
    pub(crate) test: Option<Labelled>,
    pub(crate) unlabelled: Option<Arc<Matrix>>,
    pub(crate) layout: Layout,
    /// What a reader skipped or inferred.
    pub(crate) notes: Vec<String>,
    /// A published set, whose rows need no checks.
    pub(crate) published: bool,
    pub(crate) hash: OnceLock<String>,
    classes: Vec<String>,
}

impl Dataset {
    /// Takes row-major `values` with `features` columns, and one label a row: numbers or names.
    pub fn from_arrays(values: Vec<f32>, features: usize, labels: &[impl fmt::Display]) -> Result<Self, DataError> {
        let build = || Self::new(matrix_of(values, features)?, &Labels::collect(labels)?, Layout::default());
        build().map_err(|cause| DataError::Unusable(format!("training arrays: {cause}")))
    }

    /// Adds test rows, in the form that [`Dataset::from_arrays`] takes.
    pub fn with_test(mut self, values: Vec<f32>, labels: &[impl fmt::Display]) -> Result<Self, DataError> {
        let add = || self.set_test(matrix_of(values, self.layout.features)?, &Labels::collect(labels)?);
        add().map_err(|cause| DataError::Unusable(format!("test arrays: {cause}")))?;
        Ok(self)
    }

    /// Adds row-major rows that have no labels.
    pub fn with_unlabelled(mut self, values: Vec<f32>) -> Result<Self, DataError> {
        let added = matrix_of(values, self.layout.features).and_then(|matrix| self.set_unlabelled(matrix));
        added.map_err(|cause| DataError::Unusable(format!("unlabelled array: {cause}")))?;
        Ok(self)
    }

    pub(crate) fn new(matrix: Matrix, labels: &Labels, layout: Layout) -> Parsed<Self> {
        let classes = labels.classes()?;
        Ok(Self {
            layout: Layout { features: matrix.columns(), ..layout },
            train: Labelled::new(matrix, labels, &classes)?,
            test: None,
            unlabelled: None,
            notes: Vec::new(),
            published: false,
            hash: OnceLock::new(),
            classes,
        })
    }

    /// Some of the training rows, with other labels, as a data set of their own.
    pub(crate) fn part(&self, rows: &[usize], labels: Vec<u32>, classes: Vec<String>) -> Parsed<Self> {
        Ok(Self {
            train: Labelled { matrix: Arc::new(self.train.matrix.select(rows)?), labels },
            test: None,
            unlabelled: None,
            layout: self.layout.clone(),
            notes: Vec::new(),
            published: self.published,
            hash: OnceLock::new(),
            classes,
        })
    }

    /// The number of training values that are not zero, if only those are stored.
    pub fn stored_values(&self) -> Option<usize> {
        None
    }

    pub(crate) fn set_test(&mut self, matrix: Matrix, labels: &Labels) -> Parsed<()> {
        self.layout.check_width(&matrix)?;
        self.test = Some(Labelled::new(matrix, labels, &self.classes)?);
        self.hash.take();
        Ok(())
    }

    pub(crate) fn set_unlabelled(&mut self, matrix: Matrix) -> Parsed<()> {
        self.layout.check_width(&matrix)?;
        self.unlabelled = Some(Arc::new(matrix));
        self.hash.take();
        Ok(())
    }

    pub fn facts(&self) -> Facts {
        Facts {
            hash: self.hash.get_or_init(|| self.content_hash()).clone(),
            rows: self.train.labels.len(),
            features: self.layout.features,
            classes: self.classes.len(),
            test_rows: self.test.as_ref().map_or(0, |test| test.labels.len()),
            unlabelled_rows: self.unlabelled.as_ref().map_or(0, |matrix| matrix.rows()),
            encoded: false,
        }
    }

    /// Sorted as numbers if all are numbers, else as text. A label is a position in this list.
    pub fn class_names(&self) -> &[String] {
        &self.classes
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// One line that says what was read: rows, features, classes, the label column, and anything skipped.
    pub fn summary(&self) -> String {
        let Facts { rows, features, classes, test_rows, unlabelled_rows, .. } = self.facts();
        let mut parts =
            vec![format!("{rows} rows, {features} features, {classes} classes ({})", quote_list(&self.classes))];
        match (&self.layout.label_name, self.layout.label_position) {
            (Some(name), _) => parts.push(format!("label column {}", quote(name))),
            (None, Some(position)) => parts.push(format!("label in column {}", position + 1)),
            (None, None) => {}
        }
        parts.push(if test_rows > 0 { format!("{test_rows} test rows") } else { "no test set".into() });
        parts.extend((unlabelled_rows > 0).then(|| format!("{unlabelled_rows} unlabelled rows")));
        parts.extend(self.notes.iter().cloned());
        parts.join(", ")
    }

    /// What looks wrong whatever the split. [`Task::warnings`](crate::Task::warnings) includes these.
    pub fn warnings(&self) -> Vec<String> {
        if self.published {
            return Vec::new();
        }
        let mut warnings = diagnose::id_columns(&self.train.matrix, &self.layout);
        warnings.extend(diagnose::similar_classes(&self.classes));
        warnings.extend(diagnose::lone_class(&self.train.labels, &self.classes));
        warnings
    }

    pub(crate) fn content_hash(&self) -> String {
        let mut hasher = Sha256::new_with_prefix("nonvac data 1");
        let labelled = [Some(&self.train), self.test.as_ref()].map(|part| part.map(|p| (&p.matrix, &p.labels[..])));
        for part in labelled.into_iter().chain([self.unlabelled.as_ref().map(|matrix| (matrix, &[][..]))]) {
            let (rows, values, labels) = part.map_or((0, &[][..], &[][..]), |(m, l)| (m.rows(), m.as_bytes(), l));
            for size in [rows, self.layout.features, values.len()] {
                hasher.update((size as u64).to_le_bytes());
            }
            hasher.update(values);
            hasher.update(bytemuck::cast_slice::<u32, u8>(labels));
        }
        format!("{:x}", hasher.finalize())
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Dataset({})", self.summary())
    }
}

impl Labelled {
    fn new(matrix: Matrix, labels: &Labels, classes: &[String]) -> Parsed<Self> {
        if matrix.rows() != labels.len() {
            return Err(format!("there are {} rows but {} labels", matrix.rows(), labels.len()));
        }
        Ok(Self { matrix: Arc::new(matrix), labels: labels.numbered(classes)? })
    }
}

impl Layout {
    pub(crate) fn check_width(&self, matrix: &Matrix) -> Parsed<()> {
        if matrix.columns() == self.features {
            return Ok(());
        }
        Err(format!("rows have {} features, but the training rows have {}", matrix.columns(), self.features))
    }
}

fn matrix_of(values: Vec<f32>, features: usize) -> Parsed<Matrix> {
    Matrix::collect(values.into_iter().map(f64::from), features)
}
