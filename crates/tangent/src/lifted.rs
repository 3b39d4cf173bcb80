//! The net as a point in its twin's lifted space, and what that point gives on blocks of held-out rows.

use std::f64::consts::SQRT_2;

use faer::Mat;
use nonvac_bounds::Minorant;
use nonvac_core::{Inputs, Rows};

use crate::activation::{relu_minorant, slope};
use crate::algebra::{dot, largest, squared_length, sum_of};
use crate::distance::{Distance, up_to_grid};
use crate::geometry::{Effort, Geometry};
use crate::line::{HiddenTerms, NetTerms, Pairs};
use crate::linear::{Block, Linear};
use crate::net::{Model, Net, Stop};
use crate::rounding::Rounding;

/// All that is known of a net and its twin before any held-out row is looked at.
pub struct Lifted<'a> {
    pub twin: Net<'a>,
    /// The move ΔW̄ of each layer.
    pub moves: Vec<Linear<'a>>,
    pub geometry: Geometry,
    pub distance: Distance,
    pub rounding: Rounding,
}

impl<'a> Lifted<'a> {
    /// `None` if stopped. The nets must be [comparable](Model::is_comparable).
    pub fn new(net: Model<'a>, twin: Model<'a>, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let twin = Net::new(twin);
        let geometry = Geometry::new(&twin, seen, effort, stop)?;
        if stop() {
            return None;
        }
        let moves = Net::new(net).moves_from(&twin);
        let distance = Distance::new(&moves, &twin, &geometry, up_to_grid);
        Some(Self { twin, moves, geometry, distance, rounding: Rounding::new(net) })
    }

    /// Passes the rows at `places` forward through the twin.
    pub fn view(&self, rows: &Rows, places: &[usize]) -> View<'_> {
        let trace = self.twin.forward(Block::read(rows.inputs(), places));

        let mut shifts = Vec::new();
        let mut rhos = Vec::new();
        for (layer, h) in trace.inputs.iter().enumerate() {
            // z = ΔW̄h̄
            shifts.push(self.moves[layer].apply(h));
            rhos.push(self.rho(layer, h));
        }

        let mut squared_shifts = Vec::new();
        let mut slopes = Vec::new();
        for (layer, d) in self.geometry.unit_weights.iter().enumerate() {
            // ‖z‖²_D = Σⱼ dⱼzⱼ²
            let squared_shift = |row| sum_of(shifts[layer].col_as_slice(row), d, |z, d| d * z * z);
            squared_shifts.push((0..places.len()).map(squared_shift).collect());
            slopes.push(trace.outputs[layer].map(|&a| slope(self.twin.minorant, a)));
        }

        let mut allowances = Vec::with_capacity(places.len());
        for row in 0..places.len() {
            let input_lengths = trace.inputs.iter().map(|h| h.squared_length(row).sqrt());
            allowances.push(self.rounding.allowance(input_lengths));
        }

        let labels = places.iter().map(|&place| rows.labels()[place] as usize).collect();
        View { lifted: self, labels, outputs: trace.outputs, shifts, rhos, slopes, squared_shifts, allowances }
    }

    /// For each row of a layer's input, ρ = h̄ᵀΣh̄.
    fn rho(&self, layer: usize, h: &Block) -> Vec<f64> {
        let (sigma, linear) = (&self.geometry.sigmas[layer], &self.twin.layers[layer]);
        if sigma.is_isotropic() {
            // This way also takes sparse rows.
            return (0..h.rows()).map(|row| sigma.variances[0] * linear.barred_squared_length(h, row)).collect();
        }
        sigma.variances_along(&linear.barred(h))
    }
}

/// A block of rows after the forward pass: all of their lines that does not depend on the rival.
///
/// Rows are counted from the start of the block. Each matrix has a column for each of them.
pub struct View<'a> {
    lifted: &'a Lifted<'a>,
    labels: Vec<usize>,
    /// For each layer, the twin's outputs a.
    outputs: Vec<Mat<f64>>,
    /// For each layer, the shift z that its own move adds to those outputs.
    shifts: Vec<Mat<f64>>,
    /// For each layer, each row's ρ.
    rhos: Vec<Vec<f64>>,
    /// For each hidden layer, the slopes φ′(a).
    slopes: Vec<Mat<f64>>,
    /// For each hidden layer, each row's ‖z‖²_D.
    squared_shifts: Vec<Vec<f64>>,
    /// For each row, what `f32` rounding could take from the net's lead.
    pub allowances: Vec<f64>,
}

impl View<'_> {
    /// The twin's lead over one rival.
    pub fn lead(&self, row: usize, rival: usize) -> f64 {
        let scores = self.outputs[self.lifted.twin.depth()].col_as_slice(row);
        scores[self.labels[row]] - scores[rival]
    }

    pub fn rivals(&self, row: usize) -> impl Iterator<Item = usize> {
        (0..self.lifted.twin.classes()).filter(move |&class| class != self.labels[row])
    }

    /// The `count` rivals over which the twin's lead is least, the nearest first.
    pub fn nearest_rivals(&self, row: usize, count: usize) -> Vec<usize> {
        let nearer_first = |&a: &usize, &b: &usize| self.lead(row, a).total_cmp(&self.lead(row, b)).then(a.cmp(&b));
        let mut rivals: Vec<usize> = self.rivals(row).collect();
        rivals.select_nth_unstable_by(count - 1, nearer_first);
        rivals.truncate(count);
        rivals.sort_unstable_by(nearer_first);
        rivals
    }

    /// Measures each (row, rival) that is `wanted`, with the minorant that has this `q`.
    pub fn pairs(&self, wanted: &[(usize, usize)], q: f64) -> Pairs {
        let mut pairs = Pairs::default();
        for some in wanted.chunks(self.lifted.twin.block_rows()) {
            pairs.append(self.backward(some, q));
        }
        pairs
    }

    /// Passes each pair's lead down through the twin, from the scores to the first layer. This is step 1 of the proof.
    fn backward(&self, wanted: &[(usize, usize)], q: f64) -> Pairs {
        let Lifted { twin, geometry, distance, .. } = self.lifted;
        let depth = twin.depth();

        // The last layer, where g = 1_y − 1_k.
        let mut net = Vec::with_capacity(wanted.len());
        for &(row, rival) in wanted {
            // g·a + g·z
            let z = self.shifts[depth].col_as_slice(row);
            let tangent = self.lead(row, rival) + (z[self.labels[row]] - z[rival]) - self.allowances[row];
            net.push(NetTerms { tangent, kinks: 0.0, last_rho: self.rhos[depth][row] });
        }
        if depth == 0 {
            // A linear probe's lead is affine in its move, so the line is complete.
            return Pairs { net, hidden: Vec::new() };
        }

        // There is a column for each pair. In each hidden layer it holds c at first, and then g.
        let mut columns = twin.last().pull_back_leads(wanted.iter().map(|&(row, rival)| [self.labels[row], rival]));
        let mut lengths_of_g_above = vec![SQRT_2; wanted.len()];
        let mut hidden = vec![HiddenTerms::default(); wanted.len() * depth];
        for layer in (0..depth).rev() {
            for (pair, &(row, _)) in wanted.iter().enumerate() {
                let terms = &mut hidden[pair * depth + layer];
                terms.rho = self.rhos[layer][row];
                terms.squared_shift = self.squared_shifts[layer][row];
                // cross = Λ m ‖g of the layer above‖
                terms.cross = twin.minorant.lipschitz() * distance.m[layer] * lengths_of_g_above[pair];

                let c = columns.col_as_slice_mut(pair);
                // bend = q · maxⱼ |cⱼ|/dⱼ
                terms.bend = q * largest(c.iter().zip(&geometry.unit_weights[layer]).map(|(c, d)| c.abs() / d));
                net[pair].kinks += self.turn_c_into_g(layer, row, terms.bend, c);

                let g = columns.col_as_slice(pair);
                // The tangent gains g·z.
                net[pair].tangent += dot(g, self.shifts[layer].col_as_slice(row));
                lengths_of_g_above[pair] = squared_length(g).sqrt();
            }
            // gᵀΩg, for all pairs in one product
            for (pair, squared_gradient) in geometry.omegas[layer].variances_along(&columns).into_iter().enumerate() {
                hidden[pair * depth + layer].squared_gradient = squared_gradient;
            }
            if layer > 0 {
                // The layer below has c = Wᵀg.
                columns = twin.layers[layer].pull_back(&columns);
            }
        }
        Pairs { net, hidden }
    }

    /// Replaces each unit's cⱼ in `column` by the slope gⱼ of its minorant, and gives the sum of their gaps eⱼ.
    fn turn_c_into_g(&self, layer: usize, row: usize, bend: f64, column: &mut [f64]) -> f64 {
        match self.lifted.twin.minorant {
            Minorant::Gelu | Minorant::Erf | Minorant::Tanh | Minorant::Identity => {
                // A smooth activation has g = c · φ′(a), and no gap.
                for (c, slope) in column.iter_mut().zip(self.slopes[layer].col_as_slice(row)) {
                    *c *= slope;
                }
                0.0
            }
            Minorant::Relu => {
                let a = self.outputs[layer].col_as_slice(row);
                let d = &self.lifted.geometry.unit_weights[layer];
                let mut gaps = 0.0;
                for unit in 0..column.len() {
                    let (g, gap) = relu_minorant(column[unit], a[unit], bend * d[unit]);
                    column[unit] = g;
                    gaps += gap;
                }
                gaps
            }
        }
    }
}
