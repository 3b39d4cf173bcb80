//! φ(a) = max(a, 0), whose slope at 0 is taken to be 0.

use burn::tensor::Tensor;
use nonvac_bounds::Minorant;
use nonvac_kernels::{Formula, VectorUnit, vectorised};

use crate::activation::Activation;

/// Selected by its name in `model.activation`.
#[derive(Debug)]
pub struct Relu;

impl Activation for Relu {
    fn name(&self) -> &'static str {
        "relu"
    }

    fn activate(&self, a: Tensor<2>) -> Tensor<2> {
        burn::tensor::activation::relu(a)
    }

    fn minorant(&self) -> Option<Minorant> {
        Some(Minorant::Relu)
    }

    fn vector(&self) -> Option<&dyn VectorUnit> {
        Some(self)
    }
}

impl VectorUnit for Relu {
    fn formula(&self) -> Option<Formula> {
        Some(Formula::Relu)
    }

    fn activate(&self, a: &mut [f32], slope: &mut [f32]) {
        vectorised(
            #[inline(always)]
            move || {
                for (a, slope) in a.iter_mut().zip(slope) {
                    // In this order, NaN passes through.
                    (*a, *slope) = if *a <= 0.0 { (0.0, 0.0) } else { (*a, 1.0) };
                }
            },
        );
    }
}
