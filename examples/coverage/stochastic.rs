//! The true risk of the paper's stochastic net, from one fresh draw of it for each fresh row.

use nonvac::certificate::Evidence;
use nonvac::certificate::baselines::Gibbs;
use nonvac::certificate::paper::VOTERS;
use nonvac::data::{Parameters, Rows};
use nonvac::settings::ModelConfig;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, StandardNormal};

fn apply(weights: &[f32], input: &[f64]) -> Vec<f64> {
    weights.chunks(input.len()).map(|row| row.iter().zip(input).map(|(&w, x)| f64::from(w) * x).sum()).collect()
}

pub fn stochastic_risk(net: &Parameters, model: &ModelConfig, evidence: &Evidence, rows: &Rows) -> f64 {
    let random = &mut StdRng::seed_from_u64(0);
    let (u, v, beta) = (&net.layers[0].weight, &net.layers[1].weight, model.beta);
    let mut errs = |row: usize| {
        let (projections, label) = (apply(u, &rows.inputs().row_f64(row)), rows.labels()[row] as usize);
        let Evidence::Gibbs(Gibbs::Sampled(cell)) = evidence else {
            // Each voter is right with a chance that the net's margin gives.
            let hidden: Vec<f64> = projections.iter().map(|a| libm::erf(beta * a)).collect();
            let margin =
                apply(v, &hidden)[0] * (2.0 * label as f64 - 1.0) / v.iter().map(|v| f64::from(v.abs())).sum::<f64>();
            let right = Binomial::new(VOTERS, (0.5 + margin / 2.0).clamp(0.0, 1.0)).expect("a probability");
            return random.sample(right) <= VOTERS / 2;
        };
        let mut normal = || random.sample::<f64, _>(StandardNormal);
        let unit = |&a: &f64| match cell.sigma_u {
            Some(sigma_u) => f64::from(a + normal() / beta > 0.0) * (a + sigma_u * normal()),
            None => (a + normal() / (beta * std::f64::consts::SQRT_2)).signum(),
        };
        let hidden: Vec<f64> = projections.iter().map(unit).collect();
        let deviation = cell.sigma_v * hidden.iter().map(|h| h * h).sum::<f64>().sqrt();
        let scores: Vec<f64> = apply(v, &hidden).iter().map(|score| score + deviation * normal()).collect();
        (0..scores.len()).any(|rival| rival != label && scores[rival] >= scores[label])
    };
    (0..rows.len()).filter(|&row| errs(row)).count() as f64 / rows.len() as f64
}
