//! The distance between two nets, by whichever code their rows are placed for.

use burn::tensor::Tensor;
use nonvac_kernels::ops;

use crate::rows::placement::Placement;
use crate::tensors::to_host;

/// The sum of ‖a − b‖² over each pair of tensors.
pub fn squared_distance(ours: Vec<Tensor<2>>, theirs: Vec<Tensor<2>>, placement: &Placement) -> f32 {
    if let Some(kernels) = placement.gpu_kernels() {
        return kernels.squared_distance(&ours, &theirs) as f32;
    }
    let mut total = Tensor::zeros([1, 1], placement.device());
    for (a, b) in ours.into_iter().zip(theirs) {
        let part =
            if placement.is_plain() { (a - b).square().sum().reshape([1, 1]) } else { ops::squared_distance(a, b) };
        total = total + part;
    }
    to_host(total)[0]
}
