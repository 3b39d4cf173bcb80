//! Rounding against the certificate.

/// Added to every mean loss, because the network is evaluated in `f32` while the theorems speak of exact arithmetic.
pub const ROUNDING_ALLOWANCE: f64 = 1e-5;

/// `value`, raised by more than the error of a few dozen `f64` operations on positive numbers.
pub(crate) fn nudge_up(value: f64) -> f64 {
    value + value.abs() * 64.0 * f64::EPSILON
}

/// A bound as text with `decimals` places, never below `value`.
///
/// ```
/// assert_eq!(nonvac_bounds::round_up(0.2301, 3), "0.231");
/// assert_eq!(nonvac_bounds::round_up(0.25, 3), "0.250");
/// ```
pub fn round_up(value: f64, decimals: usize) -> String {
    let nearest = format!("{value:.decimals$}");
    match nearest.parse::<f64>() {
        Ok(shown) if shown < value => format!("{:.decimals$}", shown + 0.1_f64.powi(decimals as i32)),
        _ => nearest,
    }
}
