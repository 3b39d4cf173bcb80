//! Cheap views of rows, which share one copy of the raw values.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use burn_dataset::DatasetError;

use crate::cells::Cells;
use crate::error::Parsed;
use crate::layout::Layout;
use crate::matrix::{Matrix, Row};
use crate::preprocessing::Preprocessing;
use crate::unfamiliar::{Ranges, unfamiliar};

/// Input vectors in a fixed order. Methods panic on an index or a range past the end, as slices do.
#[derive(Clone)]
pub struct Inputs {
    matrix: Arc<Matrix>,
    order: Option<Arc<[u32]>>,
    range: Range<usize>,
    preprocessing: Arc<Preprocessing>,
    byte_values: Arc<[f32; 256]>,
    /// For rows to label, the cells before encoding.
    as_read: Option<Arc<Cells>>,
}

impl Inputs {
    pub(crate) fn new(matrix: Arc<Matrix>, order: Option<Arc<[u32]>>, preprocessing: Arc<Preprocessing>) -> Self {
        Self {
            range: 0..order.as_ref().map_or(matrix.rows(), |order| order.len()),
            matrix,
            order,
            byte_values: Arc::new(preprocessing.byte_values()),
            preprocessing,
            as_read: None,
        }
    }

    /// Rows for a trained net, in their own order.
    pub(crate) fn prepared(cells: &Cells, layout: &Layout, preprocessing: &Preprocessing) -> Parsed<Self> {
        preprocessing.check(layout.0.features)?;
        layout.0.check_width(&cells.matrix)?;
        let inputs = Self::new(preprocessing.encode(cells)?, None, Arc::new(preprocessing.clone()));
        Ok(Self { as_read: Some(Arc::new(cells.clone())), ..inputs })
    }

    /// Says, column by column, how rows to label are unlike the training rows, which had this `layout` and `ranges`.
    /// It says nothing of a task's own rows.
    pub fn unfamiliar(&self, layout: &Layout, ranges: &Ranges) -> Vec<String> {
        let Some(cells) = &self.as_read else { return Vec::new() };
        let rows: Vec<usize> = (0..self.len()).map(|row| self.file_row(row)).collect();
        unfamiliar(cells, &rows, &layout.0, self.preprocessing.encoding.as_ref(), ranges)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.range.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The length of a row after preprocessing.
    pub fn features(&self) -> usize {
        self.matrix.columns() + usize::from(self.preprocessing.constant_feature)
    }

    /// The shape that a row had in its file, if it had several axes.
    pub fn axes(&self) -> &[usize] {
        self.matrix.axes()
    }

    /// The rows in `range`.
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len(), "rows {range:?} of {}", self.len());
        Self { range: self.range.start + range.start..self.range.start + range.end, ..self.clone() }
    }

    /// The rows at `indices`, in that order.
    pub fn select(&self, indices: &[u32]) -> Self {
        let order = indices.iter().map(|&index| self.file_row(index as usize) as u32).collect();
        Self { order: Some(order), range: 0..indices.len(), ..self.clone() }
    }

    /// Whether both are the same rows of the same values, in the same order and preprocessed alike.
    pub fn is_same(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self.preprocessing == other.preprocessing
            && (0..self.len()).all(|row| self.file_row(row) == other.file_row(row))
            && (Arc::ptr_eq(&self.matrix, &other.matrix) || self.matrix == other.matrix)
    }

    /// Whether every row has length 1, or is all zeros.
    pub fn is_unit_length(&self) -> bool {
        self.preprocessing.unit_length
    }

    /// Whether the rows are wide and mostly zeros, so that [`Inputs::write_sparse_row`] is the fast way to read them.
    pub fn is_sparse(&self) -> bool {
        self.matrix.stored_values().is_some() && self.preprocessing.keeps_zeros()
    }

    /// Writes a row as the net sees it to `out`, whose length must be [`Inputs::features`]. Every value is finite.
    pub fn write_row(&self, index: usize, out: &mut [f32]) {
        assert_eq!(out.len(), self.features(), "the buffer must hold one row");
        self.preprocessing.write_row(self.raw_row(index), self.is_unit_length(), &self.byte_values, out);
    }

    /// A row as the net sees it. Rows of unit length are normalised in double precision, and [`Inputs::write_row`] is
    /// within 2⁻²³ of each value, relatively, unless it underflows. Other rows have exactly the values that it writes.
    pub fn row_f64(&self, index: usize) -> Vec<f64> {
        self.preprocessing.row_f64(self.raw_row(index))
    }

    /// Replaces the content of `out` by the columns, ascending, and values of [`Inputs::write_row`] that are not zero.
    pub fn write_sparse_row(&self, index: usize, out: &mut Vec<(u32, f32)>) {
        let is_set = |&(_, value): &(u32, f32)| value != 0.0;
        out.clear();
        if let Some(entries) = self.preprocessing.sparse_row(self.raw_row(index), self.is_unit_length()) {
            return out.extend(entries.filter(is_set));
        }
        let mut dense = vec![0.0; self.features()];
        self.write_row(index, &mut dense);
        out.extend(dense.into_iter().enumerate().map(|(column, value)| (column as u32, value)));
        out.retain(is_set);
    }

    /// Like [`Inputs::write_row`], but scales the row to length 1 whatever the settings. An all-zero row stays zero.
    pub fn write_unit_row(&self, index: usize, out: &mut [f32]) {
        assert_eq!(out.len(), self.features(), "the buffer must hold one row");
        self.preprocessing.write_row(self.raw_row(index), true, &self.byte_values, out);
    }

    pub(crate) fn raw_row(&self, index: usize) -> Row<'_> {
        self.matrix.row(self.file_row(index))
    }

    /// Where a row stood in its file or array, counted from 0.
    pub fn file_row(&self, index: usize) -> usize {
        assert!(index < self.len(), "row {index} of {}", self.len());
        let position = self.range.start + index;
        self.order.as_ref().map_or(position, |order| order[position] as usize)
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Inputs({} rows, {} features)", self.len(), self.features())
    }
}

/// Input vectors with their labels.
#[derive(Clone)]
pub struct Rows {
    inputs: Inputs,
    /// Indexed like the range of `inputs`.
    labels: Arc<[u32]>,
    /// Likewise.
    groups: Option<Arc<[u32]>>,
}

impl Rows {
    pub(crate) fn new(inputs: Inputs, labels: Vec<u32>, groups: Option<Vec<u32>>) -> Self {
        Self { inputs, labels: labels.into(), groups: groups.map(Into::into) }
    }

    /// A number for each row's group, if the rows come in groups.
    pub fn groups(&self) -> Option<&[u32]> {
        Some(&self.groups.as_ref()?[self.inputs.range.clone()])
    }

    /// The positions of the rows of each group.
    #[doc(hidden)]
    pub fn members(&self) -> Option<Vec<Vec<u32>>> {
        let mut members = BTreeMap::<u32, Vec<u32>>::new();
        (0..).zip(self.groups()?).for_each(|(row, &group)| members.entry(group).or_default().push(row));
        Some(members.into_values().collect())
    }

    /// The share of the rows that are flagged. With groups it is the mean of their shares, so that each counts alike.
    #[doc(hidden)]
    pub fn share(&self, flags: &[bool]) -> f64 {
        let Some(groups) = self.members() else {
            return flags.iter().filter(|&&flag| flag).count() as f64 / flags.len() as f64;
        };
        let share =
            |rows: &Vec<u32>| rows.iter().filter(|&&row| flags[row as usize]).count() as f64 / rows.len() as f64;
        groups.iter().map(share).sum::<f64>() / groups.len() as f64
    }

    /// The positions of rows that should be independent draws: all, or the first in the file of each group.
    pub(crate) fn independent(&self) -> Vec<u32> {
        let Some(groups) = self.members() else { return (0..self.len() as u32).collect() };
        let first = |rows: Vec<u32>| rows.into_iter().min_by_key(|&row| self.inputs.file_row(row as usize));
        let mut firsts: Vec<u32> = groups.into_iter().filter_map(first).collect();
        firsts.sort_unstable();
        firsts
    }

    /// The rows without their labels.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Positions in [`Task::class_names`](crate::Task::class_names): 0 or 1 for two classes.
    pub fn labels(&self) -> &[u32] {
        &self.labels[self.inputs.range.clone()]
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    /// The rows in `range`.
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { inputs: self.inputs.slice(range), ..self.clone() }
    }

    /// The rows at `indices`, in that order.
    pub fn select(&self, indices: &[u32]) -> Self {
        let chosen = |values: &[u32]| indices.iter().map(|&index| values[index as usize]).collect();
        Self { inputs: self.inputs.select(indices), labels: chosen(self.labels()), groups: self.groups().map(chosen) }
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Rows").field(&self.inputs).finish()
    }
}

/// One item of [`Rows`] as a Burn data set.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// As the net sees it.
    pub input: Vec<f32>,
    /// The class's number.
    pub label: u32,
}

impl burn_dataset::Dataset<Example> for Rows {
    fn get(&self, index: usize) -> Result<Example, DatasetError> {
        let mut input = vec![0.0; self.inputs.features()];
        self.inputs.write_row(index, &mut input);
        Ok(Example { input, label: self.labels()[index] })
    }

    fn len(&self) -> usize {
        self.inputs.len()
    }
}
