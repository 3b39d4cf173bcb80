//! Whether weights are of a size that the sampler can be trusted with.

use nonvac_core::Parameters;
use nonvac_kernels::noise::TAIL_MASS;

/// Past this, `f32` rounding could outgrow its allowance, so a sampled loss is taken to be 1.
const LARGEST_NORM: f64 = 1e3;

pub fn norm(values: &[f32]) -> f64 {
    values.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt()
}

/// The greatest value, or NaN if there is one.
pub fn greatest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |most, value| if value > most || value.is_nan() { value } else { most })
}

/// The largest β‖uₖ‖, and the largest norm of a row of V.
fn largest_norms(weights: &Parameters, beta: f64) -> (f64, f64) {
    (
        beta * greatest(weights.u().chunks(weights.features()).map(norm)),
        greatest(weights.v().chunks(weights.width()).map(norm)),
    )
}

/// Whether the weights are finite and of a size that `f32` arithmetic handles well.
pub fn in_range(weights: &Parameters, beta: f64) -> bool {
    let (u, v) = largest_norms(weights, beta);
    u <= LARGEST_NORM && v <= LARGEST_NORM
}

/// The chance that some draw for one row would have fallen in the tail that the sampler cuts off.
pub fn sampler_allowance(net: &Parameters, draws_per_unit: usize) -> f64 {
    (draws_per_unit * net.width() + net.outputs()) as f64 * TAIL_MASS
}
