//! The shortcuts of the paper's certificates against the stochastic nets as the theorems define them.

use nonvac_bounds::Evidence;
use nonvac_bounds::paper::VOTERS;
use nonvac_kernels::noise::Noise;
use nonvac_stochastic::{MonteCarlo, Sigmas, full, stochastic_error};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;

use nonvac_testing::*;

const ROWS: usize = 21;

fn perturbed(mean: &[f64], deviation: f64, random: &mut StdRng) -> Vec<f64> {
    mean.iter().map(|mean| mean + deviation * normal(random)).collect()
}

#[test]
fn reparameterised_sampling_agrees_with_drawing_whole_weight_matrices() {
    let (sigma_u, sigma_v, passes) = (0.15, 0.2, 10_000);
    let (task, mut weights) = (task_of(dataset(ROWS, 3, 3), 0.6), random_weights(4, [6, 3, 3], 0.1));
    // Unit k answers to class k mod 3, so that the error is far from chance and depends on each source of noise.
    for unit in 0..6 {
        weights.layers[0].weight[3 * unit + unit % 3] += 0.3;
        weights.layers[1].weight[6 * (unit % 3) + unit] += 0.4;
    }
    let (u, v, rows, random) = (widened(weights.u()), widened(weights.v()), task.train(), &mut seeded(5));
    for architecture in architectures() {
        let gelu = architecture.unit.name() == "gelu";
        let mut errors = 0;
        for row in (0..ROWS * passes).map(|draw| draw % ROWS) {
            let x = rows.inputs().row_f64(row);
            let gates = perturbed(&u, if gelu { 1.0 / BETA } else { 1.0 / (BETA * 2_f64.sqrt()) }, random);
            let slopes = perturbed(&u, sigma_u, random);
            let hide = |(gate, slope)| match dot(gate, &x) {
                gate if gelu => f64::from(gate > 0.0) * dot(slope, &x),
                gate => gate.signum(),
            };
            let hidden: Vec<f64> = gates.chunks(3).zip(slopes.chunks(3)).map(hide).collect();
            let scores: Vec<f64> = perturbed(&v, sigma_v, random).chunks(6).map(|v| dot(v, &hidden)).collect();
            errors += usize::from(errs(&scores, rows.labels()[row] as usize));
        }
        let expected = errors as f64 / (ROWS * passes) as f64;
        let (net, data) = (on_cpu(&architecture, &weights), packed(&task, &architecture).whole());
        let (net, data) = (net.paper().unwrap(), data.unit_rows().unwrap());
        let ours = stochastic_error(
            net,
            &data,
            Sigmas { u: gelu.then_some(sigma_u), v: sigma_v },
            passes,
            Noise::new(1, 1),
            &NEVER,
        )
        .unwrap();
        // Four deviations of the difference.
        assert!((0.1..0.55).contains(&expected) && (ours - expected).abs() < 0.006, "{ours} is not {expected}");
    }
}

#[test]
fn the_closed_form_of_theorem_3_2_agrees_with_simulated_voters() {
    let [_, architecture] = architectures();
    let (task, weights) = (task_of(dataset(ROWS, 2, 2), 0.6), random_weights(6, [8, 2, 1], 0.04));
    let (u, v, rows, random) = (widened(weights.u()), widened(weights.v()), task.train(), &mut seeded(7));
    let (choice, votes) = (WeightedIndex::new(v.iter().map(|v| v.abs())).unwrap(), 2000 * ROWS);
    let vote_errs = |row: &usize| {
        let (x, sign) = (rows.inputs().row_f64(*row), 2.0 * f64::from(rows.labels()[*row]) - 1.0);
        let voter = |_| {
            let unit = choice.sample(random);
            let weights = [0, 1].map(|index| u[2 * unit + index] + normal(random) / (BETA * 2_f64.sqrt()));
            v[unit].signum() * dot(&weights, &x).signum()
        };
        sign * (0..VOTERS).map(voter).sum::<f64>() <= 0.0
    };
    let expected = (0..votes).map(|vote| vote % ROWS).filter(vote_errs).count() as f64 / votes as f64;

    let (net, data) = (on_cpu(&architecture, &weights), packed(&task, &architecture).whole());
    let (net, data) = (net.paper().unwrap(), data.unit_rows().unwrap());
    let Ok(Evidence::Vote(vote)) = full(net, net, &data, MonteCarlo::new(0, 1)) else { panic!("Theorem 3.2 applies") };
    assert!(
        (0.05..0.95).contains(&expected) && (vote.stochastic_error - expected).abs() < 0.008,
        "{vote:?}, {expected}"
    );
    assert!((vote.kl - 500.0 * 2_f64.ln()).abs() < 1e-9);
}
