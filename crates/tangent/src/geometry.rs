//! Σ and D. Only the twin and the seen rows reach this module, as the theorem requires.

use faer::Mat;
use nonvac_data::Inputs;
use rayon::prelude::*;

use crate::activation::slope;
use crate::algebra::{Gram, dot, product};
use crate::linear::{Block, Linear};
use crate::net::{Net, Stop};

/// Beyond this many inputs a hidden layer's Σ is a multiple of I, since its eigenvectors would cost too much.
const MOST_SHAPED_UNITS: usize = 2048;

/// Σ for one layer's inputs.
pub struct Shape {
    /// An eigenvector in each column. `None` for a multiple of I.
    pub basis: Option<Mat<f64>>,
    /// The eigenvalues, or the one multiple.
    pub variances: Vec<f64>,
}

impl Shape {
    /// A negative power of the second moment C, scaled so that tr(ΣC) = 1.
    fn new(moment: Moment, is_first: bool) -> Self {
        let Some((spectrum, basis)) = moment.whole.filter(|_| moment.trace > 0.0).and_then(|whole| whole.eigen())
        else {
            let variance = moment.trace.recip();
            return Self { basis: None, variances: vec![if variance.is_normal() { variance } else { 1.0 }] };
        };
        let spectrum: Vec<f64> = spectrum.iter().map(|value| value.max(1e-30)).collect();
        let mean = spectrum.iter().sum::<f64>() / spectrum.len() as f64;
        let (power, floor) = if is_first { (1.0 / 3.0, 0.01) } else { (0.5, 0.03) };
        let unscaled: Vec<f64> = spectrum.iter().map(|value| libm::pow(value / mean + floor, -power)).collect();
        let trace = dot(&unscaled, &spectrum);
        Self { basis: Some(basis), variances: unscaled.iter().map(|variance| variance / trace).collect() }
    }

    /// ρ = h̄ᵀΣh̄ for each row.
    pub fn rho(&self, block: &Block, layer: &Linear) -> Vec<f64> {
        let Some(basis) = &self.basis else {
            return (0..block.rows()).map(|row| self.variances[0] * barred_square(block, row, layer)).collect();
        };
        let squares = product(basis.transpose(), block.barred(basis.nrows()).as_ref()).map(|value| value * value);
        (0..block.rows()).map(|row| dot(squares.col_as_slice(row), &self.variances)).collect()
    }

    /// Rows of ΔW̄ Σ^(−1/2), given and returned as columns. It is taken in Σ's own basis, which changes no norm.
    /// Parts of rows will do if Σ [is a multiple of I](Self::is_round).
    pub fn whiten(&self, rows: Mat<f64>) -> Mat<f64> {
        let Some(basis) = &self.basis else { return rows * self.variances[0].sqrt().recip() };
        let turned = product(basis.transpose(), rows.as_ref());
        let scales: Vec<f64> = self.variances.iter().map(|variance| variance.sqrt().recip()).collect();
        Mat::from_fn(turned.nrows(), turned.ncols(), |axis, row| turned[(axis, row)] * scales[axis])
    }

    pub fn is_round(&self) -> bool {
        self.basis.is_none()
    }
}

fn barred_square(block: &Block, row: usize, layer: &Linear) -> f64 {
    block.squared_norm(row) + (layer.barred_inputs() - layer.inputs()) as f64
}

/// The weighted second moment of h̄.
struct Moment {
    whole: Option<Gram>,
    trace: f64,
}

/// A seen row near the twin's boundary between two classes.
struct Doubtful {
    row: usize,
    /// The product of the twin's top two probabilities.
    weight: f64,
    classes: [usize; 2],
}

impl Doubtful {
    fn new(row: usize, scores: &[f64]) -> Self {
        let best_but = |skipped: Option<usize>| {
            let classes = (0..scores.len()).filter(|&class| Some(class) != skipped);
            classes.min_by(|&a, &b| falling(scores[a], scores[b])).expect("there are two classes")
        };
        let first = best_but(None);
        let second = best_but(Some(first));
        let total: f64 = scores.iter().map(|score| libm::exp(score - scores[first])).sum();
        let weight = libm::exp(scores[second] - scores[first]) / (total * total);
        Self { row, weight: if weight.is_finite() { weight + 1e-300 } else { 1e-300 }, classes: [first, second] }
    }
}

/// Compares in `f32`, so that values which differ only by rounding tie, and a verifier finds the same order.
fn falling(a: f64, b: f64) -> std::cmp::Ordering {
    (b as f32 + 0.0).total_cmp(&(a as f32 + 0.0))
}

/// How many seen rows shape the geometry.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The first so many are looked at.
    pub candidates: usize,
    /// The most doubtful so many are used.
    pub kept: usize,
}

impl Effort {
    /// For a certificate.
    pub const FULL: Self = Self { candidates: usize::MAX, kept: 8192 };
    /// For a guess.
    pub const QUICK: Self = Self { candidates: 16384, kept: 4096 };
}

fn doubtful_rows(twin: &Net, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Vec<Doubtful>> {
    let candidates: Vec<usize> = (0..seen.len().min(effort.candidates)).collect();
    let blocks = twin.map_blocks(&candidates, stop, |rows| {
        let trace = twin.forward(Block::read(seen, rows));
        rows.iter().enumerate().map(|(column, &row)| Doubtful::new(row, trace.scores(column))).collect::<Vec<_>>()
    })?;
    let mut rows: Vec<Doubtful> = blocks.into_iter().flatten().collect();
    rows.sort_by(|a, b| falling(a.weight, b.weight));
    rows.truncate(effort.kept);
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    rows.iter_mut().for_each(|row| row.weight /= total);
    Some(rows)
}

/// What one block of doubtful rows adds to the geometry.
struct Share {
    /// For each layer, √weight · h̄ if Σ is shaped, and the sum of its squares.
    inputs: Vec<(Option<Mat<f64>>, f64)>,
    /// For each hidden layer, each unit's weighted sum of c².
    pulls: Vec<Vec<f64>>,
}

fn is_shaped(index: usize, layer: &Linear) -> bool {
    layer.inputs() <= if index == 0 { Block::MOST_DENSE_FEATURES } else { MOST_SHAPED_UNITS }
}

impl Share {
    fn new(twin: &Net, seen: &Inputs, rows: &[Doubtful]) -> Self {
        let trace = twin.forward(Block::read(seen, &rows.iter().map(|row| row.row).collect::<Vec<_>>()));
        let roots: Vec<f64> = rows.iter().map(|row| row.weight.sqrt()).collect();
        let weighted = |columns: Mat<f64>| Mat::from_fn(columns.nrows(), rows.len(), |i, j| columns[(i, j)] * roots[j]);
        let of_layer = |(index, (layer, block)): (usize, (&Linear, &Block))| {
            let squares = (0..rows.len()).map(|row| rows[row].weight * barred_square(block, row, layer));
            (is_shaped(index, layer).then(|| weighted(block.barred(layer.barred_inputs()))), squares.sum())
        };
        let inputs = twin.layers.iter().zip(&trace.inputs).enumerate().map(of_layer).collect();

        let mut pulls = vec![Vec::new(); twin.depth()];
        let mut c = weighted(twin.last().pull_back_leads(rows.iter().map(|row| row.classes)));
        for layer in (0..twin.depth()).rev() {
            pulls[layer] = c.row_iter().map(|unit| unit.iter().map(|c| c * c).sum()).collect();
            if layer > 0 {
                let a = &trace.outputs[layer];
                let g = Mat::from_fn(c.nrows(), c.ncols(), |i, j| c[(i, j)] * slope(twin.minorant, a[(i, j)]));
                c = twin.layers[layer].pull_back(&g);
            }
        }
        Self { inputs, pulls }
    }
}

pub struct Geometry {
    /// Σ for each layer.
    pub shapes: Vec<Shape>,
    /// The diagonal of D for each hidden layer.
    pub d: Vec<Vec<f64>>,
}

impl Geometry {
    /// `None` if stopped.
    pub fn new(twin: &Net, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let rows = doubtful_rows(twin, seen, effort, stop)?;
        let empty = |(index, layer): (usize, &Linear)| Moment {
            whole: is_shaped(index, layer).then(|| Gram::zeros(layer.barred_inputs())),
            trace: 0.0,
        };
        let mut moments: Vec<Moment> = twin.layers.iter().enumerate().map(empty).collect();
        let mut pulls: Vec<Vec<f64>> =
            twin.layers[..twin.depth()].iter().map(|layer| vec![0.0; layer.outputs()]).collect();
        // Shares are added in order, so the size of a round changes no bit.
        for round in rows.chunks(twin.block_rows() * rayon::current_num_threads().min(8)) {
            (!stop()).then_some(())?;
            let shares = round.par_chunks(twin.block_rows()).map(|rows| Share::new(twin, seen, rows));
            for share in shares.collect::<Vec<_>>() {
                for (moment, (columns, squares)) in moments.iter_mut().zip(share.inputs) {
                    moment.trace += squares;
                    moment.whole.iter_mut().zip(columns).for_each(|(whole, columns)| whole.add(columns.as_ref()));
                }
                pulls.iter_mut().flatten().zip(share.pulls.concat()).for_each(|(sum, pull)| *sum += pull);
            }
        }
        let shapes = moments.into_par_iter().enumerate().map(|(index, moment)| Shape::new(moment, index == 0));
        Some(Self { shapes: shapes.collect(), d: pulls.iter().map(|pulls| unit_weights(pulls)).collect() })
    }
}

/// d: the typical size of each unit's c, with a floor.
fn unit_weights(pulls: &[f64]) -> Vec<f64> {
    let sizes: Vec<f64> = pulls.iter().map(|pull| pull.sqrt() + 1e-30).collect();
    let mean = sizes.iter().sum::<f64>() / sizes.len() as f64;
    sizes.iter().map(|size| size / mean + 0.1).collect()
}
