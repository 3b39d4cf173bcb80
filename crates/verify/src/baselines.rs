//! `draw` and `spectral`. `gibbs` is checked as `coupled` is.

use faer::Mat;
use nonvac_bounds::baselines::{Draw, Spectral};
use nonvac_bounds::tangent::scales;
use nonvac_core::{NamedWeights, Rows};

use crate::activation::Activation;
use crate::checks::Checks;
use crate::counts::{Count, label_leads};
use crate::files::read_file;
use crate::net::{Net, most};
use crate::request::Request;

/// Both sides add the same `f32` weights in `f64`.
const TOLERANCE: f64 = 1e-9;

/// Everything of `draw` but its errors, which need the model. Its noise is the seed's, so the product must give that.
pub fn check_drawn_weights(checks: Checks, stored: &Draw, request: &Request) {
    let read = |role: &str| {
        let weights = NamedWeights::from_bytes(&read_file(request, &format!("{role}.safetensors")).ok()?).ok()?;
        Some(weights.values().map(f64::from).collect::<Vec<_>>())
    };
    let (Some(net), Some(twin), Some(drawn)) = (read("net"), read("twin"), read("drawn")) else {
        return checks.fail("weights", "the net, the twin and the drawn net must all be readable");
    };
    let is_trained_here = !request.record.is_claimed();
    let origin = if is_trained_here { "nonvac trained the net" } else { "imported weights may suit the noise" };
    checks.require("independent", is_trained_here, origin);
    checks.equal("weights", [stored.weights as usize, twin.len(), drawn.len()], [net.len(); 3]);
    let sigma = stored.sigma;
    checks.declared(scales().any(|scale| scale == sigma), format!("sigma {sigma}"));

    let normals: Vec<f64> = (request.draw_normals)(net.len()).into_iter().map(f64::from).collect();
    let expected = net.iter().zip(&normals).map(|(weight, normal)| f64::from((weight + sigma * normal) as f32));
    let holds = expected.eq(drawn);
    checks.require(
        "drawn",
        holds,
        format!("{}the net plus sigma times the seed's noise", if holds { "" } else { "not " }),
    );

    let gaps = || net.iter().zip(&twin).map(|(ours, theirs)| (ours - theirs) / sigma);
    let divergence = gaps().map(|gap| gap * gap / 2.0).sum::<f64>();
    let luck = gaps().zip(&normals).map(|(gap, normal)| gap * normal).sum::<f64>();
    if !checks.is_worst("log_ratio", stored.log_ratio, f64::MAX) {
        checks.close("log_ratio", stored.log_ratio, divergence + luck, TOLERANCE * (1.0 + divergence));
    }
}

pub fn check_spectral(checks: Checks, stored: &Spectral, net: &Net, init: &Net, rows: &Rows) {
    let layer_of = |net: &Net, layer: usize| &net.layers[layer] * if layer == 0 { net.beta } else { 1.0 };
    let layers = net.layers.len();
    checks.equal("rows", stored.rows, rows.len() as u64);
    let widest = net.layers.iter().map(|layer| layer.nrows().max(layer.ncols())).fold(2, usize::max);
    checks.equal("widest", stored.widest, widest as u64);
    // The bound has a factor Λ for each hidden layer, so a probe's Λ plays no part.
    if net.depth() > 0 {
        let is_smooth = matches!(net.activation, Activation::Gelu | Activation::Shel);
        checks.equal("lipschitz", stored.lipschitz, if is_smooth { 1.129 } else { 1.0 });
    }
    if checks.equal("layers", [stored.spectral_norms.len(), stored.moves.len()], [layers; 2]) {
        for layer in 0..layers {
            let ours: Mat<f64> = layer_of(net, layer);
            let gram = if ours.nrows() < ours.ncols() { &ours * ours.transpose() } else { ours.transpose() * &ours };
            let top = gram.self_adjoint_eigenvalues(faer::Side::Lower).map_or(f64::INFINITY, |it| most(it.into_iter()));
            checks.size("spectral_norms", stored.spectral_norms[layer], top.sqrt(), TOLERANCE);
            let moved = (ours - layer_of(init, layer)).row_iter().map(|row| row.norm_l2()).sum();
            checks.size("moves", stored.moves[layer], moved, TOLERANCE);
        }
    }
    let length = |row| rows.inputs().row_f64(row).into_iter().fold(0.0, f64::hypot);
    checks.size("data_norm", stored.data_norm, (0..rows.len()).map(length).fold(0.0, f64::hypot), TOLERANCE);
    let beyond = label_leads(net, rows).into_iter().map(|(lead, doubt)| (lead - stored.threshold, doubt));
    Count::new(beyond).check(checks, "close_rows", stored.close_rows);
}
