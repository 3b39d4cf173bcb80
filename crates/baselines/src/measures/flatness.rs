//! A measure of how much noise the weights can bear.

use nonvac_core::epoch_order;
use nonvac_pipeline::{RunError, TrainedNet};

/// The rise of the training error that the noise may cause on average.
const ALLOWED_RISE: f64 = 0.1;
/// The error is measured on so many training rows, and averaged over so many draws of the noise.
const ROWS: usize = 1000;
const DRAWS: u32 = 10;
/// The search for σ starts here, and doubles or halves it at most so often.
const FIRST_SIGMA: f64 = 0.125;
const MOST_DOUBLINGS: u32 = 40;
/// These narrow a factor of 2 down to one of 1.006.
const BISECTIONS: u32 = 7;

/// 1/σ, for the largest σ at which N(0, σ²) noise on every weight raises the training error by at most
/// [`ALLOWED_RISE`]. It is 0 if no noise raises it so far.
pub fn flatness(trained: &TrainedNet) -> Result<f64, RunError> {
    let order = epoch_order(trained.rows().len(), trained.seed(), 0);
    let sample = trained.rows().select(&order[..ROWS.min(order.len())]);
    let error_of = trained.error_on(&sample);
    let allowed_error = error_of(trained.net()) + ALLOWED_RISE;

    // The noise is on the weights as the net applies them. The paper's net stores U, and applies βU.
    let weights = trained.net().flat_weights();
    let scaled_by_beta = trained.net().paper().map_or(0, |net| net.u().dims().iter().product());
    let beta = trained.model().stored_beta();

    let is_bearable = |sigma: f64| {
        let mut errors = 0.0;
        for draw in 0..DRAWS {
            trained.check_stop()?;
            let mut noisy = weights.clone();
            for (index, (weight, normal)) in noisy.iter_mut().zip(trained.normals(draw, weights.len())).enumerate() {
                let deviation = if index < scaled_by_beta { sigma / beta } else { sigma };
                *weight += deviation as f32 * normal;
            }
            errors += error_of(&trained.net().with_flat_weights(&noisy).expect("it has the net's own length"));
        }
        Ok(errors / f64::from(DRAWS) <= allowed_error)
    };
    Ok(1.0 / largest_sigma(is_bearable)?)
}

/// Where `is_bearable` turns false. It is infinite if that never happens, and 0 if it is never true.
fn largest_sigma(is_bearable: impl Fn(f64) -> Result<bool, RunError>) -> Result<f64, RunError> {
    let starts_bearable = is_bearable(FIRST_SIGMA)?;
    let factor = if starts_bearable { 2.0 } else { 0.5 };
    let mut sigma = FIRST_SIGMA;
    let mut doublings = 0;
    while is_bearable(sigma * factor)? == starts_bearable {
        sigma *= factor;
        doublings += 1;
        if doublings == MOST_DOUBLINGS {
            return Ok(if starts_bearable { f64::INFINITY } else { 0.0 });
        }
    }

    let (mut low, mut high) = (sigma.min(sigma * factor), sigma.max(sigma * factor));
    for _ in 0..BISECTIONS {
        let middle = (low * high).sqrt();
        if is_bearable(middle)? {
            low = middle;
        } else {
            high = middle;
        }
    }
    Ok(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_ends_just_under_the_limit_on_either_side_of_its_start() {
        for limit in [3e-7, 0.02, FIRST_SIGMA, 0.9, 4e5] {
            let found = largest_sigma(|sigma| Ok(sigma <= limit)).unwrap();
            assert!(limit / 1.006 < found && found <= limit, "{found} for {limit}");
        }
        assert_eq!(largest_sigma(|_| Ok(true)).unwrap(), f64::INFINITY);
        assert_eq!(largest_sigma(|_| Ok(false)).unwrap(), 0.0);
    }
}
