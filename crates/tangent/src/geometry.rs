//! Σ, Ω and D. Only the twin and the seen rows reach this module, as the theorem requires.

use faer::Mat;
use nonvac_core::Inputs;
use rayon::prelude::*;

use crate::activation::slope;
use crate::algebra::{Gram, dot};
use crate::linear::{Block, Linear};
use crate::net::{Net, Stop};
use crate::shape::{Law, Moment, Shape};

/// Beyond this many inputs a hidden layer's Σ is a multiple of I, since its eigenvectors would cost too much.
const MOST_SHAPED_UNITS: usize = 2048;
/// Ω costs width² for each row and class. Beyond this much for each row, it is I.
const MOST_WORK_FOR_OMEGA: usize = 1 << 22;
/// For a larger net, a pass over all seen rows would cost a good part of its training.
const MOST_WEIGHTS_FOR_ALL_ROWS: usize = 1 << 19;

const FIRST_INPUTS: Law = Law { power: 0.4, floor: 0.03 };
const LATER_INPUTS: Law = Law { power: 0.5, floor: 0.03 };
const UNITS: Law = Law { power: 1.0 / 3.0, floor: 0.03 };

/// A seen row near the twin's boundary between two classes.
pub struct Doubtful {
    pub row: usize,
    /// The product of the twin's top two probabilities.
    pub weight: f64,
    pub classes: [usize; 2],
}

impl Doubtful {
    pub fn new(row: usize, scores: &[f64]) -> Self {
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

/// What the geometry is for, which decides how many seen rows shape it.
#[derive(Clone, Copy)]
pub enum Effort {
    Certificate,
    Guess,
}

impl Effort {
    /// The number of first rows to look at, and of the most doubtful among them to keep.
    fn rows(self, twin: &Net) -> (usize, usize) {
        let weights: usize = twin.layers.iter().map(|layer| layer.inputs() * layer.outputs()).sum();
        match (self, weights > MOST_WEIGHTS_FOR_ALL_ROWS) {
            (Self::Certificate, false) => (usize::MAX, 8192),
            (Self::Certificate, true) => (16384, 8192),
            (Self::Guess, false) => (16384, 4096),
            (Self::Guess, true) => (4096, 3072),
        }
    }
}

fn doubtful_rows(twin: &Net, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Vec<Doubtful>> {
    let (candidates, kept) = effort.rows(twin);
    let candidates: Vec<usize> = (0..seen.len().min(candidates)).collect();
    let blocks = twin.map_blocks(&candidates, stop, |rows| {
        let trace = twin.forward(Block::read(seen, rows));
        rows.iter().enumerate().map(|(column, &row)| Doubtful::new(row, trace.scores(column))).collect::<Vec<_>>()
    })?;
    Some(most_doubtful(blocks.into_iter().flatten().collect(), kept))
}

/// The heaviest rows, with weights that add up to 1.
pub fn most_doubtful(mut rows: Vec<Doubtful>, kept: usize) -> Vec<Doubtful> {
    rows.sort_by(|a, b| falling(a.weight, b.weight));
    rows.truncate(kept);
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    rows.iter_mut().for_each(|row| row.weight /= total);
    rows
}

/// What one block of doubtful rows adds to the geometry.
struct Share {
    /// For each layer's h̄ and then each hidden layer's g: its columns times √weight if it is shaped, and the weighted
    /// sum of its squares.
    moments: Vec<(Option<Mat<f64>>, f64)>,
    /// For each hidden layer, each unit's weighted sum of c².
    pulls: Vec<Vec<f64>>,
}

/// The size of each moment in a [`Share`] that is shaped.
fn shaped_sizes(twin: &Net) -> Vec<Option<usize>> {
    let of_inputs = |(index, layer): (usize, &Linear)| {
        let most = if index == 0 { Block::MOST_DENSE_FEATURES } else { MOST_SHAPED_UNITS };
        (layer.inputs() <= most).then_some(layer.barred_inputs())
    };
    let of_units = |layer: &Linear| {
        (layer.outputs().pow(2).saturating_mul(twin.classes()) <= MOST_WORK_FOR_OMEGA).then_some(layer.outputs())
    };
    twin.layers.iter().enumerate().map(of_inputs).chain(twin.layers[..twin.depth()].iter().map(of_units)).collect()
}

impl Share {
    fn new(twin: &Net, seen: &Inputs, rows: &[Doubtful], sizes: &[Option<usize>]) -> Self {
        let trace = twin.forward(Block::read(seen, &rows.iter().map(|row| row.row).collect::<Vec<_>>()));
        let roots: Vec<f64> = rows.iter().map(|row| row.weight.sqrt()).collect();
        let weighted = |columns: Mat<f64>| Mat::from_fn(columns.nrows(), rows.len(), |i, j| columns[(i, j)] * roots[j]);
        let of_inputs = |((layer, block), size): ((&Linear, &Block), &Option<usize>)| {
            let squares = (0..rows.len()).map(|row| rows[row].weight * layer.barred_square(block, row));
            (size.map(|size| weighted(block.barred(size))), squares.sum())
        };
        let mut moments: Vec<_> = twin.layers.iter().zip(&trace.inputs).zip(sizes).map(of_inputs).collect();
        moments.resize(sizes.len(), (None, 0.0));

        let mut pulls = vec![Vec::new(); twin.depth()];
        let mut c = weighted(twin.last().pull_back_leads(rows.iter().map(|row| row.classes)));
        for layer in (0..twin.depth()).rev() {
            pulls[layer] = c.row_iter().map(|unit| unit.iter().map(|c| c * c).sum()).collect();
            let (a, place) = (&trace.outputs[layer], twin.layers.len() + layer);
            if layer == 0 && sizes[place].is_none() {
                break;
            }
            let g = Mat::from_fn(c.nrows(), c.ncols(), |i, j| c[(i, j)] * slope(twin.minorant, a[(i, j)]));
            if layer > 0 {
                c = twin.layers[layer].pull_back(&g);
            }
            let squares = (0..g.ncols()).map(|row| dot(g.col_as_slice(row), g.col_as_slice(row))).sum();
            moments[place] = (sizes[place].map(|_| g), squares);
        }
        Self { moments, pulls }
    }
}

pub struct Geometry {
    /// Σ for each layer.
    pub shapes: Vec<Shape>,
    /// Ω for each hidden layer.
    pub omegas: Vec<Shape>,
    /// The diagonal of D for each hidden layer.
    pub d: Vec<Vec<f64>>,
}

impl Geometry {
    /// `None` if stopped.
    pub fn new(twin: &Net, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let (rows, sizes) = (doubtful_rows(twin, seen, effort, stop)?, shaped_sizes(twin));
        let mut moments: Vec<Moment> =
            sizes.iter().map(|size| Moment { whole: size.map(Gram::zeros), trace: 0.0 }).collect();
        let mut pulls: Vec<Vec<f64>> =
            twin.layers[..twin.depth()].iter().map(|layer| vec![0.0; layer.outputs()]).collect();
        // Shares are added in order, so the size of a round changes no bit.
        for round in rows.chunks(twin.block_rows() * rayon::current_num_threads().min(8)) {
            (!stop()).then_some(())?;
            let shares = round.par_chunks(twin.block_rows()).map(|rows| Share::new(twin, seen, rows, &sizes));
            for share in shares.collect::<Vec<_>>() {
                for (moment, (columns, squares)) in moments.iter_mut().zip(share.moments) {
                    moment.trace += squares;
                    moment.whole.iter_mut().zip(columns).for_each(|(whole, columns)| whole.add(columns.as_ref()));
                }
                pulls.iter_mut().flatten().zip(share.pulls.concat()).for_each(|(sum, pull)| *sum += pull);
            }
        }
        // On these rows, ρ is 1 on average, and gᵀΩg is ‖g‖².
        let shape = |(place, moment): (usize, Moment)| match (place, moment.trace) {
            (0, _) => Shape::new(moment, FIRST_INPUTS, 1.0),
            _ if place < twin.layers.len() => Shape::new(moment, LATER_INPUTS, 1.0),
            (_, trace) => Shape::new(moment, UNITS, trace),
        };
        let mut shapes: Vec<Shape> = moments.into_par_iter().enumerate().map(shape).collect();
        let omegas = shapes.split_off(twin.layers.len());
        Some(Self { shapes, omegas, d: pulls.iter().map(|pulls| unit_weights(pulls)).collect() })
    }
}

/// d: the typical size of each unit's c, with a floor.
fn unit_weights(pulls: &[f64]) -> Vec<f64> {
    let sizes: Vec<f64> = pulls.iter().map(|pull| pull.sqrt() + 1e-30).collect();
    let mean = sizes.iter().sum::<f64>() / sizes.len() as f64;
    sizes.iter().map(|size| size / mean + 0.1).collect()
}
