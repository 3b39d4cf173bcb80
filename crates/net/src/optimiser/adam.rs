//! Adam (Kingma and Ba, 2015), with PyTorch's constants.

use burn::tensor::Tensor;
use nonvac_kernels::{Move, SliceUpdate, Step, vectorised};

use super::{Optimiser, flushed};

const MEAN_DECAY: f64 = 0.9;
const SQUARE_DECAY: f64 = 0.999;
const EPSILON: f64 = 1e-8;

/// weights ← weights − rate · m / (√v + ε), for running means m of the gradient and v of its square, each corrected
/// for its start at 0.
#[derive(Clone, Copy, Debug)]
pub struct Adam;

/// The rate and ε that have both corrections folded in.
fn corrected(step: Step) -> (f64, f64) {
    let filled = |decay: f64| 1.0 - libm::pow(decay, step.number as f64);
    let root = filled(SQUARE_DECAY).sqrt();
    (step.rate * root / filled(MEAN_DECAY), EPSILON * root)
}

impl Optimiser for Adam {
    fn slots(&self) -> usize {
        2
    }

    fn update(&self, step: Step, weights: Tensor<2>, gradient: Tensor<2>, state: &mut [Tensor<2>]) -> Tensor<2> {
        let (rate, epsilon) = corrected(step);
        state[0] = state[0].clone() * MEAN_DECAY + gradient.clone() * (1.0 - MEAN_DECAY);
        state[1] = state[1].clone() * SQUARE_DECAY + gradient.square() * (1.0 - SQUARE_DECAY);
        weights - state[0].clone() / (state[1].clone().sqrt() + epsilon) * rate
    }
}

impl SliceUpdate for Adam {
    fn as_move(&self, step: Step) -> Option<Move> {
        let ((rate, epsilon), shares) = (corrected(step), [MEAN_DECAY, SQUARE_DECAY].map(|decay| (1.0 - decay) as f32));
        Some(Move::Adam { rate: rate as f32, mean_share: shares[0], square_share: shares[1], epsilon: epsilon as f32 })
    }

    fn update_slice(&self, step: Step, weights: &mut [f32], gradient: &[f32], state: &mut [&mut [f32]]) {
        let [means, squares] = state else { unreachable!("Adam has two slots") };
        let (means, squares, (rate, epsilon)) = (&mut **means, &mut **squares, corrected(step));
        let (rate, epsilon) = (rate as f32, epsilon as f32);
        vectorised(
            #[inline(always)]
            move || {
                let blend = |old: f32, new: f32, decay: f64| flushed((new - old).mul_add((1.0 - decay) as f32, old));
                for (((weight, gradient), mean), square) in weights.iter_mut().zip(gradient).zip(means).zip(squares) {
                    *mean = blend(*mean, *gradient, MEAN_DECAY);
                    *square = blend(*square, gradient * gradient, SQUARE_DECAY);
                    *weight = (*mean / (square.sqrt() + epsilon)).mul_add(-rate, *weight);
                }
            },
        );
    }
}
