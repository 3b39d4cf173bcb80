//! The inequality behind the margin certificate: where the net errs, E[ℓ] ≥ c.
//!
//! A search over tiny nets minimises E[ℓ]/c for a plain twin of the loss. It must find nothing under 1, and must find
//! something when the twin is broken. The product is then held to 1, and to the twin, at every point that was found.

use nonvac_bounds::margin::{MarginCell, loss_floor_lower};
use nonvac_core::{Dataset, Parameters};
use nonvac_kernels::noise::Noise;
use nonvac_net::Architecture;
use nonvac_stochastic::{Covariance, Ramp, ratio};
use rand::RngExt;
use rand::seq::IndexedRandom;

use nonvac_testing::*;

/// Sampling error of the twin, and the luck that a search can harvest from it.
const SLACK: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    /// r = 1.
    Ratio,
    /// ‖h‖ may exceed H.
    Cap,
    /// Λ is 0.6 of its value.
    Slope,
}

/// Two nets on the one input x = 1, with the label on which the first errs.
#[derive(Clone, Debug)]
struct Point {
    net: Parameters,
    prior: Parameters,
    cell: MarginCell,
}

impl Point {
    fn label(&self, name: &str) -> usize {
        let scores = scores(name, &widened(self.net.u()), &widened(self.net.v()), &[1.0]);
        let wrong = (0..scores.len().max(2)).filter(|label| errs(&scores, *label));
        wrong.max_by(|a, b| scores.get(*a).partial_cmp(&scores.get(*b)).unwrap()).unwrap()
    }

    /// Shifts the label's row of V until the net only just errs.
    fn move_to_a_tie(&mut self, name: &str) {
        let hidden: Vec<f64> = self.net.u().iter().map(|u| activate(name, BETA * f64::from(*u))).collect();
        let scores: Vec<f64> = widened(self.net.v()).chunks(hidden.len()).map(|v| dot(v, &hidden)).collect();
        let (row, target) = match scores[..] {
            [_] => (0, 0.0),
            _ => (self.label(name), scores.iter().copied().fold(f64::MIN, f64::max)),
        };
        let step = 0.999 * (target - scores[row]) / (dot(&hidden, &hidden) + 1e-9);
        self.net.layers[1].weight[row * hidden.len()..]
            .iter_mut()
            .zip(&hidden)
            .for_each(|(v, h)| *v += (step * h) as f32);
    }

    /// E[ℓ]/c, written from the statement of the theorem.
    fn twin(&self, architecture: &Architecture, fault: Fault, noise: &[f64]) -> f64 {
        let MarginCell { s0: s, sigma_v, eta, t, w, .. } = self.cell;
        let (name, width, outputs) = (architecture.unit.name(), self.net.width(), self.net.outputs());
        let (v, prior_v, label) = (widened(self.net.v()), widened(self.prior.v()), self.label(name));
        let towards = |v: &[f64], size: usize, y: usize, k: usize| -> Vec<f64> {
            let lead = |j| if outputs == 1 { v[j] * (2.0 * y as f64 - 1.0) } else { v[y * size + j] - v[k * size + j] };
            (0..size).map(lead).collect()
        };
        let length = |values: Vec<f64>| dot(&values, &values).sqrt();
        let pairs = (0..outputs.max(2)).flat_map(|y| (0..y).map(move |k| (y, k)));
        if pairs.clone().any(|(y, k)| length(towards(&prior_v, width, y, k)) == 0.0) {
            return f64::INFINITY;
        }
        let r = pairs
            .map(|(y, k)| length(towards(&v, width, y, k)) / length(towards(&prior_v, width, y, k)))
            .fold(1.0, f64::max);
        let floor = loss_floor_lower(if fault == Fault::Ratio { 1.0 } else { r }, t, w);
        if floor < 0.3 {
            return f64::INFINITY;
        }

        let slope =
            s * architecture.unit.sharpened().unwrap().lipschitz(s) * if fault == Fault::Slope { 0.6 } else { 1.0 };
        let energy: f64 = self.prior.u().iter().map(|u| activate(name, BETA * f64::from(*u)).powi(2)).sum();
        let cap = eta * (energy + width as f64 * slope * slope).sqrt();
        let scale = |k| {
            ((slope * length(towards(&prior_v, width, label, k))).powi(2)
                + outputs.min(2) as f64 * (sigma_v * cap).powi(2))
            .sqrt()
        };
        let rivals = (0..outputs).filter(|k| outputs == 1 || *k != label);
        let rivals: Vec<_> = rivals.map(|k| (k, towards(&v, width, label, k), scale(k))).collect();
        let sharpen = |a: f64| match (name, (1.0 - s * s).sqrt()) {
            ("gelu", b) => a * cdf(a / b) - s * s / b * density(a / b),
            _ => libm::erf(a / (1.0 - 2.0 * s * s).sqrt()),
        };
        let mut hidden = vec![0.0; width];
        let loss = |draws: &[f64]| {
            hidden
                .iter_mut()
                .zip(self.net.u())
                .zip(draws)
                .for_each(|((h, u), xi)| *h = sharpen(BETA * f64::from(*u) + s * xi));
            let (size, epsilon) = (dot(&hidden, &hidden).sqrt(), &draws[width..]);
            let jitter =
                |k: usize| sigma_v * size * if outputs == 1 { epsilon[0] } else { epsilon[label] - epsilon[k] };
            let z = rivals
                .iter()
                .map(|(k, lead, scale)| (dot(lead, &hidden) + jitter(*k)) / scale)
                .fold(f64::INFINITY, f64::min);
            if size > cap && fault != Fault::Cap { 1.0 } else { (1.0 - (z - t) / w).clamp(0.0, 1.0) }
        };
        noise.chunks(6).map(loss).sum::<f64>() / (noise.len() / 6) as f64 / floor
    }

    /// E[ℓ]/c as the product computes it, on a bound set that repeats the point.
    fn product(&self, architecture: &Architecture) -> f64 {
        let label = self.label(architecture.unit.name());
        let labels: Vec<usize> =
            (0..2000).map(|row| if row < self.net.outputs().max(2) { row } else { label }).collect();
        let task = task_of(Dataset::from_arrays(vec![1.0; 2000], 1, &labels).unwrap(), 0.5);
        let packed = packed(&task, architecture);
        let bound_set = packed.bound_set();
        let covariance = Covariance::new(architecture, &packed.prefix(), &bound_set, &NEVER).unwrap();
        let ([net, prior], rows) =
            ([&self.net, &self.prior].map(|it| on_cpu(architecture, it)), bound_set.unit_rows().unwrap());
        let ramp = Ramp::new(prior.paper().unwrap(), &rows, &covariance);
        let loss = ramp.mean_loss(net.paper().unwrap(), &self.cell, 200, Noise::new(3, 3), &NEVER).unwrap();
        loss / loss_floor_lower(ratio(&self.net, &self.prior), self.cell.t, self.cell.w)
    }
}

/// Hill-climbs from a random start, and returns the least E[ℓ]/c that it met.
fn search(architecture: &Architecture, fault: Fault, seed: u64, noise: &[f64]) -> (f64, Point) {
    let random = &mut seeded(seed);
    let net = random_weights(seed, [1 + seed as usize % 3, 1, [1, 3][seed as usize % 2]], 0.2);
    let mut pick = |options: &[f64]| *options.choose(random).unwrap();
    let (s0, sigma_v, eta) = (pick(&[0.05, 0.2, 0.4]), pick(&[0.01, 0.09]), pick(&[1.05, 2.0]));
    let cell = MarginCell { s0, sigma_v, eta, t: pick(&[0.0, 0.5, 1.0]), w: pick(&[1.0, 2.5, 2.5]), g: None };
    let start = Point { prior: net.clone(), net, cell };
    let mut best = (start.twin(architecture, fault, noise), start);
    for _ in 0..200 {
        let (mut point, size) = (best.1.clone(), *[0.01, 0.05, 0.3].choose(random).unwrap());
        for weight in point.net.layers.iter_mut().chain(&mut point.prior.layers).flat_map(|layer| &mut layer.weight) {
            *weight += if random.random_bool(0.4) { (size * normal(random)) as f32 } else { 0.0 };
        }
        // The inequality is tightest where F ties and G has F's output weights, so those are moves too.
        if random.random_bool(0.2) {
            point.prior.layers[1] = point.net.layers[1].clone();
        }
        if random.random_bool(0.5) {
            point.move_to_a_tie(architecture.unit.name());
        }
        let value = point.twin(architecture, fault, noise);
        if value < best.0 {
            best = (value, point);
        }
    }
    best
}

#[test]
fn the_loss_reaches_its_floor_wherever_the_net_errs_and_a_broken_loss_does_not() {
    let random = &mut seeded(0);
    let noise: Vec<f64> = (0..6 * 100_000).map(|_| normal(random)).collect();
    for architecture in architectures() {
        for fault in [Fault::None, Fault::Ratio, Fault::Cap, Fault::Slope] {
            let mut least = f64::INFINITY;
            for seed in 0..12 {
                let (_, point) = search(&architecture, fault, seed, &noise[..6 * 1000]);
                least = least.min(point.twin(&architecture, fault, &noise));
                let (product, honest) = (point.product(&architecture), point.twin(&architecture, Fault::None, &noise));
                assert!(product >= 1.0 - SLACK / 3.0, "{product} at {point:?}");
                assert!(
                    honest.is_infinite() || (product - honest).abs() < SLACK / 2.0,
                    "{product}, {honest} at {point:?}"
                );
            }
            let expected = if fault == Fault::None { 1.0 - SLACK / 3.0..1.0 + SLACK } else { 0.0..1.0 - SLACK };
            assert!(expected.contains(&least), "{:?} with {fault:?}: {least}", architecture.unit);
        }
    }
}
