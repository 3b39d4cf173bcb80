//! What the GPU kernels are asked to compute.

use burn::tensor::Tensor;
use nonvac_core::LayerShape;

use crate::request::{Formula, Move, Passes};

/// The fused kernels of a GPU backend. [`crate::ops::gpu_kernels`] finds them. Each raises a [`crate::DeviceFault`]
/// unless all its launches ran.
pub trait GpuKernels: Send + Sync {
    /// The floats of device memory that an epoch of `trainee` takes, in batches of `batch_size`.
    fn floats_for(&self, trainee: &Trainee, batch_size: usize) -> usize;

    /// Runs an epoch of every trainee, all in the same launches. None changes a bit of another's result.
    fn train(&self, rows: &Pages, trainees: &[Trainee]) -> Vec<Trained>;

    /// The sum of ‖a − b‖² over pairs of tensors.
    fn squared_distance(&self, ours: &[Tensor<2>], theirs: &[Tensor<2>]) -> f64;

    /// The result of some passes, as (passes × channels) × rows.
    fn evaluate(&self, evaluation: &GpuEvaluation) -> Vec<f32>;
}

/// Rows on the device, cut into tensors that each fit a buffer.
#[derive(Clone, Debug)]
pub struct Pages {
    /// Each is rows × features. All but the last have the same number of rows.
    pub tensors: Vec<Tensor<2>>,
    /// The rows of a step. For training, no batch may straddle two pages.
    pub batch_size: usize,
}

/// A net that is to train for an epoch on the first rows of some [`Pages`].
#[derive(Clone, Debug)]
pub struct Trainee {
    /// At least two.
    pub layers: Vec<LayerShape>,
    /// The weights, and then each slot of the optimiser's state. Each lists every layer's matrix and then its bias.
    pub weights_and_state: Vec<Vec<Tensor<2>>>,
    /// φ.
    pub unit: Formula,
    /// Multiplies the first layer's output.
    pub beta: f32,
    /// One for each row that it trains on. No later row is read.
    pub labels: Vec<u32>,
    /// What multiplies each row's loss. Nothing of a row of weight 0 reaches the weights.
    pub row_weights: Option<Vec<f32>>,
    /// One for each batch.
    pub moves: Vec<Move>,
    /// The multiple of each weight that is added to its gradient.
    pub weight_decay: f32,
    /// Weights from which to measure the net's distance afterwards. Asked for apart, that would wait behind the
    /// launches of other nets.
    pub landmark: Option<Vec<Tensor<2>>>,
}

/// A [`Trainee`] after its epoch.
#[derive(Clone, Debug)]
pub struct Trained {
    /// As [`Trainee::weights_and_state`].
    pub weights_and_state: Vec<Vec<Tensor<2>>>,
    /// The last batch's loss before its update.
    pub loss: f32,
    /// What [`GpuKernels::squared_distance`] gives for the weights and [`Trainee::landmark`].
    pub distance: Option<f64>,
}

/// Passes of a net of the paper's shape over some rows of one page.
pub struct GpuEvaluation<'a> {
    /// U and V.
    pub weights: [&'a Tensor<2>; 2],
    /// Rows × features.
    pub page: &'a Tensor<2>,
    /// The rows of the page to use.
    pub rows: std::ops::Range<usize>,
    /// The first one's index in the noise, and in [`crate::Hidden::Sharpened`]'s `rho`.
    pub first_row: usize,
    /// φ.
    pub unit: Formula,
    /// β.
    pub beta: f32,
    /// What to compute.
    pub passes: Passes<'a>,
}
