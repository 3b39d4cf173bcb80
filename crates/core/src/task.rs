//! Orders, relabels and splits a data set. Nothing in the prefix may depend on the bound set.

use std::sync::{Arc, OnceLock};

use crate::convolution::Convolution;
use crate::dataset::Dataset;
use crate::diagnose;
use crate::error::{DataError, Parsed};
use crate::limits::check_shape;
use crate::prefix::{BoundSet, Prefix};
use crate::preparation::Preparation;
use crate::preprocessing::Preprocessing;
use crate::random::{Stream, permutation, relabel, subset};
use crate::rows::{Inputs, Rows};
use crate::split::Split;
use crate::warning::Warning;
use crate::whitening::Whitening;

/// A data set as one run sees it. It copies features only to encode them.
#[derive(Clone, Debug)]
pub struct Task {
    data: Arc<Dataset>,
    preparation: Preparation,
    train: Rows,
    test: Option<Rows>,
    unlabelled: Option<Inputs>,
    prefix_rows: usize,
    classes: Vec<String>,
    preprocessing: Arc<Preprocessing>,
    warnings: OnceLock<Vec<Warning>>,
}

impl Task {
    /// Orders, cuts, relabels and splits the rows, and fits the preprocessing on the prefix.
    pub fn new(data: Arc<Dataset>, preparation: &Preparation) -> Result<Self, DataError> {
        Self::prepare(data, preparation).map_err(DataError::Unusable)
    }

    fn prepare(data: Arc<Dataset>, preparation: &Preparation) -> Parsed<Self> {
        let Preparation { binary, shuffle, standardise, constant_feature, unit_length, scale, shift, seed, .. } =
            *preparation;
        let groups = data.train.groups.as_ref();
        if data.test.as_ref().is_some_and(|test| test.groups.is_some() != groups.is_some()) {
            return Err("the training rows and the test rows must both have groups, or neither".to_owned());
        }
        let (order, rows, prefix_rows) = match groups.filter(|_| shuffle) {
            Some(groups) => {
                preparation.check()?;
                let (order, prefix_rows) = groups.shuffle(preparation)?;
                let rows = order.len();
                (Some(order), rows, prefix_rows)
            }
            None => {
                let available = data.train.labels.len();
                let (rows, prefix_rows) = preparation.sizes(available)?;
                groups.iter().try_for_each(|groups| groups.check_cut(prefix_rows).and(groups.check_cut(rows)))?;
                (shuffle.then(|| permutation(available, seed)), rows, prefix_rows)
            }
        };
        let order: Option<Arc<[u32]>> = order.map(Into::into);
        let file_row = |row: usize| order.as_ref().map_or(row, |order| order[row] as usize);

        let prefix: Vec<usize> = (0..prefix_rows).map(file_row).collect();
        let settings = Preprocessing { constant_feature, unit_length, scale, shift, ..Preprocessing::default() };
        let encode_like = data.is_encoded().then(|| &data.layout().0);
        let (preprocessing, matrix) = settings.fit(&data.train.cells, &prefix, encode_like, standardise)?;
        let preprocessing = Arc::new(preprocessing);
        let inputs_of = |cells| Parsed::Ok(Inputs::new(preprocessing.encode(cells)?, None, preprocessing.clone()));
        let inputs = Inputs::new(matrix, order.clone(), preprocessing.clone()).slice(0..rows);
        if !inputs.is_sparse() {
            check_shape(1, inputs.features())?;
        }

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
        let labels = finish((0..rows).map(|row| data.train.labels[file_row(row)]).collect(), "relabel train");
        let test = match &data.test {
            Some(test) => {
                let groups = test.groups.as_ref().map(|groups| groups.of_row.clone());
                Some(Rows::new(inputs_of(&test.cells)?, finish(test.labels.clone(), "relabel test"), groups))
            }
            None => None,
        };
        let groups = groups.map(|groups| (0..rows).map(|row| groups.of_row[file_row(row)]).collect());
        Ok(Self {
            train: Rows::new(inputs, labels, groups),
            test,
            unlabelled: data.unlabelled.as_ref().map(inputs_of).transpose()?,
            data,
            preparation: preparation.clone(),
            prefix_rows,
            classes,
            preprocessing,
            warnings: OnceLock::new(),
        })
    }

    /// The prefix, then the bound set.
    pub fn train(&self) -> Rows {
        self.train.clone()
    }

    /// The rows that a prior may see.
    pub fn prefix(&self) -> Prefix {
        Prefix(self.train.slice(0..self.prefix_rows))
    }

    /// The rows after the prefix.
    pub fn bound_set(&self) -> BoundSet {
        BoundSet { rows: self.train.slice(self.prefix_rows..self.train.len()), start: self.prefix_rows }
    }

    /// Whether the preprocessing has looked at the prefix: to standardise, to encode, to whiten or to weigh classes.
    pub fn fits_on_prefix(&self) -> bool {
        let Preparation { standardise, whiten, balance_classes, .. } = self.preparation;
        standardise || self.data.is_encoded() || whiten > 0.0 || balance_classes
    }

    /// Each class's weight, if they are balanced: those in the prefix get the same total there, and the others get 1.
    #[doc(hidden)]
    pub fn class_weights(&self) -> Option<Vec<f32>> {
        self.preparation.balance_classes.then(|| {
            let counts = diagnose::class_counts(self.prefix().rows().labels(), self.classes.len());
            let each = self.prefix_rows as f64 / counts.iter().filter(|&&count| count > 0.0).count() as f64;
            counts.into_iter().map(|count| if count > 0.0 { (each / count) as f32 } else { 1.0 }).collect()
        })
    }

    /// The whitening of this convolution's patches, if the task has one. Filters with a bias get centred patches.
    #[doc(hidden)]
    pub fn whitening(&self, convolution: Convolution, has_bias: bool) -> Option<Whitening> {
        let ridge = self.preparation.whiten;
        (ridge > 0.0).then(|| Whitening::fit(convolution, &self.prefix(), ridge, has_bias))
    }

    /// Holds out a uniformly random subset of `count` training rows, which depends on the seed and on no row. If the
    /// preprocessing was fitted on the prefix, they are drawn from the rows after it.
    pub fn held_out(&self, count: usize) -> Result<Split, DataError> {
        let rows = self.train.len();
        let start = if self.fits_on_prefix() { self.prefix_rows } else { 0 };
        let problem = if self.train.groups().is_some() {
            "rows in groups are held out as whole groups, which are those after the prefix".to_owned()
        } else if count == 0 || count >= rows {
            format!("holding out {count} of {rows} rows leaves one side empty. Change twin.held_out")
        } else if count > rows - start {
            format!(
                "{count} rows are to be held out, but only {} follow the prefix, on which the preprocessing is fitted. \
                 Lower twin.held_out or coupling.prefix",
                rows - start
            )
        } else {
            let mask = [vec![false; start], subset(rows - start, count, self.preparation.seed)].concat();
            return Ok(self.split(mask));
        };
        Err(DataError::Unusable(problem))
    }

    /// Holds out the bound set, for a prior that was trained elsewhere on the prefix.
    pub fn split_at_prefix(&self) -> Split {
        self.split((0..self.train.len()).map(|row| row >= self.prefix_rows).collect())
    }

    /// The prefix's raw rows in training order, with this task's labels and classes, as a data set of their own.
    /// Nothing in it depends on another row.
    pub fn prefix_dataset(&self) -> Result<Dataset, DataError> {
        let Prefix(prefix) = self.prefix();
        let file_rows: Vec<usize> = (0..prefix.len()).map(|row| prefix.inputs().file_row(row)).collect();
        self.data.part(&file_rows, prefix.labels().to_vec(), self.classes.clone()).map_err(DataError::Unusable)
    }

    /// The share of the training rows on which always guessing their commonest class is wrong. Groups count alike.
    pub fn commonest_class_error(&self) -> f64 {
        if let Some(groups) = self.train.members() {
            let mut shares = vec![0.0; self.classes.len()];
            for rows in &groups {
                rows.iter()
                    .for_each(|&row| shares[self.train.labels()[row as usize] as usize] += 1.0 / rows.len() as f64);
            }
            return (1.0 - shares.into_iter().fold(0.0, f64::max) / groups.len() as f64).max(0.0);
        }
        let rows = self.train.len() as f64;
        let counts = diagnose::class_counts(self.train.labels(), self.classes.len());
        (rows - counts.into_iter().fold(0.0, f64::max)) / rows
    }

    /// The test rows, in their file's order.
    pub fn test(&self) -> Option<Rows> {
        self.test.clone()
    }

    /// The unlabelled rows, in their file's order.
    pub fn unlabelled(&self) -> Option<Inputs> {
        self.unlabelled.clone()
    }

    /// The net's outputs: one for two classes, else one a class.
    pub fn outputs(&self) -> usize {
        if self.classes.len() == 2 { 1 } else { self.classes.len() }
    }

    /// Under `binary`, each of the two names joins its members with `/`.
    pub fn class_names(&self) -> &[String] {
        &self.classes
    }

    /// What is done to every row, with all that was fitted on the prefix.
    pub fn preprocessing(&self) -> &Preprocessing {
        &self.preprocessing
    }

    /// [`Dataset::warnings`], then signs that this split's rows are not i.i.d. The first call scans the rows.
    /// No certificate may be given if one [voids the bounds](Warning::voids_bounds).
    pub fn warnings(&self) -> Vec<Warning> {
        let scan = || {
            let mut warnings = self.data.warnings();
            let missing =
                diagnose::missing_classes(self.prefix().rows().labels(), "the prefix", "prior", &self.classes);
            warnings.extend(self.dropped_by_prefix().into_iter().chain(missing).map(Warning::mistake));
            if self.is_scanned() {
                warnings.extend(self.copies());
                warnings.extend(self.data.dependence());
                warnings.extend(self.misleading_order());
            }
            warnings
        };
        self.warnings.get_or_init(scan).clone()
    }

    /// Whether evidence against independence is looked for.
    fn is_scanned(&self) -> bool {
        !self.data.published && !self.preparation.independent
    }

    /// Among one row of each group.
    fn copies(&self) -> Vec<Warning> {
        let rows = self.train.independent();
        let in_prefix = rows.partition_point(|&row| (row as usize) < self.prefix_rows);
        let test = self.test.as_ref().map(|test| test.select(&test.independent()));
        diagnose::in_task(&self.train.select(&rows), in_prefix, test.as_ref(), self.unlabelled.as_ref())
    }

    /// Evidence that the file's order, where it is kept, is not a random one.
    fn misleading_order(&self) -> Option<Warning> {
        if self.preparation.shuffle || self.train.groups().is_some() {
            return None;
        }
        let by_label = diagnose::sorted_labels(&self.data.train.labels, self.data.class_names().len());
        by_label.or_else(|| diagnose::between_prefix_and_bound_set(&self.data, self.prefix_rows, self.train.len()))
    }

    /// Refuses unlabelled rows, or else test inputs, that are plainly training rows, or a few rows
    /// many times over, and so cannot show disagreement.
    pub fn check_fresh_inputs(&self) -> Result<(), DataError> {
        match &self.unlabelled {
            Some(inputs) => self.check_fresh(inputs, "data.unlabelled", "disagreement"),
            None => self.check_test_rows("disagreement"),
        }
    }

    /// Refuses test rows that are plainly training rows, or a few rows many times over.
    pub fn check_fresh_test(&self) -> Result<(), DataError> {
        self.check_test_rows("test")
    }

    fn check_test_rows(&self, kind: &str) -> Result<(), DataError> {
        let test = self.test.as_ref().filter(|_| !self.data.published);
        test.map_or(Ok(()), |test| self.check_fresh(test.select(&test.independent()).inputs(), "the test set", kind))
    }

    fn check_fresh(&self, fresh: &Inputs, name: &str, kind: &str) -> Result<(), DataError> {
        diagnose::check_fresh(&self.train.select(&self.train.independent()), fresh, name).map_err(|cause| {
            DataError::Unusable(format!(
                "{cause}, which would make the {kind} certificate too small. Give fresh rows, or leave it out of \
                 certify.kinds"
            ))
        })
    }

    /// A word on columns that the summary of the whole table calls features, but that the prefix gives no use for.
    fn dropped_by_prefix(&self) -> Option<String> {
        let (announced, dropped) =
            (self.data.overview.as_ref()?.dropped(), self.preprocessing.encoding.as_ref()?.dropped());
        let others = dropped.into_iter().filter(|column| !announced.contains(column));
        let names: Vec<_> = others.take(10).map(|column| self.data.layout().0.describe(column)).collect();
        (!names.is_empty()).then(|| {
            format!("in the prefix these columns are empty or seldom repeat, so they are dropped: {}", names.join(", "))
        })
    }

    fn split(&self, mask: Vec<bool>) -> Split {
        Split::new(self.train(), mask, &self.classes, self.is_scanned())
    }

    /// A cache key for the input vectors of [`Task::train`] in their order. Settings that change only labels, or
    /// nothing, leave it alone.
    pub fn inputs_key(&self) -> String {
        self.preparation.inputs_key(&self.data.facts())
    }
}
