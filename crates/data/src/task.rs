//! Orders, relabels and splits a data set. Nothing in the prefix may depend on the bound set.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::dataset::Dataset;
use crate::diagnose;
use crate::error::{DataError, Parsed};
use crate::limits::check_shape;
use crate::preprocessing::{Preprocessing, Standardisation};
use crate::random::{Stream, permutation, relabel};
use crate::rows::{Inputs, Rows};

/// The PAC-Bayes-kl inequality is proved for this many rows or more.
const MIN_BOUND_ROWS: usize = 8;

/// How a [`Dataset`] becomes a [`Task`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    /// The lower half of the classes against the rest.
    pub binary: bool,
    /// Keeps only the first rows, after any shuffle.
    pub train_rows: Option<usize>,
    /// The probability with which each training and test label is redrawn.
    pub relabel: f64,
    pub shuffle: bool,
    pub standardise: bool,
    pub constant_feature: bool,
    /// Whether each row is finally scaled to length 1.
    pub unit_length: bool,
    /// Multiplies every value.
    pub scale: f64,
    /// The share of the training rows that a prior may see.
    pub prefix: f64,
    pub seed: u64,
}

impl Default for Preparation {
    fn default() -> Self {
        Self {
            binary: false,
            train_rows: None,
            relabel: 0.0,
            shuffle: true,
            standardise: false,
            constant_feature: false,
            unit_length: true,
            scale: 1.0,
            prefix: 0.6,
            seed: 0,
        }
    }
}

impl Preparation {
    /// The numbers of training rows and of prefix rows.
    fn split(&self, available: usize) -> Parsed<(usize, usize)> {
        let Self { relabel, prefix, .. } = *self;
        for (key, share) in [("data.relabel", relabel), ("coupling.prefix", prefix)] {
            if !(0.0..=1.0).contains(&share) {
                return Err(format!("{key} is {share}, but must be from 0 to 1"));
            }
        }
        let rows = self.train_rows.unwrap_or(available);
        let seen = prefix_rows(rows, prefix);
        if rows > available {
            Err(format!("data.train_rows is {rows}, but there are only {available} rows"))
        } else if rows - seen < MIN_BOUND_ROWS {
            Err(format!(
                "a prefix of {prefix} leaves {} of {rows} rows for the bound set, which needs at least \
                 {MIN_BOUND_ROWS}. Use more rows or a smaller coupling.prefix",
                rows - seen
            ))
        } else if seen == 0 {
            Err(format!("a prefix of {prefix} of {rows} rows is empty. Use more rows or a larger coupling.prefix"))
        } else {
            Ok((rows, seen))
        }
    }
}

/// `rows` × `prefix`, rounded down. A share such as 0.29, which no float holds exactly, counts as it was written.
pub fn prefix_rows(rows: usize, prefix: f64) -> usize {
    ((rows as f64 * prefix * (1.0 + 2.0 * f64::EPSILON)) as usize).min(rows)
}

/// The first training rows: all that a prior may see.
#[derive(Clone, Debug)]
pub struct Prefix(Rows);

impl Prefix {
    pub fn rows(&self) -> &Rows {
        &self.0
    }
}

/// The training rows after the prefix, which no prior has seen.
#[derive(Clone, Debug)]
pub struct BoundSet {
    rows: Rows,
    start: usize,
}

impl BoundSet {
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// The index of its first row among the training rows.
    pub fn start(&self) -> usize {
        self.start
    }
}

/// A data set as one run sees it. It copies no features.
#[derive(Clone, Debug)]
pub struct Task {
    data: Arc<Dataset>,
    preparation: Preparation,
    train: Rows,
    test: Option<Rows>,
    prefix_rows: usize,
    classes: Vec<String>,
    preprocessing: Arc<Preprocessing>,
    warnings: OnceLock<Vec<String>>,
}

impl Task {
    pub fn new(data: Arc<Dataset>, preparation: &Preparation) -> Result<Self, DataError> {
        let Preparation { binary, shuffle, standardise, constant_feature, seed, .. } = *preparation;
        let matrix = &data.train.matrix;
        let (rows, prefix_rows) = preparation.split(matrix.rows()).map_err(DataError::Unusable)?;
        check_shape(1, matrix.columns() + usize::from(constant_feature)).map_err(DataError::Unusable)?;

        let order: Option<Arc<[u32]>> = shuffle.then(|| permutation(matrix.rows(), seed).into());
        let raw = Inputs::new(matrix.clone(), order.clone(), Arc::default());
        let fit = || Standardisation::fit((0..prefix_rows).map(|row| raw.raw_row(row)), matrix.columns());
        let preprocessing = Arc::new(Preprocessing { standardisation: standardise.then(fit), constant_feature });

        let names = data.class_names();
        let half = names.len() / 2;
        let classes = if binary { vec![names[..half].join("/"), names[half..].join("/")] } else { names.to_vec() };
        let finish = |mut labels: Vec<u32>, purpose| {
            if binary {
                labels.iter_mut().for_each(|label| *label = u32::from(*label as usize >= half));
            }
            relabel(&mut labels, preparation.relabel, classes.len(), Stream::new(purpose, seed));
            labels
        };
        let labels = finish((0..rows).map(|row| data.train.labels[raw.file_row(row)]).collect(), "relabel train");
        let train = Rows::new(Inputs::new(matrix.clone(), order, preprocessing.clone()).slice(0..rows), labels);
        let test = data.test.as_ref().map(|test| {
            let inputs = Inputs::new(test.matrix.clone(), None, preprocessing.clone());
            Rows::new(inputs, finish(test.labels.clone(), "relabel test"))
        });
        let preparation = preparation.clone();
        Ok(Self { data, preparation, train, test, prefix_rows, classes, preprocessing, warnings: OnceLock::new() })
    }

    /// The prefix, then the bound set.
    pub fn train(&self) -> Rows {
        self.train.clone()
    }

    pub fn prefix(&self) -> Prefix {
        Prefix(self.train.slice(0..self.prefix_rows))
    }

    pub fn bound_set(&self) -> BoundSet {
        BoundSet { rows: self.train.slice(self.prefix_rows..self.train.len()), start: self.prefix_rows }
    }

    pub fn test(&self) -> Option<Rows> {
        self.test.clone()
    }

    pub fn unlabelled(&self) -> Option<Inputs> {
        self.data.unlabelled.clone().map(|matrix| Inputs::new(matrix, None, self.preprocessing.clone()))
    }

    /// The net's outputs: one for two classes, else one a class.
    pub fn outputs(&self) -> usize {
        if self.classes.len() == 2 { 1 } else { self.classes.len() }
    }

    /// Under `binary`, each of the two names joins its members with `/`.
    pub fn class_names(&self) -> &[String] {
        &self.classes
    }

    pub fn preprocessing(&self) -> &Preprocessing {
        &self.preprocessing
    }

    /// [`Dataset::warnings`], then signs that this split's rows are not i.i.d. The first call scans the rows.
    pub fn warnings(&self) -> Vec<String> {
        let scan = || {
            let mut warnings = self.data.warnings();
            warnings.extend(diagnose::missing_classes(self.prefix().rows().labels(), &self.classes));
            if !self.preparation.shuffle {
                warnings.extend(diagnose::sorted_labels(&self.data.train.labels, self.data.class_names().len()));
            }
            if !self.data.published {
                let (test, unlabelled) = (self.test.as_ref().map(Rows::inputs), self.unlabelled());
                warnings.extend(diagnose::duplicates(self.train.inputs(), self.prefix_rows, test, unlabelled.as_ref()));
            }
            warnings
        };
        self.warnings.get_or_init(scan).clone()
    }

    /// Refuses unlabelled rows, or else test inputs, that are plainly training rows and so cannot show disagreement.
    pub fn check_fresh_inputs(&self) -> Result<(), DataError> {
        let (fresh, name) = match (self.unlabelled(), &self.test) {
            (Some(inputs), _) => (inputs, "data.unlabelled"),
            (None, Some(test)) if !self.data.published => (test.inputs().clone(), "the test set"),
            (None, _) => return Ok(()),
        };
        diagnose::reused_rows(self.train.inputs(), &fresh).map_or(Ok(()), |repeats| {
            Err(DataError::Unusable(format!(
                "{repeats} of the {} rows of {name} are training rows, which would make the disagreement certificate \
                 too small. Give fresh rows, or leave it out of certify.kinds",
                fresh.len()
            )))
        })
    }

    /// A cache key for the input vectors of [`Task::train`] in their order. Settings that change only labels, or
    /// nothing, leave it alone.
    pub fn inputs_key(&self) -> String {
        let Preparation { shuffle, standardise, constant_feature, seed, .. } = self.preparation;
        let order = if shuffle { format!("seed{seed}") } else { "file".into() };
        let fitted_on = if standardise { self.prefix_rows } else { 0 };
        format!("{}-{}-{order}-{fitted_on}-{constant_feature}", self.data.facts().hash, self.train.len())
    }
}
