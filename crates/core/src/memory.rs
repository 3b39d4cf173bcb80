//! Data sets and inputs from values that are already in memory.

use std::fmt::Display;
use std::sync::Arc;

use crate::cells::Cells;
use crate::dataset::Dataset;
use crate::error::{DataError, Parsed};
use crate::labels::{Label, Labels};
use crate::layout::{FileLayout, Layout};
use crate::matrix::{Matrix, SparseRows, expand_starts};
use crate::preprocessing::Preprocessing;
use crate::reading::{self, TableColumn};
use crate::rows::Inputs;

/// A matrix in compressed sparse row form, as SciPy's `csr_matrix` holds it.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a> {
    /// SciPy's `indptr`: where each row starts in `columns` and `values`, and where the last one ends.
    pub starts: &'a [usize],
    /// SciPy's `indices`, counted from 0. They may be in any order, and values in the same place are added.
    pub columns: &'a [u32],
    /// SciPy's `data`.
    pub values: &'a [f32],
    /// The length of a row.
    pub features: usize,
}

impl Csr<'_> {
    fn cells(self) -> Parsed<Cells> {
        let Self { starts, columns, values, features } = self;
        if columns.len() != values.len() {
            return Err(format!("there are {} columns for {} values", columns.len(), values.len()));
        }
        let rows = starts.len().saturating_sub(1);
        let places = expand_starts(starts, rows, values.len())?.into_iter().zip(columns);
        let triples = places.zip(values).map(|((row, &column), &value)| (row, column as usize, value.into()));
        Matrix::from_sparse(SparseRows::from_triples([rows, features], triples.collect())?, features).map(Cells::from)
    }
}

fn dense(values: Vec<f32>, features: usize) -> Parsed<Cells> {
    Matrix::from_floats(values, features).map(Cells::from)
}

fn complete(values: Vec<f32>, features: usize) -> Parsed<Cells> {
    let cells = dense(values, features)?;
    match cells.matrix.first_gap() {
        Some((row, column)) => Err(format!("row {}, feature {}: the value is missing (NaN)", row + 1, column + 1)),
        None => Ok(cells),
    }
}

fn within<T>(place: &str, result: Parsed<T>) -> Result<T, DataError> {
    result.map_err(|cause| DataError::Unusable(format!("{place}: {cause}")))
}

impl Dataset {
    /// Takes row-major `values` with `features` columns, and one label a row: numbers or names. Every value must be
    /// finite; [`Dataset::from_columns`] takes missing ones.
    pub fn from_arrays(values: Vec<f32>, features: usize, labels: &[impl Label]) -> Result<Self, DataError> {
        Self::from_images(values, &[features], labels)
    }

    /// The same for rows that each have the shape `axes`, such as `[3, 32, 32]`, which a convolution then knows.
    pub fn from_images(values: Vec<f32>, axes: &[usize], labels: &[impl Label]) -> Result<Self, DataError> {
        let build = || {
            let flat = complete(values, axes.iter().copied().fold(1, usize::saturating_mul))?;
            let matrix = Arc::unwrap_or_clone(flat.matrix).with_axes(axes.to_vec());
            Self::new(matrix.into(), &Labels::collect(labels)?, FileLayout::default())
        };
        within("training arrays", build())
    }

    /// Adds test rows, in the form that [`Dataset::from_arrays`] takes.
    pub fn with_test(mut self, values: Vec<f32>, labels: &[impl Label]) -> Result<Self, DataError> {
        let add = || self.set_test(complete(values, self.layout().0.features)?, &Labels::collect(labels)?);
        within("test arrays", add()).map(|()| self)
    }

    /// Names the group of each training row. Groups, and not rows, are then taken as independent.
    pub fn with_groups(mut self, groups: &[impl Display]) -> Result<Self, DataError> {
        within("groups", self.set_groups(&groups.iter().map(ToString::to_string).collect::<Vec<_>>())).map(|()| self)
    }

    /// The same for the test rows, which may share no group with the training rows.
    pub fn with_test_groups(mut self, groups: &[impl Display]) -> Result<Self, DataError> {
        let added = self.set_test_groups(&groups.iter().map(ToString::to_string).collect::<Vec<_>>());
        within("test groups", added).map(|()| self)
    }

    /// Adds row-major rows that have no labels.
    pub fn with_unlabelled(mut self, values: Vec<f32>) -> Result<Self, DataError> {
        let added = complete(values, self.layout().0.features).and_then(|cells| self.set_unlabelled(cells));
        within("unlabelled array", added).map(|()| self)
    }

    /// Takes named columns of features, and one label a row. They are read as the same columns of a CSV file are.
    pub fn from_columns<Column: TableColumn>(
        columns: &[(String, Column)],
        labels: &[impl Label],
    ) -> Result<Self, DataError> {
        let build = || reading::dataset(Column::read(columns, None)?, &Labels::collect(labels)?);
        within("training columns", build())
    }

    /// Takes sparse rows, and one label a row.
    pub fn from_sparse(rows: Csr, labels: &[impl Label]) -> Result<Self, DataError> {
        let build = || Self::new(rows.cells()?, &Labels::collect(labels)?, FileLayout::default());
        within("training matrix", build())
    }

    /// Adds test rows, in the form that [`Dataset::from_columns`] takes.
    pub fn with_test_columns<Column: TableColumn>(
        mut self,
        columns: &[(String, Column)],
        labels: &[impl Label],
    ) -> Result<Self, DataError> {
        let table = Column::read(columns, Some(&self.layout().0));
        let added = table.and_then(|table| self.set_test(table.cells, &Labels::collect(labels)?));
        within("test columns", added).map(|()| self)
    }

    /// Adds sparse test rows.
    pub fn with_test_sparse(mut self, rows: Csr, labels: &[impl Label]) -> Result<Self, DataError> {
        let added = rows.cells().and_then(|cells| self.set_test(cells, &Labels::collect(labels)?));
        within("test matrix", added).map(|()| self)
    }

    /// Takes any Burn data set. `row` gives an item's features and its label.
    ///
    /// ```
    /// use burn_dataset::InMemDataset;
    ///
    /// let items = InMemDataset::new(vec![(1.5, 2.0, "ash"), (0.5, 3.0, "elm"), (1.0, 2.5, "ash")]);
    /// let data = nonvac_core::Dataset::from_burn(&items, |(girth, mass, kind)| ([girth, mass], kind))?;
    /// assert_eq!((data.facts().rows, data.facts().features), (3, 2));
    /// assert_eq!(data.class_names(), ["ash", "elm"]);
    /// # Ok::<(), nonvac_core::DataError>(())
    /// ```
    pub fn from_burn<Item, Features: AsRef<[f32]>, Name: Display>(
        items: &(impl burn_dataset::Dataset<Item> + ?Sized),
        mut row: impl FnMut(Item) -> (Features, Name),
    ) -> Result<Self, DataError> {
        let (mut values, mut labels, mut width) = (Vec::new(), Vec::new(), None);
        for index in 0..items.len() {
            let failed = |cause| DataError::Unusable(format!("item {index} of the Burn data set: {cause}"));
            let (features, label) = row(items.get(index).map_err(|error| failed(error.to_string()))?);
            let found = features.as_ref().len();
            let first = *width.get_or_insert(found);
            if found != first {
                return Err(failed(format!("it has {found} features, but the first has {first}")));
            }
            values.extend_from_slice(features.as_ref());
            labels.push(label);
        }
        Self::from_arrays(values, width.unwrap_or(1), &labels)
    }
}

impl Inputs {
    /// Takes row-major `values` with `features` columns, for a net that was trained with `layout` and `preprocessing`.
    /// NaN is a missing value.
    pub fn from_arrays(
        values: Vec<f32>,
        features: usize,
        layout: &Layout,
        preprocessing: &Preprocessing,
    ) -> Result<Self, DataError> {
        within("input array", dense(values, features).and_then(|cells| Self::prepared(&cells, layout, preprocessing)))
    }

    /// Like [`Inputs::from_arrays`], from named columns. They are matched by name if the training columns had names.
    pub fn from_columns<Column: TableColumn>(
        columns: &[(String, Column)],
        layout: &Layout,
        preprocessing: &Preprocessing,
    ) -> Result<Self, DataError> {
        let table = Column::read(columns, Some(&layout.0));
        within("input columns", table.and_then(|table| Self::prepared(&table.cells, layout, preprocessing)))
    }

    /// Like [`Inputs::from_arrays`], from sparse rows.
    pub fn from_sparse(rows: Csr, layout: &Layout, preprocessing: &Preprocessing) -> Result<Self, DataError> {
        within("input matrix", rows.cells().and_then(|cells| Self::prepared(&cells, layout, preprocessing)))
    }
}
