//! The matrices Σ, Ω and D, which shape the noise to the data.
//!
//! The theorem holds for any that the twin and the seen rows decide, so nothing else reaches this module. The choices
//! made here only affect how tight the bound is.

use faer::Mat;
use nonvac_core::Inputs;
use rayon::prelude::*;

use crate::activation::slope;
use crate::algebra::{Gram, column_squares, pieces_at_a_time, weigh_columns};
use crate::covariance::{Covariance, Moment};
use crate::doubtful::{Doubtful, most_doubtful};
use crate::linear::Block;
use crate::net::{Net, Stop};

/// Beyond this many inputs a later layer's Σ is a multiple of I, since its eigenvectors would cost too much.
const MOST_SHAPED_UNITS: usize = 2048;
/// Ω costs width² for each row and class. Beyond this much for each row, it is I.
const MOST_WORK_FOR_OMEGA: usize = 1 << 22;
/// For a larger net, a pass over all seen rows would cost a good part of its training.
const MOST_WEIGHTS_FOR_ALL_ROWS: usize = 1 << 19;

// How strongly each matrix leans against its second moment. A power of 0 would give a multiple of I.
const POWER_OF_FIRST_SIGMA: f64 = 0.4;
const POWER_OF_LATER_SIGMA: f64 = 0.5;
const POWER_OF_OMEGA: f64 = 1.0 / 3.0;

/// What the geometry is for, which decides how many seen rows shape it.
#[derive(Clone, Copy)]
pub enum Effort {
    Certificate,
    /// A guess at the threshold, for which fewer rows will do.
    Guess,
}

pub struct Geometry {
    /// For each layer, the covariance Σ of the noise over its inputs.
    pub sigmas: Vec<Covariance>,
    /// For each hidden layer, the covariance Ω of the noise over its units. The last layer's is I.
    pub omegas: Vec<Covariance>,
    /// For each hidden layer, the diagonal d of D: how much a move of each unit counts.
    pub unit_weights: Vec<Vec<f64>>,
}

impl Geometry {
    /// `None` if stopped.
    pub fn new(twin: &Net, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let rows = doubtful_rows(twin, seen, effort, stop)?;

        // Shares are added in the order of their rows, so the size of a round changes no bit.
        let mut sums = Sums::zeros(twin);
        for round in rows.chunks(twin.block_rows() * pieces_at_a_time()) {
            if stop() {
                return None;
            }
            let blocks = round.par_chunks(twin.block_rows());
            let shares: Vec<BlockShare> = blocks.map(|block| BlockShare::new(twin, seen, block)).collect();
            for share in shares {
                sums.add(share);
            }
        }

        // Σ is scaled so that ρ = h̄ᵀΣh̄ is 1 on average over these rows.
        let sigma = |(layer, moment): (usize, Moment)| {
            let power = if layer == 0 { POWER_OF_FIRST_SIGMA } else { POWER_OF_LATER_SIGMA };
            Covariance::against(moment, power, 1.0)
        };
        // Ω is scaled so that gᵀΩg is ‖g‖² on average.
        let omega = |moment: Moment| {
            let trace = moment.trace;
            Covariance::against(moment, POWER_OF_OMEGA, trace)
        };
        let (sigmas, omegas) = rayon::join(
            || sums.inputs.into_par_iter().enumerate().map(sigma).collect(),
            || sums.gradients.into_par_iter().map(omega).collect(),
        );
        let unit_weights = sums.pulls.iter().map(|pulls| unit_weights(pulls)).collect();
        Some(Self { sigmas, omegas, unit_weights })
    }
}

/// The seen rows that shape the noise, with their weights. `None` if stopped.
fn doubtful_rows(twin: &Net, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Vec<Doubtful>> {
    let weights: usize = twin.layers.iter().map(|layer| layer.inputs() * layer.outputs()).sum();
    let is_large = weights > MOST_WEIGHTS_FOR_ALL_ROWS;
    let (looked_at, kept) = match effort {
        Effort::Certificate if is_large => (16384, 8192),
        Effort::Certificate => (usize::MAX, 8192),
        Effort::Guess if is_large => (4096, 3072),
        Effort::Guess => (16384, 4096),
    };
    let blocks = twin.map_blocks(seen.len().min(looked_at), stop, |block| {
        let trace = twin.forward(Block::read(seen, block));
        let mut rows = Vec::with_capacity(block.len());
        for (column, &row) in block.iter().enumerate() {
            rows.push(Doubtful::new(row, trace.scores(column)));
        }
        rows
    })?;
    Some(most_doubtful(blocks.into_iter().flatten().collect(), kept))
}

/// The diagonal of D, from each unit's mean c². Units on which the lead depends more count more.
fn unit_weights(pulls: &[f64]) -> Vec<f64> {
    let sizes: Vec<f64> = pulls.iter().map(|pull| pull.sqrt() + 1e-30).collect();
    let mean = sizes.iter().sum::<f64>() / sizes.len() as f64;
    // dⱼ = (the root mean square of cⱼ) / (its mean over units) + 0.1
    sizes.iter().map(|size| size / mean + 0.1).collect()
}

/// Whether a layer's Σ is worth more than a multiple of I.
fn has_shaped_sigma(twin: &Net, layer: usize) -> bool {
    let most = if layer == 0 { Block::MOST_DENSE_FEATURES } else { MOST_SHAPED_UNITS };
    twin.layers[layer].inputs() <= most
}

/// Whether a hidden layer's Ω is worth more than I.
fn has_shaped_omega(twin: &Net, layer: usize) -> bool {
    twin.layers[layer].outputs().pow(2).saturating_mul(twin.classes()) <= MOST_WORK_FOR_OMEGA
}

/// Weighted sums over the doubtful rows.
///
/// On each row, the difference of the twin's top two scores is passed down through the twin. Its gradient by a hidden
/// layer's values h is c, and by that layer's outputs a it is g.
struct Sums {
    /// For each layer, the second moment of h̄.
    inputs: Vec<Moment>,
    /// For each hidden layer, the second moment of g.
    gradients: Vec<Moment>,
    /// For each hidden layer, each unit's c².
    pulls: Vec<Vec<f64>>,
}

impl Sums {
    fn zeros(twin: &Net) -> Self {
        let moment = |is_shaped: bool, size| Moment { matrix: is_shaped.then(|| Gram::zeros(size)), trace: 0.0 };
        let mut sums = Self { inputs: Vec::new(), gradients: Vec::new(), pulls: Vec::new() };
        for (index, layer) in twin.layers.iter().enumerate() {
            sums.inputs.push(moment(has_shaped_sigma(twin, index), layer.barred_inputs()));
        }
        for (index, layer) in twin.hidden_layers().iter().enumerate() {
            sums.gradients.push(moment(has_shaped_omega(twin, index), layer.outputs()));
            sums.pulls.push(vec![0.0; layer.outputs()]);
        }
        sums
    }

    fn add(&mut self, share: BlockShare) {
        for (moment, share) in self.inputs.iter_mut().zip(share.inputs) {
            share.add_to(moment);
        }
        for (moment, share) in self.gradients.iter_mut().zip(share.gradients) {
            share.add_to(moment);
        }
        for (sums, pulls) in self.pulls.iter_mut().zip(share.pulls) {
            for (sum, pull) in sums.iter_mut().zip(pulls) {
                *sum += pull;
            }
        }
    }
}

/// What one block of rows adds to a [`Moment`].
#[derive(Clone, Default)]
struct MomentShare {
    /// Each row's vector times the root of its weight, if the moment has a matrix.
    columns: Option<Mat<f64>>,
    trace: f64,
}

impl MomentShare {
    fn add_to(self, moment: &mut Moment) {
        moment.trace += self.trace;
        if let (Some(matrix), Some(columns)) = (&mut moment.matrix, self.columns) {
            matrix.add(columns.as_ref());
        }
    }
}

/// What one block of rows adds to the [`Sums`].
struct BlockShare {
    inputs: Vec<MomentShare>,
    gradients: Vec<MomentShare>,
    pulls: Vec<Vec<f64>>,
}

impl BlockShare {
    fn new(twin: &Net, seen: &Inputs, rows: &[Doubtful]) -> Self {
        let places: Vec<usize> = rows.iter().map(|row| row.row).collect();
        let weights: Vec<f64> = rows.iter().map(|row| row.weight).collect();
        let forward = twin.forward(Block::read(seen, &places));

        let mut inputs = Vec::new();
        for (index, layer) in twin.layers.iter().enumerate() {
            let h = &forward.inputs[index];
            let columns = has_shaped_sigma(twin, index).then(|| weigh_columns(&layer.barred(h), &weights));
            let trace = (0..rows.len()).map(|row| weights[row] * layer.barred_squared_length(h, row)).sum();
            inputs.push(MomentShare { columns, trace });
        }

        let mut gradients = vec![MomentShare::default(); twin.depth()];
        let mut pulls = vec![Vec::new(); twin.depth()];
        let mut c = weigh_columns(&twin.last().pull_back_leads(rows.iter().map(|row| row.classes)), &weights);
        for layer in (0..twin.depth()).rev() {
            pulls[layer] = c.row_iter().map(|unit| unit.iter().map(|c| c * c).sum()).collect();
            let is_shaped = has_shaped_omega(twin, layer);
            if layer == 0 && !is_shaped {
                // Its Ω is I, and no layer below needs its g.
                break;
            }
            // g = c · φ′(a)
            let a = &forward.outputs[layer];
            let g =
                Mat::from_fn(c.nrows(), c.ncols(), |unit, row| c[(unit, row)] * slope(twin.minorant, a[(unit, row)]));
            if layer > 0 {
                c = twin.layers[layer].pull_back(&g);
            }
            let trace = column_squares(&g).sum();
            gradients[layer] = MomentShare { columns: is_shaped.then_some(g), trace };
        }
        Self { inputs, gradients, pulls }
    }
}
