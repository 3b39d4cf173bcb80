//! What the theorems ask of a hidden unit, checked by integrating over its noise.

use burn::tensor::Tensor;
use nonvac_net::{Activation, Sharpened};

use crate::devices::{cpu, tensor, values};
use crate::exact::{BETA, activate, density, widened};

const POINTS: [f64; 7] = [-3.0, -1.1, -0.2, 0.0, 0.4, 1.7, 4.0];
const DEVIATIONS: [f64; 4] = [0.0, 0.1, 0.35, 0.6];
const STEP: f64 = 1e-3;

/// Midpoints from −8 to 8.
fn nodes() -> Vec<f64> {
    (-8000..8000).map(|index| (f64::from(index) + 0.5) * STEP).collect()
}

fn row(values: impl IntoIterator<Item = f64>) -> Tensor<2> {
    let values: Vec<f32> = values.into_iter().map(|value| value as f32).collect();
    let shape = [1, values.len()];
    tensor(values, shape, &cpu())
}

fn gaussian_mean(at_nodes: Tensor<2>) -> f64 {
    nodes().into_iter().zip(values(at_nodes)).map(|(x, value)| density(x) * f64::from(value) * STEP).sum()
}

fn sharpen(unit: &dyn Sharpened, at: impl IntoIterator<Item = f64>, s: f64) -> Tensor<2> {
    unit.sharpen(row(at), row([s]))
}

/// The divergence between two normals of this `deviation`, whose means are `shift` apart.
pub fn gaussian_kl(shift: f64, deviation: f64) -> f64 {
    nodes().into_iter().map(|x| density(x) * (density(x) / density(x + shift / deviation)).ln() * STEP).sum()
}

/// Checks that φ is `factor` times the mean of the random unit.
pub fn check_mean_of_random_unit(unit: &dyn Activation, factor: f64) {
    let stochastic = unit.stochastic().unwrap();
    for a in POINTS {
        // A second draw enters linearly, so its mean is the mean over ±1.
        let mean = |second: f64| {
            let noise = [row(nodes()), row(nodes().iter().map(|_| second))];
            let sample = stochastic.sample(row(nodes().iter().map(|_| a)), BETA, &noise[..stochastic.draws()]);
            gaussian_mean(sample.base) + sample.spread.map_or(0.0, |spread| 0.2 * gaussian_mean(spread))
        };
        let exact = activate(unit.name(), a);
        assert!((factor * (mean(1.0) + mean(-1.0)) / 2.0 - exact).abs() < 5e-4, "{unit:?} at {a}");
        assert!((f64::from(values(unit.activate(row([a])))[0]) - exact).abs() < 1e-6);
    }
}

/// Checks that noise blurs ψ into φ, and that Λ is ψ's steepest slope on a dense grid.
pub fn check_sharpened_unit(unit: &dyn Activation) {
    let sharpened = unit.sharpened().unwrap();
    for s in DEVIATIONS {
        for a in POINTS {
            let mean = gaussian_mean(sharpen(sharpened, nodes().iter().map(|x| a + s * x), s));
            assert!((mean - activate(unit.name(), a)).abs() < 2e-6, "{unit:?} at {a} and {s}");
        }
        let curve = widened(&values(sharpen(sharpened, (-1024..1024).map(|index| f64::from(index) / 128.0), s)));
        let steepest = curve.windows(2).map(|pair| (pair[1] - pair[0]).abs() * 128.0).max_by(f64::total_cmp);
        assert!((steepest.unwrap() - sharpened.lipschitz(s)).abs() < 3e-4, "{unit:?} at {s}");
    }
}
