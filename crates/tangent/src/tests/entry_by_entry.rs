//! μ, s and κ against a lifted model whose every entry is written out.

use nonvac_bounds::Minorant;
use nonvac_bounds::tangent::TangentCell;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::support::{MINORANTS, activate, all_sure, forward, inner, matrices, nudged, random_net, taught_rows};
use crate::covariance::Covariance;
use crate::geometry::Effort;
use crate::lifted::Lifted;
use crate::line::Posterior;
use crate::{Model, measure};

/// One entry of Z or M: its value for the net, its coefficient in μ, and the deviation of its noise.
struct Entry {
    value: f64,
    coefficient: f64,
    deviation: f64,
}

/// A power of Σ or Ω times a vector, with the symmetric root.
fn shaped(covariance: &Covariance, power: f64, vector: &[f64]) -> Vec<f64> {
    let Some(basis) = &covariance.basis else {
        return vector.iter().map(|value| value * covariance.variances[0].powf(power)).collect();
    };
    let along = |axis: usize| inner(basis.col_as_slice(axis), vector) * covariance.variances[axis].powf(power);
    let along: Vec<f64> = (0..vector.len()).map(along).collect();
    (0..vector.len()).map(|i| (0..vector.len()).map(|axis| basis[(i, axis)] * along[axis]).sum()).collect()
}

fn minorant_of_unit(minorant: Minorant, c: f64, a: f64, bend: f64) -> (f64, f64) {
    let w = c.abs() / (4.0 * bend);
    match minorant {
        Minorant::Relu if c >= 0.0 => (c * f64::from(a > 0.0), 0.0),
        Minorant::Relu => (c * (0.5 + a / (2.0 * w)).clamp(0.0, 1.0), -c * (w - a.abs()).max(0.0).powi(2) / (4.0 * w)),
        _ => (c * (activate(minorant, a + 1e-5) - activate(minorant, a - 1e-5)) / 2e-5, 0.0),
    }
}

/// The constant of μ, and all entries.
fn lift(
    [net, twin]: [Model; 2],
    lifted: &Lifted,
    cell: &TangentCell,
    x: &[f64],
    [y, k]: [usize; 2],
) -> (f64, Vec<Entry>) {
    let (ours, theirs, trace) = (matrices(net), matrices(twin), forward(twin, x));
    let (geometry, gains, depth) = (&lifted.geometry, &lifted.distance.gains, trace.len() - 1);
    let mut tau = Vec::from_iter(cell.zeta.first().copied());
    (1..depth).for_each(|layer| tau.push(cell.zeta[layer] + gains[layer] * tau[layer - 1]));

    let mut g: Vec<f64> = (0..theirs[depth].len()).map(|class| f64::from(class == y) - f64::from(class == k)).collect();
    let (mut constant, mut carry, mut entries) = (inner(&g, &trace[depth].1), 0.0, Vec::new());
    for layer in (0..=depth).rev() {
        let (h, a) = &trace[layer];
        let p = shaped(&geometry.sigmas[layer], 0.5, h);
        let moved = |j: usize| ours[layer][j].iter().zip(&theirs[layer][j]).map(|(a, b)| a - b).collect::<Vec<_>>();
        let z: Vec<Vec<f64>> = (0..a.len()).map(|j| shaped(&geometry.sigmas[layer], -0.5, &moved(j))).collect();
        if layer < depth {
            let d = &geometry.unit_weights[layer];
            let c: Vec<f64> =
                (0..a.len()).map(|j| (0..g.len()).map(|i| theirs[layer + 1][i][j] * g[i]).sum()).collect();
            let bend = cell.q * (0..a.len()).map(|j| c[j].abs() / d[j]).fold(0.0, f64::max);
            let cross = twin.minorant.lipschitz() * cell.m[layer] * inner(&g, &g).sqrt();
            let e: Vec<f64>;
            (g, e) = (0..a.len()).map(|j| minorant_of_unit(twin.minorant, c[j], a[j], bend * d[j])).unzip();
            let total = bend + cross / (2.0 * tau[layer]) + carry;
            carry = if layer > 0 { total * tau[layer] * gains[layer] / tau[layer - 1] } else { 0.0 };
            constant -= e.iter().sum::<f64>() + cross * tau[layer] / 2.0;
            for (first, second) in (0..p.len()).flat_map(|first| (0..p.len()).map(move |second| (first, second))) {
                entries.push(Entry {
                    value: (0..a.len()).map(|j| z[j][first] * d[j] * z[j][second]).sum(),
                    coefficient: -total * tau[layer] / cell.zeta[layer] * p[first] * p[second],
                    deviation: cell.sigma_square[layer],
                });
            }
        }
        let plain = Covariance::isotropic(1.0);
        let omega = geometry.omegas.get(layer).unwrap_or(&plain);
        for (i, p) in p.iter().enumerate() {
            let column = shaped(omega, -0.5, &z.iter().map(|row| row[i]).collect::<Vec<_>>());
            for (value, g) in column.into_iter().zip(shaped(omega, 0.5, &g)) {
                entries.push(Entry { value, coefficient: g * p, deviation: cell.sigma[layer] });
            }
        }
    }
    (constant, entries)
}

/// The largest relative gap in each of μ, s, κ and the loss, after `tamper` has had its way with the product's parts.
fn gaps(sizes: &[usize], bias: bool, minorant: Minorant, tamper: fn(&mut Lifted)) -> [f64; 4] {
    let mut random = StdRng::seed_from_u64(sizes.iter().sum::<usize>() as u64);
    let twin = random_net(sizes, bias, &mut random);
    let net = nudged(&twin, 0.01, &mut random);
    let models = [&net, &twin].map(|parameters| Model { parameters, beta: 2.0, minorant });
    let [seen, held] = [40, 12].map(|count| taught_rows(models[1], count, &mut random));
    let stored = measure(models[0], models[1], seen.inputs(), &held, all_sure(&held), &|| false).unwrap();
    let cell = stored.cell.as_ref().unwrap();
    let [honest, mut lifted] =
        [(); 2].map(|()| Lifted::new(models[0], models[1], seen.inputs(), Effort::Certificate, &|| false).unwrap());
    tamper(&mut lifted);

    let (posterior, mut gaps, mut loss) = (Posterior::new(cell, &lifted.distance.gains), [0.0_f64; 4], 0.0);
    let mut compare = |index: usize, ours: f64, expected: f64| {
        gaps[index] = gaps[index].max((ours - expected).abs() / (expected.abs() + 1e-3));
    };
    for row in 0..held.len() {
        let (view, mut terms) = (lifted.view(&held, &[row]), 0.0);
        for rival in view.rivals(0) {
            let classes = [held.labels()[row] as usize, rival];
            let (constant, entries) = lift(models, &honest, cell, &held.inputs().row_f64(row), classes);
            let sum = |term: fn(&Entry) -> f64| entries.iter().map(term).sum::<f64>();
            let mu = constant + sum(|entry| entry.coefficient * entry.value) - view.allowances[0];
            let s = sum(|entry| (entry.coefficient * entry.deviation).powi(2)).sqrt();
            let ours = posterior.mean_and_deviation(view.pairs(&[(0, rival)], cell.q).get(0));
            compare(0, ours.0, mu);
            compare(1, ours.1, s);
            for kl in [lifted.distance.kl(cell), stored.kl] {
                compare(2, kl, sum(|entry| (entry.value / entry.deviation).powi(2) / 2.0));
            }
            terms += libm::erfc((mu / s - cell.t) / 2_f64.sqrt()) / 2.0;
        }
        loss += f64::min(terms, 1.0) / held.len() as f64;
    }
    compare(3, stored.loss, loss);
    gaps
}

#[test]
fn mu_s_kappa_and_the_loss_are_those_of_the_written_out_model() {
    // The first two are linear probes. The last has too many hidden units for a shaped Σ.
    let shapes: [&[usize]; 7] =
        [&[3, 1], &[5, 4], &[3, 2, 1], &[2, 5, 3], &[4, 3, 2, 3], &[3, 2, 4, 3, 1], &[2, 2100, 2]];
    for minorant in MINORANTS {
        for (sizes, bias) in shapes.into_iter().flat_map(|sizes| [(sizes, false), (sizes, true)]) {
            let gaps = gaps(sizes, bias, minorant, |_| {});
            assert!(gaps.iter().all(|&gap| gap < 1e-6), "{minorant:?} {sizes:?} {bias}: {gaps:?}");
        }
    }
}

#[test]
fn the_comparison_sees_a_part_that_is_a_tenth_too_small() {
    let gaps = |tamper| gaps(&[4, 3, 2, 3], true, Minorant::Gelu, tamper);
    assert!(gaps(|lifted| lifted.distance.m[1] *= 0.9)[0] > 1e-4);
    assert!(gaps(|lifted| lifted.geometry.sigmas[0].variances[0] *= 0.9)[1] > 1e-4);
    assert!(gaps(|lifted| lifted.geometry.omegas[0].variances[0] *= 0.9)[1] > 1e-4);
    assert!(gaps(|lifted| lifted.distance.squared_norms[0] *= 0.9)[2] > 1e-4);
    assert!(gaps(|lifted| lifted.distance.squared_norms[3..].iter_mut().for_each(|norm| *norm *= 0.9))[2] > 1e-4);
}
