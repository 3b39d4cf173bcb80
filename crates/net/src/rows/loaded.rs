//! Batches with their labels, typed by which rows they are.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use burn::tensor::Tensor;
use nonvac_core::{BoundSet, Prefix, Rows, Task};
use nonvac_kernels::Packing;

use crate::rows::batches::Batches;
use crate::rows::placement::Placement;
use crate::tensors::to_device;

/// Marks all training rows, each with a weight on its loss.
#[derive(Debug)]
pub enum Weighted {}

/// Batches with their labels. `Part` says which rows they are, so that a bound set cannot stand in for a prefix.
pub struct Loaded<Part> {
    batches: Batches,
    rows: Rows,
    row_weights: Option<Arc<[f32]>>,
    resident: OnceLock<Vec<Targets>>,
    part: PhantomData<fn() -> Part>,
}

/// A batch's labels and row weights, as columns on the device.
#[derive(Clone)]
pub(crate) struct Targets {
    pub labels: Tensor<2>,
    pub row_weights: Option<Tensor<2>>,
}

impl Targets {
    /// Applies `change` to each column.
    pub fn map(self, change: impl Fn(Tensor<2>) -> Tensor<2>) -> Self {
        Self { labels: change(self.labels), row_weights: self.row_weights.map(change) }
    }
}

impl Batches {
    /// Joins these inputs to the labels of the `rows` that they were made from.
    pub fn whole(&self, rows: &Rows) -> Loaded<Rows> {
        assert!(self.inputs().is_same(rows.inputs()), "the batches were made from other rows");
        Loaded::new(self.clone(), rows.clone(), None)
    }
}

impl<Part> Loaded<Part> {
    fn new(batches: Batches, rows: Rows, row_weights: Option<Arc<[f32]>>) -> Self {
        Self { batches, rows, row_weights, resident: OnceLock::new(), part: PhantomData }
    }

    /// The inputs.
    pub fn batches(&self) -> &Batches {
        &self.batches
    }

    /// The rows themselves.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// One for each row.
    pub fn labels(&self) -> &[u32] {
        self.rows.labels()
    }

    /// The same rows as the paper's theorems take them, if they have unit length.
    pub fn unit_rows(&self) -> Option<UnitRows<'_, Part>> {
        self.batches.inputs().is_unit_length().then_some(UnitRows(self))
    }

    pub(crate) fn row_weights(&self) -> Option<&[f32]> {
        self.row_weights.as_deref()
    }

    /// The mean of one loss for each row, each times its row's weight.
    pub(crate) fn weighted_mean(&self, losses: &[f64]) -> f32 {
        let total: f64 = match self.row_weights() {
            Some(weights) => losses.iter().zip(weights).map(|(loss, &weight)| f64::from(weight) * loss).sum(),
            None => losses.iter().sum(),
        };
        (total / self.labels().len() as f64) as f32
    }

    /// One batch in chunks of at most `most_rows` rows. Rows of weight 0 are blanked, so that not even an overflow in
    /// them can reach a gradient.
    pub(crate) fn chunks_with_targets(
        &self,
        batch: usize,
        most_rows: usize,
    ) -> impl Iterator<Item = (Tensor<2>, Targets)> {
        let mut start = 0;
        self.batches.chunks_of(batch..batch + 1, most_rows).map(move |mut rows| {
            let shape = rows.dims();
            let targets = self.targets()[batch].clone().map(|column| column.narrow(0, start, shape[0]));
            start += shape[0];
            if let Some(row_weights) = targets.row_weights.clone() {
                rows = rows.mask_fill(row_weights.equal_elem(0.0).expand(shape), 0.0);
            }
            (rows, targets)
        })
    }

    /// Some of the rows in another order, packed for one pass of training.
    pub(crate) fn reordered(&self, order: &[u32]) -> Self {
        let rows = self.rows.select(order);
        let batches = Batches::new(rows.inputs(), self.batches.batch_size, self.batches.placement(), Packing::OneStep);
        let weights = self.row_weights().map(|weights| order.iter().map(|row| weights[*row as usize]).collect());
        Self::new(batches, rows, weights)
    }

    /// Each batch's. A row of weight 0 gets the label 0.
    pub(crate) fn targets(&self) -> &[Targets] {
        let targets = |rows: &Range<usize>| {
            let column = |values| to_device(values, [rows.len(), 1], self.batches.placement().device());
            let is_blank = |row: usize| self.row_weights().is_some_and(|weights| weights[row] == 0.0);
            let labels = rows.clone().map(|row| if is_blank(row) { 0.0 } else { self.labels()[row] as f32 });
            let row_weights = self.row_weights().map(|weights| column(weights[rows.clone()].to_vec()));
            Targets { labels: column(labels.collect()), row_weights }
        };
        self.resident.get_or_init(|| self.batches.ranges.iter().map(targets).collect())
    }
}

/// Rows of length 1, or 0. Only [`Loaded::unit_rows`] makes one.
pub struct UnitRows<'a, Part>(&'a Loaded<Part>);

impl<Part> Deref for UnitRows<'_, Part> {
    type Target = Loaded<Part>;

    fn deref(&self) -> &Loaded<Part> {
        self.0
    }
}

/// A task with its rows packed. Its parts come from its own split, and from no other:
///
/// ```compile_fail,E0061
/// fn mix(packed: &nonvac_net::PackedTask, other: &nonvac_core::Task) {
///     packed.prefix(&other.prefix());
/// }
/// ```
#[derive(Clone)]
pub struct PackedTask {
    task: Task,
    batches: Batches,
    test: Option<Batches>,
}

impl PackedTask {
    /// Packs the training and test rows.
    pub fn new(task: &Task, batch_size: usize, placement: &Placement) -> Self {
        Self {
            task: task.clone(),
            batches: Batches::for_training(task.train().inputs(), batch_size, placement),
            test: task.test().map(|test| Batches::for_evaluation(test.inputs(), placement)),
        }
    }

    /// Shares the packed rows with another task, if that has the same inputs and differs only in labels or prefix.
    pub fn shared_with(&self, task: &Task) -> Option<Self> {
        (self.task.inputs_key() == task.inputs_key()).then(|| Self { task: task.clone(), ..self.clone() })
    }

    /// The task.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The inputs of all training rows.
    pub fn batches(&self) -> &Batches {
        &self.batches
    }

    /// Rows to train on. Each one's weight is multiplied by its class's, if the task has those.
    fn for_training<Part>(&self, batches: Batches, rows: Rows, row_weights: Option<&[f32]>) -> Loaded<Part> {
        let Some(class_weights) = self.task.class_weights() else {
            return Loaded::new(batches, rows, row_weights.map(Into::into));
        };
        let mut weights = Vec::with_capacity(rows.len());
        for (row, &label) in rows.labels().iter().enumerate() {
            let own = row_weights.map_or(1.0, |weights| weights[row]);
            weights.push(own * class_weights[label as usize]);
        }
        Loaded::new(batches, rows, Some(weights.into()))
    }

    fn prefix_as<Part>(&self) -> Loaded<Part> {
        let rows = self.task.prefix().rows().clone();
        self.for_training(self.batches.slice(0..rows.len()), rows, None)
    }

    /// All training rows.
    pub fn whole(&self) -> Loaded<Rows> {
        self.for_training(self.batches.clone(), self.task.train(), None)
    }

    /// All training rows, with one weight for each. Nothing of a row of weight 0 reaches a net that trains on them.
    /// With groups not even the number of such rows may, so they are left out, and the rest must be the prefix.
    pub fn weighted(&self, row_weights: &[f32]) -> Loaded<Weighted> {
        assert_eq!(row_weights.len(), self.batches.rows(), "a weight for each row");
        if self.task.train().groups().is_some() {
            let seen = self.task.prefix().rows().len();
            assert!(
                (0..).zip(row_weights).all(|(row, &weight)| (weight != 0.0) == (row < seen)),
                "groups split at the prefix"
            );
            return self.prefix_as();
        }
        self.for_training(self.batches.clone(), self.task.train(), Some(row_weights))
    }

    /// The test rows, if there are any.
    pub fn test(&self) -> Option<Loaded<Rows>> {
        Some(Loaded::new(self.test.clone()?, self.task.test()?, None))
    }

    /// The rows that a prior may see.
    pub fn prefix(&self) -> Loaded<Prefix> {
        self.prefix_as()
    }

    /// The others.
    pub fn bound_set(&self) -> Loaded<BoundSet> {
        let bound_set = self.task.bound_set();
        Loaded::new(self.batches.slice(bound_set.start()..self.batches.rows()), bound_set.rows().clone(), None)
    }
}
