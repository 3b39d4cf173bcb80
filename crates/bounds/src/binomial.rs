//! The Clopper–Pearson limit.

use crate::kl::{bisect_upper, surprise};

/// A value at or above ln P(Binomial(n, p) ≤ k), for k/n < p < 1.
///
/// The tail is summed here because a general CDF bounds its absolute error, and δ can be smaller than that.
fn log_lower_tail_upper(k: u64, n: u64, p: f64) -> f64 {
    let (hits, misses) = (k as f64, (n - k) as f64);
    let parts = [
        libm::lgamma(n as f64 + 1.0),
        -libm::lgamma(hits + 1.0),
        -libm::lgamma(misses + 1.0),
        hits * libm::log(p),
        misses * libm::log1p(-p),
    ];
    let (mut term, mut sum) = (1.0, 1.0);
    for i in (1..=k).rev() {
        let ratio = i as f64 * (1.0 - p) / ((n - i + 1) as f64 * p);
        term *= ratio;
        if term < 1e-17 * sum {
            // Later ratios are smaller, so a geometric series covers the rest.
            sum += term / (1.0 - ratio);
            break;
        }
        sum += term;
    }
    let rounding = 16.0 * f64::EPSILON * (parts.iter().map(|part| part.abs()).sum::<f64>() + hits + 1.0);
    parts.iter().sum::<f64>() + libm::log(sum) + rounding
}

/// The one-sided upper limit of a probability, after `hits` in `rows` independent trials, rounded up.
pub fn clopper_pearson_upper(hits: u64, rows: u64, delta: f64) -> f64 {
    if hits >= rows {
        return 1.0;
    }
    let level = -surprise(delta);
    bisect_upper(hits as f64 / rows as f64, |p| log_lower_tail_upper(hits, rows, p) < level)
}
