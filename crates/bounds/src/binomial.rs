//! The Clopper–Pearson limit.

use crate::kl::{bisect_upper, surprise};

/// The three terms of ln (n choose k). The size of each counts towards the rounding.
fn log_binomial_terms(k: u64, n: u64) -> [f64; 3] {
    [libm::lgamma(n as f64 + 1.0), -libm::lgamma(k as f64 + 1.0), -libm::lgamma((n - k) as f64 + 1.0)]
}

/// A value at or above ln P(Binomial(n, p) ≤ k), for k/n < p < 1, given the [`log_binomial_terms`] of k and n.
///
/// The tail is summed here because a general CDF bounds its absolute error, and δ can be smaller than that.
fn log_lower_tail_upper(k: u64, n: u64, binomial: [f64; 3], p: f64) -> f64 {
    let (hits, misses) = (k as f64, (n - k) as f64);
    let parts = [binomial[0], binomial[1], binomial[2], hits * libm::log(p), misses * libm::log1p(-p)];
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
    let binomial = log_binomial_terms(hits, rows);
    bisect_upper(hits as f64 / rows as f64, |p| log_lower_tail_upper(hits, rows, binomial, p) < level)
}
