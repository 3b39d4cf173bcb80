//! SGD with momentum.

use burn::tensor::Tensor;
use nonvac_kernels::{Move, SliceUpdate, Step, vectorised};

use super::{Optimiser, flushed};

/// velocity ← μ·velocity + gradient; weights ← weights − rate·velocity.
#[derive(Clone, Copy, Debug)]
pub struct Momentum(pub f64);

impl Optimiser for Momentum {
    fn slots(&self) -> usize {
        1
    }

    fn update(&self, step: Step, weights: Tensor<2>, gradient: Tensor<2>, state: &mut [Tensor<2>]) -> Tensor<2> {
        state[0] = state[0].clone() * self.0 + gradient;
        weights - state[0].clone() * step.rate
    }

    fn momentum(&self) -> Option<f64> {
        Some(self.0)
    }
}

impl SliceUpdate for Momentum {
    fn as_move(&self, step: Step) -> Option<Move> {
        Some(Move::Momentum { rate: step.rate as f32, momentum: self.0 as f32 })
    }

    fn update_slice(&self, step: Step, weights: &mut [f32], gradient: &[f32], state: &mut [&mut [f32]]) {
        let (momentum, rate, velocity) = (self.0 as f32, step.rate as f32, &mut *state[0]);
        vectorised(
            #[inline(always)]
            move || {
                for ((weight, gradient), velocity) in weights.iter_mut().zip(gradient).zip(velocity) {
                    *velocity = flushed(momentum.mul_add(*velocity, *gradient));
                    *weight = velocity.mul_add(-rate, *weight);
                }
            },
        );
    }
}
