//! Orders, relabels and splits a data set. Nothing in the prefix may depend on the bound set.

use std::sync::{Arc, OnceLock};

use crate::dataset::Dataset;
use crate::diagnose;
use crate::error::DataError;
use crate::limits::check_shape;
use crate::preparation::Preparation;
use crate::preprocessing::{Preprocessing, Standardisation};
use crate::random::{Stream, permutation, relabel, subset};
use crate::rows::{Inputs, Rows};
use crate::split::Split;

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
        let Preparation { binary, shuffle, standardise, constant_feature, unit_length, scale, seed, .. } = *preparation;
        let matrix = &data.train.matrix;
        let (rows, prefix_rows) = preparation.sizes(matrix.rows()).map_err(DataError::Unusable)?;
        check_shape(1, matrix.columns() + usize::from(constant_feature)).map_err(DataError::Unusable)?;

        let order: Option<Arc<[u32]>> = shuffle.then(|| permutation(matrix.rows(), seed).into());
        let raw = Inputs::new(matrix.clone(), order.clone(), Arc::default());
        let fit = || Standardisation::fit((0..prefix_rows).map(|row| raw.raw_row(row)), matrix.columns(), scale);
        let preprocessing =
            Arc::new(Preprocessing { standardisation: standardise.then(fit), constant_feature, unit_length, scale });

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

    /// Whether the preprocessing has looked at the prefix, to standardise or to encode.
    pub fn fits_on_prefix(&self) -> bool {
        self.preprocessing.is_fitted()
    }

    /// Holds out a uniformly random subset of `count` training rows, which depends on the seed and on no row. If the
    /// preprocessing was fitted on the prefix, they are drawn from the rows after it.
    pub fn held_out(&self, count: usize) -> Result<Split, DataError> {
        let rows = self.train.len();
        let start = if self.fits_on_prefix() { self.prefix_rows } else { 0 };
        let problem = if count == 0 || count >= rows {
            format!("holding out {count} of {rows} rows leaves one side empty. Change twin.held_out")
        } else if count > rows - start {
            format!(
                "{count} rows are to be held out, but only {} follow the prefix, on which the preprocessing is fitted. \
                 Lower twin.held_out or coupling.prefix",
                rows - start
            )
        } else {
            let mask = [vec![false; start], subset(rows - start, count, self.preparation.seed)].concat();
            return Ok(Split::new(self.train(), mask));
        };
        Err(DataError::Unusable(problem))
    }

    /// Holds out the bound set, for a prior that was trained elsewhere on the prefix.
    pub fn split_at_prefix(&self) -> Split {
        Split::new(self.train(), (0..self.train.len()).map(|row| row >= self.prefix_rows).collect())
    }

    /// The prefix's raw rows in training order, with this task's labels and classes, as a data set of their own.
    /// Nothing in it depends on another row.
    pub fn prefix_dataset(&self) -> Result<Dataset, DataError> {
        let Prefix(prefix) = self.prefix();
        let file_rows: Vec<usize> = (0..prefix.len()).map(|row| prefix.inputs().file_row(row)).collect();
        self.data.part(&file_rows, prefix.labels().to_vec(), self.classes.clone()).map_err(DataError::Unusable)
    }

    /// The share of the training rows on which always guessing their commonest class is wrong.
    pub fn commonest_class_error(&self) -> f64 {
        let rows = self.train.len() as f64;
        let counts = diagnose::class_counts(self.train.labels(), self.classes.len());
        (rows - counts.into_iter().fold(0.0, f64::max)) / rows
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
        self.preparation.inputs_key(&self.data.facts())
    }
}
