//! Rows in the form that a device computes on. They are prepared once, because the batches never change.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Tensor};
use nonvac_data::{BoundSet, Inputs, Prefix, Rows};
use nonvac_kernels::{Tile, ops};
use rayon::prelude::*;

use crate::module::to_device;
use crate::unit::HiddenUnit;

/// The most floats in an intermediate tensor, where the device allows it.
const WORKING_SIZE: usize = 1 << 23;

/// Where rows are kept, and for which kernels.
#[derive(Clone, Debug)]
pub struct Placement {
    device: Device,
    tuned: bool,
    largest_tensor: usize,
}

impl Placement {
    /// Uses the tuned kernels if both the device and the unit have them.
    pub fn tuned(device: &Device, unit: &dyn HiddenUnit) -> Self {
        Self { tuned: ops::has_cpu_kernels(device) && unit.vector().is_some(), ..Self::plain(device) }
    }

    /// Uses tensor operations and autodiff alone.
    pub fn plain(device: &Device) -> Self {
        Self { device: device.clone(), tuned: false, largest_tensor: ops::largest_tensor(device) }
    }

    /// Acts as if the device held at most `floats` in a tensor.
    pub fn limited_to(self, floats: usize) -> Self {
        Self { largest_tensor: floats, ..self }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn is_tuned(&self) -> bool {
        self.tuned
    }

    pub fn largest_tensor(&self) -> usize {
        self.largest_tensor
    }

    /// How many rows of `columns` floats to work on at a time.
    pub(crate) fn chunk_rows(&self, columns: usize) -> usize {
        (self.largest_tensor.min(WORKING_SIZE) / columns).max(1)
    }
}

/// One batch, in parts. Only the list for its placement is filled.
#[derive(Default)]
pub(crate) struct Batch {
    pub tiles: Vec<Tile>,
    pub tensors: Vec<Tensor<2>>,
}

/// Normalised input rows, split into batches.
#[derive(Clone)]
pub struct Batches {
    inputs: Inputs,
    placement: Placement,
    for_training: bool,
    pub(crate) batches: Vec<(Range<usize>, Arc<Batch>)>,
}

impl Batches {
    /// Batches in row order. A short last batch is kept.
    pub fn for_training(inputs: &Inputs, batch_size: usize, placement: &Placement) -> Self {
        Self::new(inputs, batch_size, placement, true)
    }

    /// Rows that are only ever passed forward, which halves their memory.
    pub fn for_evaluation(inputs: &Inputs, placement: &Placement) -> Self {
        Self::new(inputs, Tile::MAX_ROWS, placement, false)
    }

    fn new(inputs: &Inputs, batch_size: usize, placement: &Placement, for_training: bool) -> Self {
        let mut all = Self { inputs: inputs.clone(), placement: placement.clone(), for_training, batches: Vec::new() };
        let ranges = (0..inputs.len()).step_by(batch_size).map(|start| start..inputs.len().min(start + batch_size));
        let prepare = |dense: &mut Vec<f32>, range: Range<usize>| (range.clone(), all.prepare(range, dense));
        all.batches = match placement.tuned {
            true => ranges.collect::<Vec<_>>().into_par_iter().map_init(Vec::new, prepare).collect(),
            false => ranges.map(|range| prepare(&mut Vec::new(), range)).collect(),
        };
        all
    }

    fn prepare(&self, rows: Range<usize>, dense: &mut Vec<f32>) -> Arc<Batch> {
        let features = self.features();
        let most = if self.placement.tuned { Tile::MAX_ROWS } else { self.placement.chunk_rows(features) };
        let part_rows = rows.len().div_ceil(rows.len().div_ceil(most));
        let mut batch = Batch::default();
        for start in rows.clone().step_by(part_rows) {
            let count = part_rows.min(rows.end - start);
            dense.resize(count * features, 0.0);
            for (offset, row) in dense.chunks_mut(features).enumerate() {
                self.inputs.write_unit_row(start + offset, row);
            }
            if self.placement.tuned {
                batch.tiles.push(Tile::pack(dense, features, self.for_training));
            } else {
                batch.tensors.push(to_device(std::mem::take(dense), [count, features], &self.placement.device));
            }
        }
        Arc::new(batch)
    }

    /// Shares the batches that lie inside `rows`. One that is cut is prepared again, from the rows inside alone.
    fn slice(&self, rows: Range<usize>) -> Self {
        let batches = self.batches.iter().filter_map(|(range, batch)| {
            let kept = range.start.max(rows.start)..range.end.min(rows.end);
            (!kept.is_empty()).then(|| {
                let batch = if kept == *range { batch.clone() } else { self.prepare(kept.clone(), &mut Vec::new()) };
                (kept.start - rows.start..kept.end - rows.start, batch)
            })
        });
        let (batches, placement) = (batches.collect(), self.placement.clone());
        Self { inputs: self.inputs.slice(rows), placement, for_training: self.for_training, batches }
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn rows(&self) -> usize {
        self.inputs.len()
    }

    pub fn features(&self) -> usize {
        self.inputs.features()
    }

    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    pub(crate) fn tiles(&self) -> Vec<&Tile> {
        self.batches.iter().flat_map(|(_, batch)| &batch.tiles).collect()
    }

    /// The resident rows, joined or cut into tensors of at most `most_rows` rows.
    pub(crate) fn chunks(&self, most_rows: usize) -> impl Iterator<Item = Tensor<2>> {
        regroup(self.batches.iter().flat_map(|(_, batch)| &batch.tensors).cloned(), most_rows)
    }

    fn labelled<Part>(self, rows: &Rows) -> Loaded<Part> {
        assert_eq!(self.rows(), rows.len(), "a label for each row");
        Loaded { batches: self, rows: rows.clone(), resident_labels: OnceLock::new(), part: PhantomData }
    }

    /// Joins these inputs to the labels of the `rows` that they were made from.
    pub fn whole(&self, rows: &Rows) -> Loaded<Rows> {
        self.clone().labelled(rows)
    }

    /// The prefix of the training rows that these batches were made from.
    pub fn prefix(&self, prefix: &Prefix) -> Loaded<Prefix> {
        self.slice(0..prefix.rows().len()).labelled(prefix.rows())
    }

    /// The bound set of the training rows that these batches were made from.
    pub fn bound_set(&self, bound_set: &BoundSet) -> Loaded<BoundSet> {
        self.slice(bound_set.start()..self.rows()).labelled(bound_set.rows())
    }
}

/// Joins small tensors and cuts large ones, so that none has more than `most_rows` rows.
pub(crate) fn regroup(parts: impl Iterator<Item = Tensor<2>>, most_rows: usize) -> impl Iterator<Item = Tensor<2>> {
    let cut = move |part: Tensor<2>| {
        let rows = part.dims()[0];
        (0..rows).step_by(most_rows).map(move |start| part.clone().narrow(0, start, most_rows.min(rows - start)))
    };
    let mut parts = parts.flat_map(cut).peekable();
    std::iter::from_fn(move || {
        let mut group = vec![parts.next()?];
        let mut rows = group[0].dims()[0];
        while let Some(part) = parts.next_if(|part| rows + part.dims()[0] <= most_rows) {
            rows += part.dims()[0];
            group.push(part);
        }
        if group.len() == 1 { group.pop() } else { Some(Tensor::cat(group, 0)) }
    })
}

/// Batches with their labels. `Part` says which rows they are, so that a bound set cannot stand in for a prefix.
pub struct Loaded<Part> {
    batches: Batches,
    rows: Rows,
    resident_labels: OnceLock<Vec<Tensor<2>>>,
    part: PhantomData<fn() -> Part>,
}

impl<Part> Loaded<Part> {
    pub fn batches(&self) -> &Batches {
        &self.batches
    }

    pub fn labels(&self) -> &[u32] {
        self.rows.labels()
    }

    /// Each batch's labels, as a column on the device.
    pub(crate) fn resident_labels(&self) -> &[Tensor<2>] {
        let column = |range: &Range<usize>| {
            let labels = self.labels()[range.clone()].iter().map(|label| *label as f32).collect();
            to_device(labels, [range.len(), 1], &self.batches.placement.device)
        };
        self.resident_labels.get_or_init(|| self.batches.batches.iter().map(|(range, _)| column(range)).collect())
    }
}
