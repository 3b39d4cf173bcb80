//! A loss sampled on fresh noise, and how far an honest stored mean can lie from it.

use std::ops::Range;

use faer::Mat;
use nonvac_bounds::{ROUNDING_ALLOWANCE, kl_inverse_upper};
use nonvac_core::Inputs;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rayon::prelude::*;

use crate::activation::normal;
use crate::checks::{Checks, Stop};
use crate::net::{Net, dense_blocks};

/// The chance that one inequality fails. A run has at most five sampled losses, with three inequalities each.
const FALSE_ALARM: f64 = 5e-8;

/// Small data sets get more passes, to come near this many draws.
const WANTED_DRAWS: usize = 500_000;

/// What the product's sampler owes for the tails that it cuts off: 2⁻³² for each draw of a row.
pub fn sampler_allowance(net: &Net, draws_per_unit: usize) -> f64 {
    (draws_per_unit * net.width() + net.outputs()) as f64 / 2_f64.powi(32)
}

/// W₂h for W₂ ~ N(V, σ_V² I), which is V·h + σ_V‖h‖·ε.
pub fn noisy_scores(net: &Net, hidden: &Mat<f64>, sigma_v: f64, noise: &mut StdRng) -> Mat<f64> {
    let mut scores = net.v() * hidden;
    for (scores, hidden) in scores.col_iter_mut().zip(hidden.col_iter()) {
        let deviation = sigma_v * hidden.norm_l2();
        scores.iter_mut().for_each(|score| *score += deviation * normal(noise));
    }
    scores
}

pub struct Estimate {
    mean: f64,
    /// An upper limit of the mean over rows of each row's own variance. The rows are fixed, so no other counts.
    variance: f64,
    rows: f64,
    passes: f64,
}

impl Estimate {
    /// `prepare` takes a block, and gives the function that draws one loss in [0, 1] for each of its rows.
    pub fn new<Pass: FnMut(&mut StdRng) -> Vec<f64>>(
        inputs: &Inputs,
        seed: u64,
        stop: Stop,
        prepare: impl Fn(Range<usize>, Mat<f64>) -> Pass + Sync,
    ) -> Self {
        let pairs = (WANTED_DRAWS / 2 / inputs.len().max(1)).clamp(10, 100);
        let sum_block = |(range, block): (Range<usize>, Mat<f64>)| {
            let mut key = [0; 32];
            key[..16].copy_from_slice([seed, range.start as u64].map(u64::to_le_bytes).as_flattened());
            let (mut noise, mut pass) = (StdRng::from_seed(key), prepare(range, block));
            let (mut losses, mut squares) = (0.0, 0.0);
            // After a stop, no check is made from the estimate.
            for _ in (0..pairs).take_while(|_| !stop()) {
                for (first, second) in pass(&mut noise).into_iter().zip(pass(&mut noise)) {
                    losses += first + second;
                    squares += (first - second).powi(2);
                }
            }
            [losses, squares]
        };
        let sums: Vec<[f64; 2]> = dense_blocks(inputs).map(sum_block).collect();
        let paired_draws = (pairs * inputs.len()) as f64;
        let [losses, squares] = [0, 1].map(|index| sums.iter().map(|sum| sum[index]).sum::<f64>() / paired_draws);
        // The squared difference of two draws lies in [0, 1], and its mean is twice their variance.
        let variance = kl_inverse_upper(squares, -FALSE_ALARM.ln() / paired_draws) / 2.0;
        Self { mean: losses / 2.0, variance, rows: inputs.len() as f64, passes: 2.0 * pairs as f64 }
    }

    /// Bernstein's inequality for the difference between this mean and an independent one over `passes` passes.
    fn tolerance(&self, passes: u64) -> f64 {
        let weights = [self.passes, passes as f64].map(|passes| 1.0 / (self.rows * passes));
        let (surprise, variance) = (-FALSE_ALARM.ln(), self.variance * (weights[0] + weights[1]));
        let jump = weights[0].max(weights[1]) * surprise / 3.0;
        jump + (jump * jump + 2.0 * variance * surprise).sqrt()
    }

    /// `bias` is how far the two means may differ in expectation, apart from rounding.
    pub fn check(&self, checks: Checks, term: &str, stored: f64, passes: u64, bias: f64) {
        checks.close(term, stored, self.mean, self.tolerance(passes) + bias + ROUNDING_ALLOWANCE);
    }
}

#[cfg(test)]
mod tests {
    use nonvac_core::{Dataset, Preparation, Task};

    use super::*;

    /// Of 1000 rows, half always lose, and half lose on the toss of a coin.
    fn coins(seed: u64) -> Estimate {
        let labels: Vec<u32> = (0..1000).map(|row| row % 2).collect();
        let data = Dataset::from_arrays(vec![1.0; 1000], 1, &labels).unwrap();
        let rows = Task::new(data.into(), &Preparation::default()).unwrap().train();
        Estimate::new(rows.inputs(), seed, &|| false, |range, _| {
            move |noise| range.clone().map(|row| f64::from(row < 500 || normal(noise) > 0.0)).collect()
        })
    }

    #[test]
    fn only_the_noise_counts_towards_the_variance() {
        let estimate = coins(1);
        // Each coin has variance 1/4. Pooled over the rows, it would be 3/16.
        assert!((0.125..0.135).contains(&estimate.variance), "{}", estimate.variance);
        assert!((estimate.mean - 0.75).abs() < 0.004, "{}", estimate.mean);
    }

    #[test]
    fn the_tolerance_is_between_five_and_a_half_and_seven_deviations() {
        let deviation = (0.125_f64 / 1000.0 * (1.0 / 20.0 + 1.0 / 200.0)).sqrt();
        let deviations = coins(2).tolerance(20) / deviation;
        assert!((5.5..7.0).contains(&deviations), "{deviations}");
    }

    #[test]
    fn a_seed_repeats_its_noise_and_another_does_not() {
        assert_eq!(coins(3).mean, coins(3).mean);
        assert_ne!(coins(3).mean, coins(4).mean);
    }
}
