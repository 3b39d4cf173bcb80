//! Dense linear algebra whose bits do not depend on the thread count: each sum is made by one thread.

use std::ops::Range;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

/// Far more than the relative error of a computed norm, or of the largest eigenvalue of a computed Gram matrix.
pub const NORM_MARGIN: f64 = 1.0 + 1e-9;

const TILE: usize = 96;

/// `0..length` in consecutive pieces of `size`.
pub fn pieces(length: usize, size: usize) -> Vec<Range<usize>> {
    (0..length).step_by(size).map(|start| start..length.min(start + size)).collect()
}

/// How many vectors of this length to hold at once.
pub fn vectors_at_a_time(length: usize) -> usize {
    ((1 << 21) / length.max(1)).clamp(1, 256)
}

pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    multiply(result.as_mut(), left, right);
    result
}

pub fn multiply(result: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) {
    matmul(result, Accum::Replace, left, right, 1.0, Par::Seq);
}

pub fn column_squares(matrix: &Mat<f64>) -> impl Iterator<Item = f64> {
    (0..matrix.ncols()).map(|column| dot(matrix.col_as_slice(column), matrix.col_as_slice(column)))
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    sum_of(left, right, |a, b| a * b)
}

/// Σ `term`(leftⱼ, rightⱼ), in eight running sums so that it vectorises.
#[inline]
pub fn sum_of(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in left.iter().zip(right) {
        (0..8).for_each(|lane| sums[lane] += term(a[lane], b[lane]));
    }
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(&a, &b)| term(a, b)).sum::<f64>()
}

/// The largest of values that are not negative. NaN counts as infinite.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, value| if value.is_nan() { f64::INFINITY } else { value.max(most) })
}

/// A sum of outer products v vᵀ. Only its lower triangle is read.
pub struct Gram(Mat<f64>);

impl Gram {
    pub fn zeros(size: usize) -> Self {
        Self(Mat::zeros(size, size))
    }

    pub fn of(sum: Mat<f64>) -> Self {
        Self(sum)
    }

    /// Adds the outer product of each column.
    pub fn add(&mut self, columns: MatRef<f64>) {
        let (size, mut rest) = (self.0.nrows(), self.0.as_mut());
        let mut tiles: Vec<(Range<usize>, MatMut<f64>)> = Vec::new();
        for range in pieces(size, TILE) {
            let (tile, after) = rest.split_at_col_mut(range.len());
            tiles.push((range, tile));
            rest = after;
        }
        tiles.into_par_iter().with_max_len(1).for_each(|(range, tile)| {
            let (below, across) = (columns.get(range.start.., ..), columns.get(range.clone(), ..));
            matmul(tile.get_mut(range.start.., ..), Accum::Add, below, across.transpose(), 1.0, Par::Seq);
        });
    }

    /// The square of its Frobenius norm.
    pub fn squared_norm(&self) -> f64 {
        let of_column = |index: usize| {
            let below = &self.0.col_as_slice(index)[index + 1..];
            self.0[(index, index)].powi(2) + 2.0 * dot(below, below)
        };
        (0..self.0.ncols()).map(of_column).sum()
    }

    /// The spectral norm of the matrix whose columns were added, from above.
    pub fn spectral_norm_upper(&self) -> f64 {
        self.eigenvalues(None).map_or(f64::INFINITY, |values| largest(values).sqrt() * NORM_MARGIN)
    }

    /// The eigenvalues in rising order, with an eigenvector in each column.
    pub fn eigen(&self) -> Option<(Vec<f64>, Mat<f64>)> {
        let mut basis = Mat::zeros(self.0.nrows(), self.0.nrows());
        Some((self.eigenvalues(Some(basis.as_mut()))?, basis))
    }

    fn eigenvalues(&self, basis: Option<MatMut<f64>>) -> Option<Vec<f64>> {
        self.squared_norm().is_finite().then_some(())?;
        let wanted = if basis.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let mut values = Diag::zeros(self.0.nrows());
        let mut scratch =
            MemBuffer::new(self_adjoint_evd_scratch::<f64>(self.0.nrows(), wanted, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        self_adjoint_evd(self.0.as_ref(), values.as_mut(), basis, Par::Seq, stack, Default::default()).ok()?;
        let values: Vec<f64> = values.column_vector().iter().copied().collect();
        values.iter().all(|value| value.is_finite()).then_some(values)
    }

    /// AAᵀ or AᵀA, whichever is smaller, for a matrix A that `part` hands out in pieces. Both have the same norms.
    pub fn of_smaller_side([rows, columns]: [usize; 2], part: impl Fn(Range<usize>, Range<usize>) -> Mat<f64>) -> Self {
        let size = rows.min(columns);
        let mut gram = Self::zeros(size);
        for range in pieces(rows.max(columns), vectors_at_a_time(size)) {
            match rows <= columns {
                true => gram.add(part(0..rows, range).as_ref()),
                false => gram.add(part(range, 0..columns).transpose()),
            }
        }
        gram
    }
}
