//! The tangent certificate's Σ, Ω and D, from the twin and the seen rows.

use std::cmp::Ordering;

use faer::{Mat, Side};
use nonvac_core::Inputs;
use rayon::prelude::*;

use crate::checks::Stop;
use crate::net::{Block, Net, blocks};

const MOST_ROWS: usize = 8192;
/// A net with more weights picks them from the first 2 × [`MOST_ROWS`] seen rows.
const MOST_WEIGHTS: usize = 1 << 19;
/// The most inputs for which the first layer, and a later one, has a shaped Σ.
const MOST_SHAPED: [usize; 2] = [4096, 2048];
/// The most classes × width² for which Ω is shaped.
const MOST_FOR_OMEGA: usize = 1 << 22;
/// Each share of the rows holds sums of its own.
const SHARES: usize = 4;

/// A positive definite matrix.
pub enum Covariance {
    Multiple(f64),
    Full {
        matrix: Mat<f64>,
        inverse: Mat<f64>,
    },
    /// It has the eigenvalues `values` along the columns of `axes`, and `rest` along every other direction.
    LowRank {
        axes: Mat<f64>,
        values: Vec<f64>,
        rest: f64,
    },
}

impl Covariance {
    /// (C/c̄ + 0.03)^(−power), where c̄ is C's mean eigenvalue, scaled so that its product with C has trace `wanted`.
    pub fn new(moment: Option<&Mat<f64>>, trace: f64, power: f64, wanted: f64) -> Self {
        let usable = moment.filter(|moment| trace > 1e-60 && moment.squared_norm_l2().is_finite());
        let Some(eigen) = usable.and_then(|moment| moment.self_adjoint_eigen(Side::Lower).ok()) else {
            return Self::Multiple(if (wanted / trace).is_normal() { wanted / trace } else { 1.0 });
        };
        let values: Vec<f64> = eigen.S().column_vector().iter().map(|value| value.max(0.0)).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let unscaled = |value: f64| (value / mean + 0.03).powf(-power);
        let scale = values.iter().map(|&value| value * unscaled(value)).sum::<f64>() / wanted;
        let raised = |exponent: i32| {
            let factors: Vec<f64> = values.iter().map(|&value| (unscaled(value) / scale).powi(exponent)).collect();
            Mat::from_fn(values.len(), values.len(), |i, axis| eigen.U()[(i, axis)] * factors[axis])
                * eigen.U().transpose()
        };
        Self::Full { matrix: raised(1), inverse: raised(-1) }
    }

    /// The same with power ½ and trace 1, for C = XXᵀ, from the singular values of X.
    pub fn low_rank(columns: &Mat<f64>) -> Self {
        let trace = columns.squared_norm_l2();
        let Some(svd) = (trace > 1e-60 && trace.is_finite()).then(|| columns.thin_svd().ok()).flatten() else {
            return Self::new(None, trace, 0.5, 1.0);
        };
        let squares: Vec<f64> = svd.S().column_vector().iter().map(|value| value * value).collect();
        let unscaled = |value: f64| (value * columns.nrows() as f64 / trace + 0.03).powf(-0.5);
        let scale: f64 = squares.iter().map(|&value| value * unscaled(value)).sum();
        let values = squares.iter().map(|&value| unscaled(value) / scale).collect();
        Self::LowRank { axes: svd.U().to_owned(), values, rest: unscaled(0.0) / scale }
    }

    /// vᵀ·self·v for each column v.
    pub fn forms(&self, columns: &Mat<f64>) -> Vec<f64> {
        let image = self.times(columns);
        columns.col_iter().zip(image.col_iter()).map(|(column, image)| column.transpose() * image).collect()
    }

    pub fn times(&self, columns: &Mat<f64>) -> Mat<f64> {
        match self {
            Self::Multiple(multiple) => columns * *multiple,
            Self::Full { matrix, .. } => matrix * columns,
            Self::LowRank { axes, values, rest } => raised_times(axes, values, *rest, 1, columns),
        }
    }

    /// A matrix S with SSᵀ equal to it.
    pub fn root(&self, size: usize) -> Mat<f64> {
        let Ok(eigen) = self.times(&Mat::identity(size, size)).self_adjoint_eigen(Side::Lower) else {
            return Mat::full(size, size, f64::NAN);
        };
        Mat::from_fn(size, size, |i, axis| eigen.U()[(i, axis)] * eigen.S()[axis].sqrt())
    }

    /// `matrix` times the inverse.
    pub fn divide(&self, matrix: &Mat<f64>) -> Mat<f64> {
        match self {
            Self::Multiple(multiple) => matrix / *multiple,
            Self::Full { inverse, .. } => matrix * inverse,
            Self::LowRank { axes, values, rest } => {
                raised_times(axes, values, *rest, -1, &matrix.transpose().to_owned()).transpose().to_owned()
            }
        }
    }
}

/// A [`Covariance::LowRank`] to some power, times `columns`.
fn raised_times(axes: &Mat<f64>, values: &[f64], rest: f64, exponent: i32, columns: &Mat<f64>) -> Mat<f64> {
    let along = axes.transpose() * columns;
    let excess = |axis: usize, column| along[(axis, column)] * (values[axis].powi(exponent) - rest.powi(exponent));
    columns * rest.powi(exponent) + axes * Mat::from_fn(along.nrows(), along.ncols(), excess)
}

/// A seen row, its weight, and the twin's top two classes.
pub type Weighed = (u32, f64, [usize; 2]);

/// Values that agree as `f32` tie, and the earlier one comes first.
fn larger_first(a: f64, b: f64) -> Ordering {
    (b as f32 + 0.0).total_cmp(&(a as f32 + 0.0))
}

fn weigh(row: usize, scores: &[f64]) -> Weighed {
    let mut classes: Vec<usize> = (0..scores.len()).collect();
    // This leaves the top class first, and the next one second.
    classes.select_nth_unstable_by(1, |&a, &b| larger_first(scores[a], scores[b]).then(a.cmp(&b)));
    let odds = |class: usize| libm::exp(scores[class] - scores[classes[0]]);
    let product = odds(classes[1]) / (0..scores.len()).map(odds).sum::<f64>().powi(2);
    (row as u32, 1e-300 + if product.is_finite() { product } else { 0.0 }, [classes[0], classes[1]])
}

/// Their weights add up to 1. `None` if stopped.
pub fn heaviest_rows(twin: &Net, seen: &Inputs, kept: usize, stop: Stop) -> Option<Vec<Weighed>> {
    let weighed = blocks(twin, seen).map(|(range, block)| {
        let scores = (!stop()).then(|| twin.forward(block).pop())??.output;
        Some(range.enumerate().map(|(column, row)| weigh(row, scores.col_as_slice(column))).collect())
    });
    let mut rows: Vec<Weighed> = weighed.collect::<Option<Vec<Vec<Weighed>>>>()?.concat();
    rows.sort_by(|a, b| larger_first(a.1, b.1));
    rows.truncate(kept);
    let total: f64 = rows.iter().map(|row| row.1).sum();
    rows.iter_mut().for_each(|row| row.1 /= total);
    Some(rows)
}

/// 1_y − 1_k for each pair of classes [y, k], as columns.
fn differences(classes: usize, pairs: &[[usize; 2]]) -> Mat<f64> {
    Mat::from_fn(classes, pairs.len(), |class, row| {
        f64::from(class == pairs[row][0]) - f64::from(class == pairs[row][1])
    })
}

/// Weighted sums over rows.
struct Sums {
    /// Of each layer's h̄h̄ᵀ and then each hidden layer's ggᵀ, where the noise is shaped.
    moments: Vec<Option<Mat<f64>>>,
    /// Their traces.
    traces: Vec<f64>,
    /// Of each hidden unit's c².
    pulls: Vec<Vec<f64>>,
}

impl Sums {
    fn new(twin: &Net) -> Self {
        let moment = |(layer, matrix): (usize, &Mat<f64>)| {
            (twin.weights(layer).ncols() <= MOST_SHAPED[layer.min(1)])
                .then(|| Mat::zeros(matrix.ncols(), matrix.ncols()))
        };
        let of_units = |matrix: &Mat<f64>| {
            let width = matrix.nrows();
            (width.pow(2).saturating_mul(twin.outputs()) <= MOST_FOR_OMEGA).then(|| Mat::zeros(width, width))
        };
        Self {
            moments: twin
                .layers
                .iter()
                .enumerate()
                .map(moment)
                .chain(twin.layers[..twin.depth()].iter().map(of_units))
                .collect(),
            traces: vec![0.0; 2 * twin.depth() + 1],
            pulls: twin.layers[..twin.depth()].iter().map(|layer| vec![0.0; layer.nrows()]).collect(),
        }
    }

    fn add_columns(&mut self, place: usize, columns: &Mat<f64>, rows: &[Weighed]) {
        let scaled = Mat::from_fn(columns.nrows(), rows.len(), |i, row| columns[(i, row)] * rows[row].1.sqrt());
        self.traces[place] += scaled.squared_norm_l2();
        self.moments[place].iter_mut().for_each(|moment| *moment += &scaled * scaled.transpose());
    }

    fn add_block(mut self, twin: &Net, block: Block, rows: &[Weighed]) -> Self {
        let passes = twin.forward(block);
        let mut g = differences(twin.outputs(), &rows.iter().map(|row| row.2).collect::<Vec<_>>());
        for (layer, pass) in passes.iter().enumerate().rev() {
            self.add_columns(layer, &pass.input, rows);
            if layer < twin.depth() {
                let c = twin.weights(layer + 1).transpose() * g;
                for (unit, pull) in self.pulls[layer].iter_mut().enumerate() {
                    *pull += (0..rows.len()).map(|row| rows[row].1 * c[(unit, row)].powi(2)).sum::<f64>();
                }
                g = twin.through_slopes(&c, &pass.output);
                self.add_columns(twin.layers.len() + layer, &g, rows);
            }
        }
        self
    }

    fn merge(mut self, other: Self) -> Self {
        self.moments.iter_mut().flatten().zip(other.moments.iter().flatten()).for_each(|(sum, part)| *sum += part);
        self.traces.iter_mut().zip(other.traces).for_each(|(sum, part)| *sum += part);
        self.pulls.iter_mut().flatten().zip(other.pulls.concat()).for_each(|(sum, part)| *sum += part);
        self
    }
}

pub struct Geometry {
    /// For each layer.
    pub sigma: Vec<Covariance>,
    /// For each layer. The last is I.
    pub omega: Vec<Covariance>,
    /// The diagonal of D, for each hidden layer.
    pub d: Vec<Vec<f64>>,
}

impl Geometry {
    /// For a twin with at least two outputs. `None` if stopped.
    pub fn new(twin: &Net, seen: &Inputs, stop: Stop) -> Option<Self> {
        let weights: usize =
            (0..twin.layers.len()).map(|layer| twin.weights(layer)).map(|w| w.nrows() * w.ncols()).sum();
        let seen = &seen.slice(0..if weights > MOST_WEIGHTS { seen.len().min(2 * MOST_ROWS) } else { seen.len() });
        let rows = heaviest_rows(twin, seen, MOST_ROWS, stop)?;

        let chosen = seen.select(&rows.iter().map(|row| row.0).collect::<Vec<_>>());
        let all = blocks(twin, &chosen);
        let share = all.len().div_ceil(SHARES).max(1);
        let shares = all.fold_chunks(
            share,
            || Sums::new(twin),
            |sums, (range, block)| if stop() { sums } else { sums.add_block(twin, block, &rows[range]) },
        );
        let sums = shares.collect::<Vec<_>>().into_iter().fold(Sums::new(twin), Sums::merge);
        if stop() {
            return None;
        }

        let covariance = |place: usize| {
            let (moment, trace) = (sums.moments[place].as_ref(), sums.traces[place]);
            match place {
                0 => Covariance::new(moment, trace, 0.4, 1.0),
                _ if place <= twin.depth() => Covariance::new(moment, trace, 0.5, 1.0),
                _ => Covariance::new(moment, trace, 1.0 / 3.0, trace),
            }
        };
        let d = |pulls: &Vec<f64>| {
            let sizes = || pulls.iter().map(|pull| pull.sqrt() + 1e-30);
            let mean = sizes().sum::<f64>() / pulls.len() as f64;
            sizes().map(|size| 0.1 + size / mean).collect()
        };
        let mut sigma: Vec<Covariance> = (0..sums.traces.len()).into_par_iter().map(covariance).collect();
        let mut omega = sigma.split_off(twin.layers.len());
        omega.push(Covariance::Multiple(1.0));
        Some(Self { sigma, omega, d: sums.pulls.iter().map(d).collect() })
    }
}
