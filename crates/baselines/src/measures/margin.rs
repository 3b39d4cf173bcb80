//! A measure of how clearly the net decides its training rows.

use nonvac_pipeline::{RunError, TrainedNet};

const PERCENTILE: f64 = 0.1;

/// 1 over the size of the tenth percentile of the training leads.
pub fn inverse_margin(trained: &TrainedNet) -> Result<f64, RunError> {
    let mut leads = trained.leads(trained.net(), trained.rows());
    leads.sort_by(f64::total_cmp);

    // A percentile that falls between two leads is interpolated, as in NumPy.
    let place = PERCENTILE * (leads.len() - 1) as f64;
    let (below, above) = (leads[place.floor() as usize], leads[place.ceil() as usize]);
    Ok(1.0 / (below + place.fract() * (above - below)).abs())
}
