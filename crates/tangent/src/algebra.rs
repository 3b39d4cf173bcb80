//! Dense linear algebra whose bits do not depend on the thread count: each sum is made by one thread.

use std::ops::Range;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use nonvac_core::clear_wide_registers;
use rayon::prelude::*;

/// A computed norm times this is above the true one. It is far more than the relative error of a sum of squares, or of
/// the largest eigenvalue of a computed Gram matrix.
pub const NORM_MARGIN: f64 = 1.0 + 1e-9;

/// One thread adds to so many columns of a Gram matrix.
const TILE_COLUMNS: usize = 96;

/// `0..length` in consecutive pieces of `size`.
pub fn pieces(length: usize, size: usize) -> Vec<Range<usize>> {
    (0..length).step_by(size).map(|start| start..length.min(start + size)).collect()
}

/// How many vectors of this length to hold at once, so that they take at most 16 MiB.
pub fn vectors_at_a_time(length: usize) -> usize {
    ((1 << 21) / length.max(1)).clamp(1, 256)
}

/// How many pieces of work to do side by side, when each holds its result in memory until all are done.
pub fn pieces_at_a_time() -> usize {
    rayon::current_num_threads().min(8)
}

pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    multiply(result.as_mut(), left, right);
    result
}

/// Writes the product into `result`.
pub fn multiply(result: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) {
    matmul(result, Accum::Replace, left, right, 1.0, Par::Seq);
    clear_wide_registers();
}

/// Adds the product to `result`.
pub fn add_product(result: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) {
    matmul(result, Accum::Add, left, right, 1.0, Par::Seq);
    clear_wide_registers();
}

/// The squared length of each column.
pub fn column_squares(matrix: &Mat<f64>) -> impl Iterator<Item = f64> {
    (0..matrix.ncols()).map(|column| squared_length(matrix.col_as_slice(column)))
}

/// The matrix with each column multiplied by the square root of its weight.
pub fn weigh_columns(matrix: &Mat<f64>, weights: &[f64]) -> Mat<f64> {
    let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)] * roots[column])
}

pub fn squared_length(vector: &[f64]) -> f64 {
    dot(vector, vector)
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    sum_of(left, right, |a, b| a * b)
}

/// The sum over j of `term`(leftⱼ, rightⱼ). It keeps eight running sums, so that it vectorises.
#[inline]
pub fn sum_of(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let (left_chunks, left_rest) = left.as_chunks::<8>();
    let (right_chunks, right_rest) = right.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in left_chunks.iter().zip(right_chunks) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let mut rest = 0.0;
    for (&a, &b) in left_rest.iter().zip(right_rest) {
        rest += term(a, b);
    }
    sums.iter().sum::<f64>() + rest
}

/// The largest of values that are not negative. NaN counts as infinite.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut most = 0.0;
    for value in values {
        most = if value.is_nan() { f64::INFINITY } else { value.max(most) };
    }
    most
}

/// A sum of outer products v vᵀ. It is symmetric, so only its lower triangle is kept up to date.
pub struct Gram(Mat<f64>);

impl Gram {
    pub fn zeros(size: usize) -> Self {
        Self(Mat::zeros(size, size))
    }

    /// AAᵀ or AᵀA, whichever is smaller. Both have the same Frobenius and spectral norms.
    ///
    /// A is never held whole: `submatrix` gives the rows and columns that it is asked for.
    pub fn of_smaller_side(
        [rows, columns]: [usize; 2],
        submatrix: impl Fn(Range<usize>, Range<usize>) -> Mat<f64>,
    ) -> Self {
        let size = rows.min(columns);
        let mut gram = Self::zeros(size);
        for range in pieces(rows.max(columns), vectors_at_a_time(size)) {
            if rows <= columns {
                gram.add(submatrix(0..rows, range).as_ref());
            } else {
                gram.add(submatrix(range, 0..columns).transpose());
            }
        }
        gram
    }

    /// Adds the outer product of each column.
    pub fn add(&mut self, columns: MatRef<f64>) {
        let size = self.0.nrows();
        let mut tiles: Vec<(Range<usize>, MatMut<f64>)> = Vec::new();
        let mut rest = self.0.as_mut();
        for range in pieces(size, TILE_COLUMNS) {
            let (tile, after) = rest.split_at_col_mut(range.len());
            tiles.push((range, tile));
            rest = after;
        }
        tiles.into_par_iter().with_max_len(1).for_each(|(range, tile)| {
            let from_diagonal_down = tile.get_mut(range.start.., ..);
            let left = columns.get(range.start.., ..);
            let right = columns.get(range, ..).transpose();
            add_product(from_diagonal_down, left, right);
        });
    }

    /// The square of its Frobenius norm.
    pub fn squared_norm(&self) -> f64 {
        let mut sum = 0.0;
        for index in 0..self.0.ncols() {
            let below_diagonal = &self.0.col_as_slice(index)[index + 1..];
            sum += self.0[(index, index)].powi(2) + 2.0 * squared_length(below_diagonal);
        }
        sum
    }

    /// At least the spectral norm of the matrix whose columns were added.
    pub fn spectral_norm_upper(&self) -> f64 {
        match self.eigenvalues(None) {
            Some(values) => largest(values).sqrt() * NORM_MARGIN,
            None => f64::INFINITY,
        }
    }

    /// The eigenvalues in rising order, and a matrix with an eigenvector in each column. `None` unless all are finite.
    pub fn eigen(&self) -> Option<(Vec<f64>, Mat<f64>)> {
        let mut basis = Mat::zeros(self.0.nrows(), self.0.nrows());
        let values = self.eigenvalues(Some(basis.as_mut()))?;
        Some((values, basis))
    }

    /// It also writes the eigenvectors into `basis`, if there is one.
    fn eigenvalues(&self, basis: Option<MatMut<f64>>) -> Option<Vec<f64>> {
        if !self.squared_norm().is_finite() {
            return None;
        }
        let size = self.0.nrows();
        let wanted = if basis.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let mut scratch = MemBuffer::new(self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        let mut values = Diag::zeros(size);
        self_adjoint_evd(self.0.as_ref(), values.as_mut(), basis, Par::Seq, stack, Default::default()).ok()?;
        let values: Vec<f64> = values.column_vector().iter().copied().collect();
        if values.iter().all(|value| value.is_finite()) { Some(values) } else { None }
    }
}
