//! How a gradient moves the weights. Each optimiser is one module.

mod adam;
mod sgd;

use std::fmt::Debug;

pub use adam::Adam;
use burn::tensor::Tensor;
use nonvac_kernels::{LEAST_SUM, SliceUpdate, Step};
pub use sgd::Momentum;

/// State that starts at 0, and an update from a gradient: on tensors for any device, and on slices for the kernels.
pub trait Optimiser: SliceUpdate + Debug + Send {
    /// How many values of state each weight has.
    fn slots(&self) -> usize;

    /// The weights after one step. Each tensor of `state` has their shape.
    fn update(&self, step: Step, weights: Tensor<2>, gradient: Tensor<2>, state: &mut [Tensor<2>]) -> Tensor<2>;

    /// μ, if this is SGD with momentum, which the kernels fuse with the gradient.
    fn momentum(&self) -> Option<f64> {
        None
    }
}

/// 0 for a value that is about to decay into the slow subnormal range.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < LEAST_SUM { 0.0 } else { value }
}
