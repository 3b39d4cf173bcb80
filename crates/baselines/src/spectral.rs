//! The norms and the margin of a dense net without biases.

use faer::Mat;
use nonvac_bounds::Evidence;
use nonvac_bounds::baselines::Spectral;
use nonvac_core::Rows;
use nonvac_pipeline::{Given, RunError};

use crate::matrices::{matrices, spectral_norm};

/// The largest slope, rounded up. Each of these is 0 at 0, as the theorem asks.
fn lipschitz(activation: &str) -> Option<f64> {
    match activation {
        "gelu" | "shel" => Some(1.129),
        "relu" | "tanh" => Some(1.0),
        _ => None,
    }
}

fn data_norm(rows: &Rows) -> f64 {
    (0..rows.len()).flat_map(|row| rows.inputs().row_f64(row)).map(|value| value * value).sum::<f64>().sqrt()
}

pub fn measure(given: &Given) -> Result<Evidence, RunError> {
    let model = given.model();
    let unknown = || RunError::Refused(format!("`spectral` knows no Lipschitz constant for {}", model.activation));
    let net = matrices(given.net(), model);
    let init = matrices(given.reference()?, model);
    let rows = given.unseen();
    let leads = given.leads(given.net(), rows);

    // The bound is least for a γ that no row reaches, where it is about 1 whatever the net. The median is the usual γ.
    let mut positive: Vec<f64> = leads.iter().copied().filter(|&lead| lead > 0.0).collect();
    positive.sort_by(f64::total_cmp);
    let threshold = positive.get(positive.len() / 2).copied().unwrap_or(1.0);
    let moved = |(ours, theirs): (&Mat<f64>, &Mat<f64>)| (ours - theirs).row_iter().map(|row| row.norm_l2()).sum();
    Ok(Evidence::Spectral(Spectral {
        rows: rows.len() as u64,
        threshold,
        close_rows: leads.iter().filter(|&&lead| lead <= threshold).count() as u64,
        spectral_norms: net.iter().map(spectral_norm).collect(),
        moves: net.iter().zip(&init).map(moved).collect(),
        data_norm: data_norm(rows),
        widest: net.iter().flat_map(|layer| [layer.nrows(), layer.ncols()]).fold(2, usize::max) as u64,
        // A probe has no activation.
        lipschitz: if model.is_probe() { 1.0 } else { lipschitz(&model.activation).ok_or_else(unknown)? },
    }))
}
