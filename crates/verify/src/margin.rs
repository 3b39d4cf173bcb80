//! The margin certificate: Σ, κ, r, the set B and the ramp loss.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par, Side};
use nonvac_bounds::margin::{MAX_DEVIATION, Margin, MarginCell, NoiseShape};
use nonvac_core::Inputs;
use rayon::prelude::*;

use crate::activation::normal;
use crate::checks::Checks;
use crate::counts::{Count, Scored, score};
use crate::given::Given;
use crate::net::{Net, dense_blocks, leads, least};
use crate::sampling::{Estimate, noisy_scores, sampler_allowance};

const MOST_SHAPED_FEATURES: usize = 4096;
const RIDGE: f64 = 1e-5;
/// The record's Σ comes from a second moment that was added up in `f32`.
const SHAPED_KL_TOLERANCE: f64 = 1e-3;
const EXACT_TOLERANCE: f64 = 1e-9;
/// Each share of the prefix holds a features × features sum of its own.
const MOMENT_SHARES: usize = 4;

/// Σ^½ and Σ^−½, each up to a rotation, so that x̂ᵀΣx̂ = ‖root·x̂‖² and uᵀΣ⁻¹u = ‖inverse_root·u‖².
struct NoiseRoots {
    root: Mat<f64>,
    inverse_root: Mat<f64>,
}

impl NoiseRoots {
    /// Σ = (C + 10⁻⁵ I)^(−1/3), scaled so that tr(ΣC) = 1. `None` if C is zero.
    fn new(prefix: &Inputs) -> Option<Self> {
        let (features, weight) = (prefix.features(), 1.0 / prefix.len() as f64);
        let zero = || Mat::<f64>::zeros(features, features);
        let add = |mut sum: Mat<f64>, (_, block): (_, Mat<f64>)| {
            matmul(&mut sum, Accum::Add, &block, block.transpose(), weight, Par::Seq);
            sum
        };
        let all = dense_blocks(prefix);
        let share = all.len().div_ceil(MOMENT_SHARES);
        let shares: Vec<Mat<f64>> = all.fold_chunks(share, zero, add).collect();
        let eigen = shares.into_iter().reduce(|a, b| a + b)?.self_adjoint_eigen(Side::Lower).ok()?;
        let moments: Vec<f64> = eigen.S().column_vector().iter().map(|moment| moment.max(0.0)).collect();
        let unscaled = |moment: f64| (moment + RIDGE).powf(-1.0 / 3.0);
        let trace: f64 = moments.iter().map(|&moment| moment * unscaled(moment)).sum();
        let power = |exponent: f64| {
            let scales: Vec<f64> = moments.iter().map(|&moment| (unscaled(moment) / trace).powf(exponent)).collect();
            Mat::from_fn(features, features, |axis, feature| scales[axis] * eigen.U()[(feature, axis)])
        };
        (trace > 0.0).then(|| Self { root: power(0.5), inverse_root: power(-0.5) })
    }
}

/// The recorded Σ, if the rules allow it: no certificate pays for a free choice between the two.
fn recorded_noise(checks: Checks, stored: NoiseShape, given: &Given) -> Result<Option<NoiseRoots>, ()> {
    let prefix = given.task.prefix().rows().inputs().clone();
    let is_zero = || (0..prefix.len()).all(|row| prefix.row_f64(row).iter().all(|&value| value == 0.0));
    let is_wide = prefix.features() > MOST_SHAPED_FEATURES;
    let shape = (stored == NoiseShape::Shaped && !is_wide).then(|| NoiseRoots::new(&prefix)).flatten();
    let (holds, detail) = match stored {
        NoiseShape::Shaped if shape.is_some() => (true, "shaped by the prefix"),
        NoiseShape::Shaped => (false, "stored as shaped, but this prefix gives the identity"),
        NoiseShape::Identity if is_wide => (true, "the identity, as there are over 4096 features"),
        NoiseShape::Identity if is_zero() => (true, "the identity, as the prefix is all zero"),
        NoiseShape::Identity if given.made_on_gpu => (true, "the identity, which a GPU with small buffers may use"),
        NoiseShape::Identity => (false, "stored as the identity, but this prefix gives shaped noise"),
    };
    if checks.require("noise", holds, detail) { Ok(shape) } else { Err(()) }
}

/// r. It is infinite where a gap of G is zero.
fn ratio(net: &Net, prior: &Net) -> f64 {
    let classes = net.outputs().max(2);
    let pairs = (0..classes).flat_map(|class| (0..class).map(move |rival| (class, rival)));
    -least(pairs.map(|(class, rival)| -net.gap(class, rival) / prior.gap(class, rival)).chain([-1.0]))
}

/// What the loss knows of G: its scores on the bound set, and ‖vⁿ_y − vⁿ_k‖.
struct Reference {
    scored: Vec<Scored>,
    gaps: Mat<f64>,
    /// G's normalised margin less g, with its doubt. A row is in B when that is at most 0.
    above_cut: Vec<(f64, f64)>,
}

impl Reference {
    fn new(given: &Given, cut: Option<f64>) -> Self {
        let (scored, classes) = (score(given.prior, given.rows.inputs()), given.prior.outputs().max(2));
        let gaps = Mat::from_fn(classes, classes, |class, rival| given.prior.gap(class, rival));
        let above_cut = |(row, &y): (&Scored, &u32)| {
            let Some(cut) = cut else { return (f64::INFINITY, 0.0) };
            let y = y as usize;
            let margin = |shift: f64| least(leads(&row.scores, y).map(|(k, lead)| (lead + shift) / gaps[(y, k)]));
            (margin(0.0) - cut, margin(0.0) - margin(-row.doubt))
        };
        Self { above_cut: scored.iter().zip(given.rows.labels()).map(above_cut).collect(), scored, gaps }
    }
}

/// The mean of ℓ·1[row ∉ B].
fn ramp_loss(given: &Given, reference: &Reference, shape: Option<&NoiseRoots>, cell: MarginCell) -> Estimate {
    let (net, MarginCell { s0, sigma_v, eta, t, w, .. }) = (given.net, cell);
    let noisy_outputs = if net.outputs() == 1 { 1.0 } else { 2.0 };
    Estimate::new(given.rows.inputs(), given.seed, given.stop, |range, block| {
        let a = net.project(&block);
        let shaped = shape.map(|shape| &shape.root * &block).unwrap_or(block);
        let s: Vec<f64> = shaped.col_iter().map(|row| s0 * row.norm_l2()).collect();
        let (labels, scored) = (&given.rows.labels()[range.clone()], &reference.scored[range.clone()]);
        let above_cut = &reference.above_cut[range];
        move |noise| {
            let unit = |k, row| net.activation.sharpened(a[(k, row)] + s[row] * normal(noise), s[row]);
            let hidden = Mat::from_fn(a.nrows(), a.ncols(), unit);
            let scores = noisy_scores(net, &hidden, sigma_v, noise);
            let loss = |row: usize| {
                let (y, slope) = (labels[row] as usize, s[row] * net.activation.lipschitz(s[row]));
                let cap = eta * (scored[row].energy + net.width() as f64 * slope * slope).sqrt();
                let scale =
                    |k| ((slope * reference.gaps[(y, k)]).powi(2) + noisy_outputs * (sigma_v * cap).powi(2)).sqrt();
                let normalised = |(k, lead)| if scale(k) > 0.0 { lead / scale(k) } else { f64::NEG_INFINITY };
                let z = least(leads(scores.col_as_slice(row), y).map(normalised));
                if above_cut[row].0 <= 0.0 {
                    0.0
                } else if s[row] <= MAX_DEVIATION && hidden.col(row).norm_l2() <= cap {
                    (1.0 - (z - t) / w).clamp(0.0, 1.0)
                } else {
                    1.0
                }
            };
            (0..labels.len()).map(loss).collect()
        }
    })
}

pub fn check_margin(checks: Checks, stored: &Margin, given: &Given) {
    let Given { net, prior, rows, .. } = *given;
    let (allowance, cell @ MarginCell { s0, sigma_v, eta, t, w, g }) = (sampler_allowance(net, 1), stored.cell);
    checks.equal("rows", stored.rows, rows.len() as u64);
    checks.equal("candidates", stored.candidates, given.candidates);
    checks.equal("passes", stored.passes, given.certify.passes.into());
    checks.equal("sampler_allowance", stored.sampler_allowance, allowance);
    let cut = g.unwrap_or(f64::NEG_INFINITY);
    if !checks.declared(cell.is_declared(), format!("s0 {s0}, sigma_v {sigma_v}, eta {eta}, t {t}, w {w}, g {cut}")) {
        return;
    }
    let Ok(shape) = recorded_noise(checks, stored.noise, given) else { return };

    let moved = (net.u() - prior.u()).transpose().to_owned();
    let (whitened, tolerance) = match &shape {
        Some(shape) => (&shape.inverse_root * moved, SHAPED_KL_TOLERANCE),
        None => (moved, EXACT_TOLERANCE),
    };
    let kl = (net.beta / s0).powi(2) * whitened.squared_norm_l2() / 2.0
        + (net.v() - prior.v()).squared_norm_l2() / (2.0 * sigma_v * sigma_v);
    checks.size("kl", stored.kl, kl, tolerance);
    checks.size("r", stored.r, ratio(net, prior), EXACT_TOLERANCE);

    // Any set that G alone decides can serve as B, so its edge may be rounded either way.
    let reference = Reference::new(given, g);
    let unsure = Count::new(reference.above_cut.iter().copied());
    unsure.check(checks, "unsure_rows", stored.unsure_rows);
    if !checks.is_worst("stochastic_error", stored.stochastic_error, 1.0) {
        let edge = (unsure.possible - unsure.certain) as f64 / rows.len() as f64;
        let estimate = ramp_loss(given, &reference, shape.as_ref(), cell);
        estimate.check(
            checks,
            "stochastic_error",
            stored.stochastic_error,
            given.certify.passes.into(),
            allowance + edge,
        );
    }
}
