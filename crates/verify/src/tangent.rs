//! The tangent certificate at its stored cell: m, κ and the loss.

use faer::Mat;
use nonvac_bounds::tangent::{Tangent, TangentCell, log_cells};
use nonvac_core::{Inputs, Rows};
use rayon::prelude::*;

use crate::activation::cdf;
use crate::checks::{Checks, Stop};
use crate::convolution;
use crate::counts::Rounding;
use crate::geometry::Geometry;
use crate::lifted::{KL_TOLERANCE, LOSS_TOLERANCE, twin_and_move};
use crate::net::{Net, Pass, blocks, most};

fn spectral_norm(matrix: &Mat<f64>) -> f64 {
    matrix.singular_values().map_or(f64::INFINITY, |values| most(values.into_iter()))
}

struct Theorem<'a> {
    twin: Net,
    /// The net's weights less the twin's, ΔW̄, for each layer.
    moved: Net,
    geometry: Geometry,
    cell: &'a TangentCell,
}

impl Theorem<'_> {
    /// The least m that the theorem allows for a hidden layer.
    fn least_m(&self, layer: usize) -> f64 {
        let (above, d) = (self.moved.weights(layer + 1), &self.geometry.d[layer]);
        let scaled = Mat::from_fn(d.len(), above.nrows(), |unit, output| above[(output, unit)] / d[unit].sqrt());
        if layer + 1 < self.twin.depth() {
            return spectral_norm(&scaled);
        }
        let widest = |y: usize| most((0..=y).map(|k| (scaled.col(y) - scaled.col(k)).norm_l2()));
        most((0..scaled.ncols()).into_par_iter().map(widest).collect::<Vec<_>>().into_iter()) / 2_f64.sqrt()
    }

    /// The gain G and the scale τ of each hidden layer.
    fn gains(&self) -> Vec<(f64, f64)> {
        let (TangentCell { zeta, m, .. }, d) = (self.cell, &self.geometry.d);
        let mut gains = Vec::from_iter(zeta.first().map(|&zeta| (0.0, zeta)));
        for layer in 1..self.twin.depth() {
            let w = self.twin.weights(layer);
            let scaled =
                Mat::from_fn(w.nrows(), w.ncols(), |i, j| d[layer][i].sqrt() * w[(i, j)] / d[layer - 1][j].sqrt());
            let gain = self.twin.activation.declared().lipschitz()
                * (spectral_norm(&scaled) + m[layer - 1] * most(d[layer].iter().copied()).sqrt());
            gains.push((gain, zeta[layer] + gain * gains[layer - 1].1));
        }
        gains
    }

    /// κ, and the largest share of the first layer's ‖Y‖² in one unit.
    fn kl(&self) -> (f64, f64) {
        let (mut kl, mut share) = (0.0, 0.0);
        for (layer, moved) in self.moved.layers.iter().enumerate() {
            // With A = ΔW̄ Σ⁻¹ ΔW̄ᵀ, ‖Z‖² is the trace of Ω⁻¹A, and ‖M‖² the sum of dᵢdⱼAᵢⱼ².
            let divided = self.geometry.sigma[layer].divide(moved);
            let units: Vec<f64> = divided.row_iter().zip(moved.row_iter()).map(|(a, b)| a * b.transpose()).collect();
            let total: f64 = units.iter().sum();
            let other = self.geometry.omega[layer].divide(&moved.transpose().to_owned());
            let square: f64 = divided.row_iter().zip(other.col_iter()).map(|(a, b)| a * b).sum();
            kl += square / (2.0 * self.cell.sigma[layer].powi(2));
            if layer == 0 && total > 0.0 {
                share = most(units.into_iter()) / total;
            }
            if let Some(d) = self.geometry.d.get(layer) {
                let of_rows = |start: usize| {
                    let part = divided.get(start..d.len().min(start + 100), ..) * moved.transpose();
                    let entries = (0..d.len()).flat_map(|j| (0..part.nrows()).map(move |i| (i, j)));
                    entries.map(|(i, j)| d[start + i] * d[j] * part[(i, j)].powi(2)).sum::<f64>()
                };
                let parts: Vec<f64> = (0..d.len()).into_par_iter().step_by(100).map(of_rows).collect();
                kl += parts.iter().sum::<f64>() / (2.0 * self.cell.sigma_square[layer].powi(2));
            }
        }
        (kl, share)
    }

    /// μ and s² for each row of a block, against the rival that `pairs` has beside its label. `head` is Vᵀ.
    fn lines(
        &self,
        pairs: &[[usize; 2]],
        head: &Mat<f64>,
        layers: &[Measured],
        gains: &[(f64, f64)],
    ) -> Vec<(f64, f64)> {
        let (cell, activation, last) = (self.cell, self.twin.activation, &layers[self.twin.depth()]);
        let start = |(row, &[label, rival]): (usize, &[usize; 2])| {
            let score = |class: usize| last.pass.output[(class, row)] + last.z[(class, row)];
            (score(label) - score(rival), cell.sigma[self.twin.depth()].powi(2) * 2.0 * last.rho[row])
        };
        let mut lines: Vec<(f64, f64)> = pairs.iter().enumerate().map(start).collect();
        // Above the last hidden layer g is 1_y − 1_k, which is not written out, since there may be many classes.
        let mut g: Option<Mat<f64>> = None;
        let mut carries = vec![0.0; lines.len()];
        for layer in (0..self.twin.depth()).rev() {
            let (Measured { pass, slopes, z, rho }, d, (gain, tau)) =
                (&layers[layer], &self.geometry.d[layer], gains[layer]);
            let c = match &g {
                Some(g) => self.twin.weights(layer + 1).transpose() * g,
                None => {
                    Mat::from_fn(d.len(), pairs.len(), |j, row| head[(j, pairs[row][0])] - head[(j, pairs[row][1])])
                }
            };
            let mut below = Mat::zeros(c.nrows(), c.ncols());
            for (row, (mu, variance)) in lines.iter_mut().enumerate() {
                let bend = cell.q * most((0..d.len()).map(|j| c[(j, row)].abs() / d[j]));
                let length_of_g = g.as_ref().map_or(2_f64.sqrt(), |g| g.col(row).norm_l2());
                let cross = activation.declared().lipschitz() * cell.m[layer] * length_of_g;
                let total = bend + cross / (2.0 * tau) + carries[row];
                let b = total * tau / cell.zeta[layer];
                if layer > 0 {
                    carries[row] = total * tau * gain / gains[layer - 1].1;
                }
                for j in 0..d.len() {
                    let (slope, e) =
                        activation.minorant(c[(j, row)], pass.output[(j, row)], slopes[(j, row)], bend * d[j]);
                    below[(j, row)] = slope;
                    *mu += slope * z[(j, row)] - b * d[j] * z[(j, row)].powi(2) - e;
                }
                *mu -= cross * tau / 2.0;
                *variance += (cell.sigma_square[layer] * b * rho[row]).powi(2);
            }
            for (row, form) in self.geometry.omega[layer].forms(&below).into_iter().enumerate() {
                lines[row].1 += cell.sigma[layer].powi(2) * form * rho[row];
            }
            g = Some(below);
        }
        lines
    }

    /// `None` if stopped.
    fn loss(&self, rows: &Rows, rounding: &Rounding, stop: Stop) -> Option<f64> {
        let (gains, classes) = (self.gains(), self.twin.outputs());
        let head = self.twin.v().transpose().to_owned();
        let of_block = blocks(&self.twin, rows.inputs()).map(|(range, block)| {
            let (labels, passes) = (&rows.labels()[range], self.twin.forward(block));
            let doubts: Vec<f64> = (0..labels.len()).map(|row| rounding.doubt(&passes, row)).collect();
            let measure = |(layer, pass): (usize, Pass)| {
                let (z, rho) = (pass.image(&self.moved.layers[layer]), self.geometry.sigma[layer].forms(&pass.input));
                let slopes = pass.output.map(|&a| self.twin.activation.slope(a));
                Measured { pass, slopes, z, rho }
            };
            let layers: Vec<Measured> = passes.into_iter().enumerate().map(measure).collect();
            let mut sums = vec![0.0; labels.len()];
            for step in 1..classes {
                if stop() {
                    return None;
                }
                let pairs: Vec<[usize; 2]> =
                    labels.iter().map(|&y| [y as usize, (y as usize + step) % classes]).collect();
                for (row, (mu, variance)) in self.lines(&pairs, &head, &layers, &gains).into_iter().enumerate() {
                    let term = cdf(self.cell.t - (mu - doubts[row]) / variance.sqrt());
                    sums[row] += if term.is_nan() || !(mu + variance).is_finite() { 1.0 } else { term };
                }
            }
            Some(sums.iter().map(|sum: &f64| sum.min(1.0)).sum::<f64>())
        });
        Some(of_block.collect::<Option<Vec<f64>>>()?.iter().sum::<f64>() / rows.len() as f64)
    }
}

/// One of the twin's layers on a block.
struct Measured {
    pass: Pass,
    /// φ′ of its output.
    slopes: Mat<f64>,
    z: Mat<f64>,
    rho: Vec<f64>,
}

pub fn check_tangent(checks: Checks, stored: &Tangent, [net, twin]: [&Net; 2], seen: &Inputs, rows: &Rows, stop: Stop) {
    checks.equal("rows", stored.rows, rows.len() as u64);
    let Some(cell) = &stored.cell else {
        checks.require("cell", true, "none is stored, which gives the worst bound");
        return;
    };
    if net.convolution.is_some() {
        return convolution::check_cell(checks, stored, cell, [net, twin], seen, rows, stop);
    }
    let (depth, minorant) = (net.depth(), net.activation.declared());
    let is_declared = cell.is_declared(depth, minorant);
    if !checks.declared(is_declared, format!("t {}, q {} and {} scales", cell.t, cell.q, 4 * depth + 1)) {
        return;
    }
    let mut price = log_cells(depth, minorant);
    if depth == 0 {
        // A probe's record may also pay for the values of q of an activation that it names, which does no harm.
        price = price.max(stored.log_cells);
    }
    checks.close("log_cells", stored.log_cells, price, 1e-12);

    let rounding = Rounding::new(net);
    let (twin, moved) = twin_and_move([net, twin]);
    let Some(geometry) = Geometry::new(&twin, seen, stop) else { return };
    let theorem = Theorem { twin, moved, geometry, cell };
    let needed: Vec<f64> = (0..depth).map(|layer| theorem.least_m(layer)).collect();
    let holds = cell.m.iter().zip(&needed).all(|(m, needed)| m >= needed);
    checks.require("m", holds, format!("stored {:.6?}, and at least {needed:.6?} is needed", cell.m));
    let (kl, share) = theorem.kl();
    checks.size("kl", stored.kl, kl, KL_TOLERANCE);
    checks.close("largest_unit_share", stored.largest_unit_share, share, KL_TOLERANCE);
    if let Some(loss) = theorem.loss(rows, &rounding, stop) {
        checks.close("loss", stored.loss, loss, LOSS_TOLERANCE);
    }
}
