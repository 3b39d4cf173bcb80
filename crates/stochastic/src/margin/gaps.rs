//! The distances between a net's output rows, which scale the margin certificate's loss.

use nonvac_core::Parameters;
use nonvac_kernels::math::squared_distance;
use rayon::prelude::*;

use crate::weights::{greatest, norm};

/// ‖v_y − v_k‖ for the true class y and the rival k. For a binary net it is ‖v‖.
pub fn gap(weights: &Parameters, class: usize, rival: usize) -> f64 {
    let row = |class: usize| &weights.v()[class * weights.width()..][..weights.width()];
    if weights.outputs() == 1 { norm(weights.v()) } else { squared_distance(row(class), row(rival)).sqrt() }
}

/// Every [`gap`], as classes × outputs.
pub fn all_gaps(weights: &Parameters) -> Vec<f64> {
    let outputs = weights.outputs();
    (0..outputs.max(2) * outputs).into_par_iter().map(|at| gap(weights, at / outputs, at % outputs)).collect()
}

/// r: how much wider F's gaps are than G's, at least 1. It is not finite if two rows of Vⁿ are equal.
pub fn ratio(net: &Parameters, prior: &Parameters) -> f64 {
    let of_class = |class| greatest((0..class).map(|rival| gap(net, class, rival) / gap(prior, class, rival)));
    let ratios: Vec<f64> = (0..net.outputs().max(2)).into_par_iter().map(of_class).collect();
    greatest(ratios.into_iter().chain([1.0]))
}
