//! A convolutional hidden layer as tensor operations: cutting images into patches, and pooling the activations.

use std::sync::OnceLock;

use burn::tensor::{Device, Int, Tensor, TensorData};
use nonvac_core::{Convolution, Whitening};

use crate::tensors::to_device;

/// What makes a net's first layer a convolution.
#[derive(Clone, Debug)]
pub struct Filtering {
    /// Its patches and regions.
    pub convolution: Convolution,
    /// What is done to a patch before the filters see it. A stored net has it folded in.
    pub whitening: Option<Whitening>,
}

/// A [`Filtering`] for the nets of one device. What its tensor operations need is uploaded once, at their first use.
#[derive(Debug)]
pub(crate) struct PlacedFiltering {
    pub filtering: Filtering,
    tensors: OnceLock<PatchTensors>,
}

#[derive(Debug)]
struct PatchTensors {
    /// The column of a row that each value of each patch comes from. Padding comes from one more column, of zeros.
    columns: Tensor<1, Int>,
    /// The whitening's matrix, transposed, and its offset.
    whitening: Option<[Tensor<2>; 2]>,
}

impl PatchTensors {
    fn new(Filtering { convolution, whitening }: &Filtering, device: &Device) -> Self {
        let size = convolution.patch_len();
        let columns: Vec<i32> = convolution.patches().columns().iter().map(|&column| column as i32).collect();
        let upload = |Whitening { matrix, offset }| {
            [to_device(matrix, [size, size], device).transpose(), to_device(offset, [1, size], device)]
        };
        Self {
            columns: Tensor::from_data(TensorData::new(columns, [convolution.positions() * size]), device),
            whitening: whitening.clone().map(upload),
        }
    }
}

impl PlacedFiltering {
    pub fn new(filtering: Filtering) -> Self {
        Self { filtering, tensors: OnceLock::new() }
    }

    /// From rows × features to (rows × positions) × patch values.
    pub fn patches(&self, rows: Tensor<2>) -> Tensor<2> {
        // No gradient reaches them, and scoring, which has no autodiff, uses them too.
        let upload = || PatchTensors::new(&self.filtering, &rows.device().without_autodiff());
        let PatchTensors { columns, whitening } = self.tensors.get_or_init(upload);
        let (count, convolution) = (rows.dims()[0], self.filtering.convolution);
        let padding = Tensor::zeros([count, 1], &rows.device());
        let values = Tensor::cat(vec![rows, padding], 1).select(1, columns.clone());
        let patches = values.reshape([count * convolution.positions(), convolution.patch_len()]);
        match whitening.clone() {
            Some([matrix, offset]) => patches.matmul(matrix) + offset,
            None => patches,
        }
    }
}

impl Filtering {
    /// From (rows × positions) × filters to rows × (filters × regions).
    pub(crate) fn pooled(&self, activations: Tensor<2>) -> Tensor<2> {
        let [positions, filters] = activations.dims();
        let (regions, region_len) = (self.convolution.regions(), self.convolution.region_len());
        let rows = positions / self.convolution.positions();
        let means = activations.reshape([rows * regions, region_len, filters]).mean_dim(1);
        means.reshape([rows, regions, filters]).swap_dims(1, 2).reshape([rows, filters * regions])
    }
}
