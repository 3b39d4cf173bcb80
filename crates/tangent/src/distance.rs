//! How far the net is from its twin: the divergence κ, and the norms m and G that limit how far a move can spread.

use std::f64::consts::SQRT_2;
use std::ops::Range;

use faer::Mat;
use nonvac_bounds::tangent::{TangentCell, scales};
use rayon::prelude::*;

use crate::algebra::{
    Gram, NORM_MARGIN, column_squares, largest, pieces, pieces_at_a_time, squared_length, sum_of, vectors_at_a_time,
    weigh_columns,
};
use crate::covariance::Covariance;
use crate::geometry::Geometry;
use crate::linear::Linear;
use crate::net::Net;

/// Beyond this many classes, the widest pair is bounded by the triangle inequality instead of being sought.
const MOST_PAIRED_CLASSES: usize = 1024;

pub struct Distance {
    /// The squared norm of each part of θ: ‖Z‖²_F for each layer, and then ‖M‖²_F for each hidden layer.
    pub squared_norms: Vec<f64>,
    /// For each hidden layer, an m that makes a cell admissible: at least the move of the layer above. It may be ∞.
    pub m: Vec<f64>,
    /// For each hidden layer, its gain G: at least the factor by which it magnifies a change in the layer below. The
    /// first has no layer below, and holds 0.
    pub gains: Vec<f64>,
    /// The largest share of the first layer's ‖Y‖²_F that one unit makes up.
    pub largest_unit_share: f64,
}

impl Distance {
    /// `round_m_up` turns the least admissible m into the one that is used. A certificate needs [`up_to_grid`].
    pub fn new(moves: &[Linear], twin: &Net, geometry: &Geometry, round_m_up: fn(f64) -> f64) -> Self {
        let mut z_norms = Vec::new();
        let mut m_norms = Vec::new();
        let mut largest_unit_share = 0.0;
        for (layer, moved) in moves.iter().enumerate() {
            let sigma = &geometry.sigmas[layer];
            let unit_weights = geometry.unit_weights.get(layer).map(Vec::as_slice);
            let whitened = WhitenedMove::new(moved, sigma, unit_weights);
            if layer == 0 {
                largest_unit_share = largest_share(&whitened.unit_squares);
            }
            let y_norm: f64 = whitened.unit_squares.iter().sum();
            // Z = Ω^(−1/2) Y, and the last layer's Ω is I.
            z_norms.push(match geometry.omegas.get(layer) {
                None => y_norm,
                Some(omega) if omega.is_isotropic() => y_norm / omega.variances[0],
                Some(omega) => squared_norm_of_z(moved, sigma, omega),
            });
            m_norms.extend(whitened.squared_norm_of_m);
        }

        let hidden_layers = || (0..twin.depth()).into_par_iter();
        let m: Vec<f64> = hidden_layers().map(|layer| round_m_up(least_m(moves, geometry, layer))).collect();
        let gains = hidden_layers().map(|layer| gain(twin, geometry, &m, layer)).collect();
        Self { squared_norms: [z_norms, m_norms].concat(), m, gains, largest_unit_share }
    }

    /// Whether some cell is admissible, with a finite κ.
    pub fn is_finite(&self) -> bool {
        self.squared_norms.iter().chain(&self.m).chain(&self.gains).all(|value| value.is_finite())
    }

    /// The divergence κ of the posterior from the prior, at `cell`.
    pub fn kl(&self, cell: &TangentCell) -> f64 {
        self.kl_by_part(cell).iter().sum()
    }

    /// What each layer adds to κ, through its Z and its M together.
    pub fn kl_by_layer(&self, cell: &TangentCell) -> Vec<f64> {
        let mut by_layer = self.kl_by_part(cell);
        let of_each_m = by_layer.split_off(cell.sigma.len());
        for (layer, kl) in of_each_m.into_iter().enumerate() {
            by_layer[layer] += kl;
        }
        by_layer
    }

    fn kl_by_part(&self, cell: &TangentCell) -> Vec<f64> {
        // κ = Σ ‖Z‖²_F/(2σ²) + Σ ‖M‖²_F/(2σ′²)
        let parts = self.squared_norms.iter().zip(variances_by_part(cell));
        parts.map(|(squared_norm, variance)| squared_norm / (2.0 * variance)).collect()
    }
}

/// The variance of the noise on each part of θ: each σ², and then each σ′².
pub fn variances_by_part(cell: &TangentCell) -> Vec<f64> {
    cell.sigma.iter().chain(&cell.sigma_square).map(|sigma| sigma * sigma).collect()
}

/// The least scale on the grid that is at least `needed`, or ∞ if there is none.
pub fn up_to_grid(needed: f64) -> f64 {
    scales().find(|&scale| scale >= needed).unwrap_or(f64::INFINITY)
}

/// The share of their sum that the largest of `squares` makes up, or 0 if that has no value.
pub fn largest_share(squares: &[f64]) -> f64 {
    let share = largest(squares.iter().copied()) / squares.iter().sum::<f64>();
    if share.is_finite() { share } else { 0.0 }
}

/// The norms of Y = ΔW̄ Σ^(−1/2), a layer's move in units of the noise on its inputs.
struct WhitenedMove {
    /// The squared length of each row of Y.
    unit_squares: Vec<f64>,
    /// For a hidden layer, the squared norm of M = YᵀDY.
    squared_norm_of_m: Option<f64>,
}

impl WhitenedMove {
    /// Only a hidden layer has `unit_weights`.
    fn new(moved: &Linear, sigma: &Covariance, unit_weights: Option<&[f64]>) -> Self {
        let (inputs, outputs) = (moved.barred_inputs(), moved.outputs());
        let y_transposed = |units, inputs| sigma.whiten(moved.transposed(units, inputs).as_ref());

        // Whitening by a shaped Σ is costly, so M is then summed in the same pass, from each unit's row of Y.
        let mut summed_m = (unit_weights.is_some() && !sigma.is_isotropic()).then(|| Gram::zeros(inputs));
        let mut unit_squares = Vec::with_capacity(outputs);
        for round in moved.panels().chunks(pieces_at_a_time()) {
            let whitened: Vec<Mat<f64>> =
                round.par_iter().map(|units| y_transposed(units.clone(), 0..inputs)).collect();
            for (units, y) in round.iter().zip(whitened) {
                unit_squares.extend(column_squares(&y));
                if let (Some(m), Some(d)) = (&mut summed_m, unit_weights) {
                    m.add(weigh_columns(&y, &d[units.clone()]).as_ref());
                }
            }
        }

        let squared_norm_of_m = match (unit_weights, summed_m) {
            (None, _) => None,
            (Some(_), Some(m)) => Some(m.squared_norm()),
            // There may be too many inputs to hold M, and D^(1/2) Y Yᵀ D^(1/2) has the same norm.
            (Some(d), None) => {
                let weighted =
                    |inputs, units: Range<usize>| weigh_columns(&y_transposed(units.clone(), inputs), &d[units]);
                Some(Gram::of_smaller_side([inputs, outputs], weighted).squared_norm())
            }
        };
        Self { unit_squares, squared_norm_of_m }
    }
}

/// The squared norm of Z = Ω^(−1/2) ΔW̄ Σ^(−1/2).
fn squared_norm_of_z(moved: &Linear, sigma: &Covariance, omega: &Covariance) -> f64 {
    let (inputs, outputs) = (moved.barred_inputs(), moved.outputs());
    // Only an isotropic Σ can whiten a few inputs at a time.
    let inputs_at_a_time = if sigma.is_isotropic() { vectors_at_a_time(outputs) } else { inputs };
    let mut sum = 0.0;
    for some_inputs in pieces(inputs, inputs_at_a_time) {
        let y_transposed = sigma.whiten(moved.transposed(0..outputs, some_inputs).as_ref());
        let z = omega.whiten(y_transposed.transpose());
        sum += column_squares(&z).sum::<f64>();
    }
    sum
}

/// The least m with which a cell is admissible for one hidden layer, rounded up.
fn least_m(moves: &[Linear], geometry: &Geometry, layer: usize) -> f64 {
    let d = &geometry.unit_weights[layer];
    let move_above = &moves[layer + 1];
    let is_last_hidden_layer = layer + 2 == moves.len();
    if is_last_hidden_layer {
        // m ≥ ‖(1_y − 1_k)ᵀ ΔW D^(−1/2)‖ / √2, for all classes y and k
        widest_pair(move_above, d) / SQRT_2 * NORM_MARGIN
    } else {
        // m ≥ ‖ΔW D^(−1/2)‖₂
        spectral_norm_upper(move_above, &vec![1.0; move_above.outputs()], d)
    }
}

/// The gain G of one hidden layer, rounded up.
fn gain(twin: &Net, geometry: &Geometry, m: &[f64], layer: usize) -> f64 {
    if layer == 0 {
        return 0.0;
    }
    let d = &geometry.unit_weights[layer];
    let d_below = &geometry.unit_weights[layer - 1];
    // G_ℓ = Λ ( ‖D_ℓ^(1/2) W_ℓ D_{ℓ−1}^(−1/2)‖₂ + m_{ℓ−1} √(max d_ℓ) )
    let through_twin = spectral_norm_upper(&twin.layers[layer], d, d_below);
    let through_move = m[layer - 1] * largest(d.iter().copied()).sqrt();
    twin.minorant.lipschitz() * (through_twin + through_move)
}

/// At least the spectral norm of D_out^(1/2) W D_in^(−1/2), where W is `layer` without its bias.
fn spectral_norm_upper(layer: &Linear, d_out: &[f64], d_in: &[f64]) -> f64 {
    let gram = Gram::of_smaller_side([layer.inputs(), layer.outputs()], |inputs, outputs| {
        let weights = layer.transposed(outputs.clone(), inputs.clone());
        let (d_in, d_out) = (&d_in[inputs], &d_out[outputs]);
        Mat::from_fn(d_in.len(), d_out.len(), |input, output| {
            weights[(input, output)] * (d_out[output] / d_in[input]).sqrt()
        })
    });
    gram.spectral_norm_upper()
}

/// At least the largest distance between two classes' rows of ΔW D^(−1/2).
fn widest_pair(moved: &Linear, d: &[f64]) -> f64 {
    let scaled_row = |class: usize| {
        let mut row = vec![0.0; d.len()];
        moved.add_row(class, 0, 1.0, &mut row);
        for (weight, d) in row.iter_mut().zip(d) {
            *weight /= d.sqrt();
        }
        row
    };
    let classes = moved.outputs();
    if classes > MOST_PAIRED_CLASSES {
        let squared_lengths = (0..classes).map(|class| squared_length(&scaled_row(class)));
        return 2.0 * largest(squared_lengths).sqrt();
    }

    let rows: Vec<Vec<f64>> = (0..classes).map(scaled_row).collect();
    let mut squared_distances = Vec::new();
    for class in 0..classes {
        for rival in 0..class {
            squared_distances.push(sum_of(&rows[class], &rows[rival], |a, b| (a - b) * (a - b)));
        }
    }
    largest(squared_distances).sqrt()
}
