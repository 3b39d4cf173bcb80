//! Rows in the form that a device computes on. Unless training reshuffles them, they are prepared once.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;
use nonvac_core::Inputs;
use nonvac_kernels::{Packing, Tile, ops};
use rayon::prelude::*;

use crate::placement::Placement;
use crate::resident::Resident;
use crate::tensors::{regroup, to_device, to_host};

/// One batch, in parts. Only the list for its placement is filled, and neither is for the GPU kernels.
#[derive(Default)]
pub(crate) struct Batch {
    pub tiles: Vec<Tile>,
    pub tensors: Vec<Tensor<2>>,
}

/// Preprocessed input rows, split into batches.
#[derive(Clone)]
pub struct Batches {
    inputs: Inputs,
    placement: Placement,
    packing: Packing,
    pub(crate) batch_size: usize,
    pub(crate) batches: Vec<(Range<usize>, Arc<Batch>)>,
    pub(crate) resident: Option<Resident>,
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
        let (inputs, placement, batch_size) = (inputs.clone(), placement.clone(), batch_size.max(1));
        let resident = Resident::new(&inputs, batch_size, &placement);
        let mut all = Self { inputs, placement, packing, batch_size, batches: Vec::new(), resident };
        let ranges = (0..all.rows()).step_by(batch_size).map(|start| start..all.rows().min(start + batch_size));
        let prepare = |dense: &mut Vec<f32>, range: Range<usize>| (range.clone(), all.prepare(range, dense));
        all.batches = match all.placement.is_tuned() {
            true => ranges.collect::<Vec<_>>().into_par_iter().map_init(Vec::new, prepare).collect(),
            false => ranges.map(|range| prepare(&mut Vec::new(), range)).collect(),
        };
        all
    }

    fn prepare(&self, rows: Range<usize>, dense: &mut Vec<f32>) -> Arc<Batch> {
        if self.resident.is_some() {
            return Arc::default();
        }
        let (features, is_tuned) = (self.features(), self.placement.is_tuned());
        let most = if is_tuned { Tile::MAX_ROWS } else { self.placement.chunk_rows(features) };
        let part_rows = rows.len().div_ceil(rows.len().div_ceil(most));
        let mut batch = Batch::default();
        for part in rows.clone().step_by(part_rows).map(|start| start..rows.end.min(start + part_rows)) {
            if is_tuned && (self.inputs.is_sparse() || features > Tile::MAX_FEATURES) {
                let mut sparse = vec![Vec::new(); part.len()];
                part.zip(&mut sparse).for_each(|(row, values)| self.inputs.write_sparse_row(row, values));
                batch.tiles.push(Tile::from_sparse(&sparse, features, self.packing));
                continue;
            }
            let shape = [part.len(), features];
            dense.resize(part.len() * features, 0.0);
            part.zip(dense.chunks_mut(features)).for_each(|(row, values)| self.inputs.write_row(row, values));
            if is_tuned {
                batch.tiles.push(Tile::from_dense(dense, features, self.packing));
            } else {
                batch.tensors.push(to_device(std::mem::take(dense), shape, self.placement.device()));
            }
        }
        Arc::new(batch)
    }

    /// Shares the batches that lie inside `rows`. One that is cut is prepared again, from the rows inside alone.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let batches = self.batches.iter().filter_map(|(range, batch)| {
            let kept = range.start.max(rows.start)..range.end.min(rows.end);
            (!kept.is_empty()).then(|| {
                let batch = if kept == *range { batch.clone() } else { self.prepare(kept.clone(), &mut Vec::new()) };
                (kept.start - rows.start..kept.end - rows.start, batch)
            })
        });
        let (batches, placement) = (batches.collect(), self.placement.clone());
        let resident = self.resident.as_ref().map(|resident| resident.skipping(rows.start));
        Self { inputs: self.inputs.slice(rows), placement, batches, resident, ..*self }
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

    pub(crate) fn tiles(&self) -> Vec<&Tile> {
        self.batches.iter().flat_map(|(_, batch)| &batch.tiles).collect()
    }

    /// All the rows, as tensors of at most `most_rows` rows.
    pub(crate) fn chunks(&self, most_rows: usize) -> impl Iterator<Item = Tensor<2>> {
        self.chunks_of(0..self.batches.len(), most_rows)
    }

    /// The same for some of the batches.
    pub(crate) fn chunks_of(&self, batches: Range<usize>, most_rows: usize) -> impl Iterator<Item = Tensor<2>> {
        let batches = &self.batches[batches];
        let rows = batches.first().zip(batches.last()).map_or(0..0, |(first, last)| first.0.start..last.0.end);
        let resident = self.resident.iter().flat_map(move |resident| resident.chunks(rows.clone(), most_rows));
        regroup(batches.iter().flat_map(|(_, batch)| &batch.tensors).cloned(), most_rows).chain(resident)
    }

    /// The sum of x̂x̂ᵀ over rows that were prepared for training.
    pub fn second_moment(&self) -> Vec<f32> {
        let (placement, features) = (self.placement(), self.features());
        if placement.is_tuned() {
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
