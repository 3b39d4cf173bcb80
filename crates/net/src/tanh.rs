//! φ = tanh.

use burn::tensor::Tensor;
use nonvac_bounds::Minorant;
use nonvac_kernels::math::tanh;
use nonvac_kernels::{Formula, VectorUnit, vectorised};

use crate::activation::Activation;

/// Selected by its name in `model.activation`.
#[derive(Debug)]
pub struct Tanh;

impl Activation for Tanh {
    fn name(&self) -> &'static str {
        "tanh"
    }

    fn activate(&self, a: Tensor<2>) -> Tensor<2> {
        a.tanh()
    }

    fn minorant(&self) -> Option<Minorant> {
        Some(Minorant::Tanh)
    }

    fn vector(&self) -> Option<&dyn VectorUnit> {
        Some(self)
    }
}

impl VectorUnit for Tanh {
    fn formula(&self) -> Option<Formula> {
        Some(Formula::Tanh)
    }

    fn activate(&self, a: &mut [f32], slope: &mut [f32]) {
        vectorised(
            #[inline(always)]
            move || {
                for (a, slope) in a.iter_mut().zip(slope) {
                    *a = tanh(*a);
                    *slope = a.mul_add(-*a, 1.0);
                }
            },
        );
    }
}
