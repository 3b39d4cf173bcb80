//! What the theorems ask of each hidden unit. The vector code is held to these functions in `kernels`.

use nonvac_net::Sharpened;

use crate::fixtures::*;

const POINTS: [f64; 7] = [-3.0, -1.1, -0.2, 0.0, 0.4, 1.7, 4.0];
const DEVIATIONS: [f64; 4] = [0.0, 0.1, 0.35, 0.6];
const STEP: f64 = 1e-3;

/// Midpoints from −8 to 8.
fn nodes() -> Vec<f64> {
    (-8000..8000).map(|index| (f64::from(index) + 0.5) * STEP).collect()
}

fn row(values: impl IntoIterator<Item = f64>) -> burn::Tensor<2> {
    let values: Vec<f32> = values.into_iter().map(|value| value as f32).collect();
    let shape = [1, values.len()];
    tensor(values, shape, &cpu())
}

fn gaussian_mean(at_nodes: burn::Tensor<2>) -> f64 {
    nodes().into_iter().zip(values(at_nodes)).map(|(x, value)| density(x) * f64::from(value) * STEP).sum()
}

fn sharpen(unit: &dyn Sharpened, at: impl IntoIterator<Item = f64>, s: f64) -> burn::Tensor<2> {
    unit.sharpen(row(at), row([s]))
}

#[test]
fn a_stochastic_units_mean_is_its_activation() {
    for (architecture, factor) in architectures().into_iter().zip([BETA, 1.0]) {
        let (unit, stochastic) = (&architecture.unit, architecture.unit.stochastic().unwrap());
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
}

#[test]
fn kl_is_that_of_the_units_gaussian_weights() {
    let gaussian_kl = |shift: f64, deviation: f64| -> f64 {
        nodes().into_iter().map(|x| density(x) * (density(x) / density(x + shift / deviation)).ln() * STEP).sum()
    };
    let [gelu, shel] = architectures().map(|architecture| architecture.unit);
    let [gelu, shel] = [&gelu, &shel].map(|unit| unit.stochastic().unwrap());
    assert!((shel.kl(0.09, BETA, None) - gaussian_kl(0.3, 1.0 / (BETA * 2_f64.sqrt()))).abs() < 1e-6);
    assert!((gelu.kl(0.09, BETA, Some(0.1)) - gaussian_kl(0.3, 1.0 / BETA) - gaussian_kl(0.3, 0.1)).abs() < 1e-6);
}

#[test]
fn a_sharpened_units_mean_is_the_activation() {
    for unit in architectures().map(|architecture| architecture.unit) {
        for (a, s) in POINTS.into_iter().flat_map(|a| DEVIATIONS.map(|s| (a, s))) {
            let mean = gaussian_mean(sharpen(unit.sharpened().unwrap(), nodes().iter().map(|x| a + s * x), s));
            assert!((mean - activate(unit.name(), a)).abs() < 2e-6, "{unit:?} at {a} and {s}");
        }
    }
}

#[test]
fn lambda_is_the_steepest_slope_on_a_dense_grid() {
    for unit in architectures().map(|architecture| architecture.unit) {
        for s in DEVIATIONS {
            let sharpened = unit.sharpened().unwrap();
            let curve = widened(&values(sharpen(sharpened, (-1024..1024).map(|index| f64::from(index) / 128.0), s)));
            let steepest = curve.windows(2).map(|pair| (pair[1] - pair[0]).abs() * 128.0).max_by(f64::total_cmp);
            assert!((steepest.unwrap() - sharpened.lipschitz(s)).abs() < 3e-4, "{unit:?} at {s}");
        }
    }
}

#[test]
fn the_facts_that_plan_without_a_backend_are_the_activations_own() {
    assert_eq!(nonvac_pipeline::Extensions::default().activations()[..2], nonvac_bounds::ActivationFacts::PAPER);
}
