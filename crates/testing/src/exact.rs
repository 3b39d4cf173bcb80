//! The paper's net in plain `f64`.

use std::f64::consts::{SQRT_2, TAU};

pub const BETA: f64 = 5.0;

pub fn cdf(x: f64) -> f64 {
    libm::erfc(-x / SQRT_2) / 2.0
}

pub fn density(x: f64) -> f64 {
    (-x * x / 2.0).exp() / TAU.sqrt()
}

pub fn activate(name: &str, a: f64) -> f64 {
    match name {
        "gelu" => a * cdf(a),
        "relu" => a.max(0.0),
        "tanh" => a.tanh(),
        _ => libm::erf(a),
    }
}

pub fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|value| f64::from(*value)).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// V φ(β U x).
pub fn scores(name: &str, u: &[f64], v: &[f64], x: &[f64]) -> Vec<f64> {
    let hidden: Vec<f64> = u.chunks(x.len()).map(|u| activate(name, BETA * dot(u, x))).collect();
    v.chunks(hidden.len()).map(|v| dot(v, &hidden)).collect()
}

/// A tie or a NaN is an error.
pub fn errs(scores: &[f64], label: usize) -> bool {
    let pair = [0.0, scores[0]];
    let scores = if scores.len() == 1 { &pair } else { scores };
    !(0..scores.len()).all(|rival| rival == label || scores[label] > scores[rival])
}

#[track_caller]
pub fn assert_close(ours: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(ours.len(), expected.len(), "{what}");
    for (index, (ours, expected)) in ours.iter().zip(expected).enumerate() {
        assert!(
            (ours - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{what}, at {index}: {ours} is not {expected}"
        );
    }
}
