//! Rows in the form that a device computes on. Unless training reshuffles them, they are prepared once.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;
use nonvac_core::Inputs;
use nonvac_kernels::{Packing, Tile, ops};
use rayon::prelude::*;

use crate::rows::placement::Placement;
use crate::tensors::{regroup, to_device, to_host};
use crate::tuned::resident::Resident;

/// The values of some batches, in the form that their placement takes.
#[derive(Clone)]
pub(crate) enum Storage {
    /// For the CPU kernels: each batch's tiles.
    Tiles(Vec<Arc<[Tile]>>),
    /// For tensor operations: each batch in parts that fit the device.
    Tensors(Vec<Arc<[Tensor<2>]>>),
    /// For the GPU kernels.
    Resident(Resident),
    /// For the convolution's kernel.
    Unpacked,
}

/// Preprocessed input rows, split into batches.
#[derive(Clone)]
pub struct Batches {
    inputs: Inputs,
    placement: Placement,
    packing: Packing,
    pub(crate) batch_size: usize,
    /// Each batch's rows.
    pub(crate) ranges: Vec<Range<usize>>,
    pub(crate) storage: Storage,
}

/// Cuts `rows` into equal parts of at most `most`.
fn parts(rows: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let part_rows = rows.len().div_ceil(rows.len().div_ceil(most));
    rows.clone().step_by(part_rows).map(move |start| start..rows.end.min(start + part_rows))
}

fn write_rows(inputs: &Inputs, rows: Range<usize>, dense: &mut Vec<f32>) {
    dense.resize(rows.len() * inputs.features(), 0.0);
    rows.zip(dense.chunks_mut(inputs.features())).for_each(|(row, values)| inputs.write_row(row, values));
}

fn tiles(inputs: &Inputs, rows: Range<usize>, packing: Packing, dense: &mut Vec<f32>) -> Arc<[Tile]> {
    let features = inputs.features();
    let tile = |part: Range<usize>| {
        if inputs.is_sparse() || features > Tile::MAX_FEATURES {
            let mut sparse = vec![Vec::new(); part.len()];
            part.zip(&mut sparse).for_each(|(row, values)| inputs.write_sparse_row(row, values));
            return Tile::from_sparse(&sparse, features, packing);
        }
        write_rows(inputs, part, dense);
        Tile::from_dense(dense, features, packing)
    };
    parts(rows, Tile::MAX_ROWS).map(tile).collect()
}

fn tensors(inputs: &Inputs, rows: Range<usize>, placement: &Placement) -> Arc<[Tensor<2>]> {
    let tensor = |part: Range<usize>| {
        let mut dense = Vec::new();
        write_rows(inputs, part.clone(), &mut dense);
        to_device(dense, [part.len(), inputs.features()], placement.device())
    };
    parts(rows, placement.chunk_rows(inputs.features())).map(tensor).collect()
}

impl Batches {
    /// Batches in row order. A short last batch is kept.
    pub fn for_training(inputs: &Inputs, batch_size: usize, placement: &Placement) -> Self {
        Self::new(inputs, batch_size, placement, Packing::Training)
    }

    /// Rows that are only ever passed forward, which halves their memory.
    pub fn for_evaluation(inputs: &Inputs, placement: &Placement) -> Self {
        Self::new(inputs, Tile::MAX_ROWS, placement, Packing::Evaluation)
    }

    pub(crate) fn new(inputs: &Inputs, batch_size: usize, placement: &Placement, packing: Packing) -> Self {
        let batch_size = batch_size.max(1);
        let starts = (0..inputs.len()).step_by(batch_size);
        let ranges: Vec<_> = starts.map(|start| start..inputs.len().min(start + batch_size)).collect();
        let pack = |dense: &mut Vec<f32>, rows: &Range<usize>| tiles(inputs, rows.clone(), packing, dense);
        let storage = match Resident::new(inputs, batch_size, placement) {
            Some(resident) => Storage::Resident(resident),
            None if placement.leaves_rows_unpacked() => Storage::Unpacked,
            None if placement.uses_cpu_kernels() => {
                Storage::Tiles(ranges.par_iter().map_init(Vec::new, pack).collect())
            }
            None => Storage::Tensors(ranges.iter().map(|rows| tensors(inputs, rows.clone(), placement)).collect()),
        };
        Self { inputs: inputs.clone(), placement: placement.clone(), packing, batch_size, ranges, storage }
    }

    /// Shares the batches that lie inside `rows`. One that is cut is prepared again, from the rows inside alone.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let inside = self.ranges.iter().map(|range| range.start.max(rows.start)..range.end.min(rows.end));
        let kept = || inside.clone().enumerate().filter(|(_, range)| !range.is_empty());
        let storage = match &self.storage {
            Storage::Tiles(all) => {
                Storage::Tiles(self.reuse(all, kept(), |rows| tiles(&self.inputs, rows, self.packing, &mut Vec::new())))
            }
            Storage::Tensors(all) => {
                Storage::Tensors(self.reuse(all, kept(), |rows| tensors(&self.inputs, rows, &self.placement)))
            }
            Storage::Resident(resident) => Storage::Resident(resident.skipping(rows.start)),
            Storage::Unpacked => Storage::Unpacked,
        };
        let ranges = kept().map(|(_, range)| range.start - rows.start..range.end - rows.start).collect();
        Self { inputs: self.inputs.slice(rows.clone()), placement: self.placement.clone(), ranges, storage, ..*self }
    }

    fn reuse<T: Clone>(
        &self,
        all: &[T],
        kept: impl Iterator<Item = (usize, Range<usize>)>,
        prepare: impl Fn(Range<usize>) -> T,
    ) -> Vec<T> {
        kept.map(|(batch, rows)| if rows == self.ranges[batch] { all[batch].clone() } else { prepare(rows) }).collect()
    }

    /// The rows that were packed.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Their number.
    pub fn rows(&self) -> usize {
        self.inputs.len()
    }

    /// The length of each.
    pub fn features(&self) -> usize {
        self.inputs.features()
    }

    /// Where they are.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// Empty unless the rows are packed for the CPU kernels.
    pub(crate) fn tiles(&self) -> Vec<&Tile> {
        let Storage::Tiles(batches) = &self.storage else { return Vec::new() };
        batches.iter().flat_map(|batch| batch.iter()).collect()
    }

    /// All the rows, as tensors of at most `most_rows` rows. They must not be packed for the CPU's kernels.
    pub fn chunks(&self, most_rows: usize) -> impl Iterator<Item = Tensor<2>> {
        self.chunks_of(0..self.ranges.len(), most_rows)
    }

    /// The same for some of the batches.
    pub(crate) fn chunks_of(
        &self,
        batches: Range<usize>,
        most_rows: usize,
    ) -> Box<dyn Iterator<Item = Tensor<2>> + '_> {
        let ranges = &self.ranges[batches.clone()];
        let rows = ranges.first().zip(ranges.last()).map_or(0..0, |(first, last)| first.start..last.end);
        match &self.storage {
            Storage::Tensors(all) => Box::new(regroup(all[batches].iter().flat_map(|parts| parts.to_vec()), most_rows)),
            Storage::Resident(resident) => Box::new(resident.chunks(rows, most_rows)),
            Storage::Tiles(_) | Storage::Unpacked => unreachable!("these go to the CPU kernels"),
        }
    }

    /// The sum of x̂x̂ᵀ over rows that were prepared for training.
    pub fn second_moment(&self) -> Vec<f32> {
        let (placement, features) = (self.placement(), self.features());
        if placement.uses_cpu_kernels() {
            return to_host(ops::second_moment(&self.tiles(), features, placement.device()));
        }
        let band_rows = placement.chunk_rows(features);
        let band = |first: usize| {
            let count = band_rows.min(features - first);
            let products = self.chunks(band_rows).map(|x| x.clone().narrow(1, first, count).transpose().matmul(x));
            to_host(products.reduce(|a, b| a + b).expect("there are rows"))
        };
        (0..features).step_by(band_rows).flat_map(band).collect()
    }
}
