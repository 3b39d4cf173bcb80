//! One draw of noise on the trained net's weights, at the scale that gives the least bound.

use nonvac_bounds::Evidence;
use nonvac_bounds::baselines::Draw;
use nonvac_bounds::tangent::scales;
use nonvac_pipeline::{Given, RunError};

/// Z = Σ d(d + 2ε) / (2σ²), with d = `net` − `twin` and ε = σξ. Rounding would make Z too small if ε were taken from
/// the drawn `f32` weights, or Z as a difference of norms.
fn log_ratio(net: &[f32], twin: &[f32], normals: &[f32], sigma: f64) -> f64 {
    let term = |((&ours, &theirs), &normal): ((&f32, &f32), &f32)| {
        let gap = f64::from(ours) - f64::from(theirs);
        gap * (gap + 2.0 * sigma * f64::from(normal))
    };
    net.iter().zip(twin).zip(normals).map(term).sum::<f64>() / (2.0 * sigma * sigma)
}

pub fn measure(given: &Given) -> Result<Evidence, RunError> {
    let refusal = |why: &str| RunError::Refused(format!("`draw` does not apply: {why}"));
    if given.is_imported() {
        return Err(refusal("the seed reveals its noise, so nonvac must have trained the net and the twin itself"));
    }
    let strata = given.strata().ok_or_else(|| refusal("it needs the twin"))?;
    let weights = given.net().weights();
    let [net, twin] = [&weights, &given.reference()?.weights()].map(|weights| Vec::from_iter(weights.values()));
    let normals = given.normals(0, net.len());
    let drawn_at = |sigma: f64| {
        let mut drawn = weights.clone();
        for (weight, &normal) in drawn.values_mut().zip(&normals) {
            *weight = (f64::from(*weight) + sigma * f64::from(normal)) as f32;
        }
        given.net().with_weights(drawn).ok_or_else(|| refusal("the model does not take other weights"))
    };

    let bound_of = |draw: &Draw| Evidence::Draw(draw.clone()).bound_among(1);
    let mut best: Option<Draw> = None;
    for sigma in scales() {
        given.check_stop()?;
        let log_ratio = log_ratio(&net, &twin, &normals, sigma);
        let faultless = Draw { strata, rows: strata.rows(), errors: 0, sigma, log_ratio, weights: net.len() as u64 };
        let beats_best = |draw: &Draw| best.as_ref().is_none_or(|best| bound_of(draw) < bound_of(best));
        if beats_best(&faultless) {
            let counted = Draw { errors: given.errors(&drawn_at(sigma)?, given.unseen()), ..faultless };
            if beats_best(&counted) {
                best = Some(counted);
            }
        }
    }
    let best = best.expect("the first scale is always counted");
    given.keep(drawn_at(best.sigma)?);
    Ok(Evidence::Draw(best))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn z_counts_noise_that_f32_weights_would_lose() {
        // At 2²⁰, f32 has steps of 1/8, so ε = 2⁻¹² vanishes from the drawn weight. Z = d²/(2σ²) + dξ/σ = 2¹⁷ + 2⁹.
        assert_eq!(log_ratio(&[1_048_576.0 + 0.125], &[1_048_576.0], &[1.0], 1.0 / 4096.0), 131_584.0);
    }

    #[test]
    fn z_is_no_difference_of_large_norms() {
        // ‖ε‖² is 10⁶ here, and in it the one d² of 2⁻⁸⁰ would vanish, even in f64.
        let (mut net, mut normals) = (vec![0.0; 1_000_001], vec![1.0; 1_000_001]);
        (net[0], normals[0]) = (2.0_f32.powi(-40), 0.0);
        assert_eq!(log_ratio(&net, &vec![0.0; net.len()], &normals, 1.0), 2.0_f64.powi(-81));
    }
}
