//! The covariance of the noise along one side of a layer: Σ over its inputs, or Ω over its units.

use faer::{Mat, MatRef};

use crate::algebra::{Gram, column_squares, dot, product, squared_length, sum_of};

/// A smaller moment has no directions worth finding, and its eigenvalues could underflow.
const LEAST_TRACE: f64 = 1e-60;
/// Is added to each relative eigenvalue, so that no direction gets unlimited noise.
const RIDGE: f64 = 0.03;

/// An eigenvalue under this share of the largest is lost in rounding, and counts as 0.
const LEAST_EIGENVALUE: f64 = 1e-12;

/// The weighted second moment C of some vectors: the sum of weight · v vᵀ.
pub struct Moment {
    /// `None` where it would cost too much.
    pub matrix: Option<Gram>,
    pub trace: f64,
}

impl Moment {
    /// Adds each of `columns`, which have been multiplied by the roots of their weights.
    pub fn add(&mut self, columns: &Mat<f64>) {
        self.trace += columns.squared_norm_l2();
        if let Some(matrix) = &mut self.matrix {
            matrix.add(columns.as_ref());
        }
    }
}

/// A positive definite matrix S, held by its eigenvalues and eigenvectors.
pub struct Covariance {
    /// An eigenvector in each column. `None` for a multiple of I.
    pub basis: Option<Mat<f64>>,
    /// The eigenvalues, or the one multiple.
    pub variances: Vec<f64>,
    /// Where `basis` spans only a part of the space, the eigenvalue on the rest.
    pub rest: Option<f64>,
}

impl Covariance {
    /// `variance` times I, or I itself if that number is unusable.
    pub fn isotropic(variance: f64) -> Self {
        let variance = if variance.is_normal() { variance } else { 1.0 };
        Self { basis: None, variances: vec![variance], rest: None }
    }

    /// Noise that is small along the directions in which the vectors of `moment` are large.
    ///
    /// It is scaled so that tr(SC), the weighted sum of vᵀSv, is `wanted_trace`.
    pub fn against(moment: Moment, power: f64, wanted_trace: f64) -> Self {
        let eigen = match moment.matrix {
            Some(matrix) if moment.trace > LEAST_TRACE => matrix.eigen(),
            _ => None,
        };
        let Some((spectrum, basis)) = eigen else {
            return Self::isotropic(wanted_trace / moment.trace);
        };
        Self::leaning(&spectrum, basis, power, wanted_trace)
    }

    /// The same for the moment XXᵀ of a few long `columns` X. Its time grows only in proportion to their length.
    pub fn against_few(columns: &Mat<f64>, power: f64, wanted_trace: f64) -> Self {
        let trace: f64 = column_squares(columns).sum();
        let mut small = Gram::zeros(columns.ncols());
        small.add(columns.transpose());
        let Some((spectrum, small_basis)) = small.eigen().filter(|_| trace > LEAST_TRACE) else {
            return Self::isotropic(wanted_trace / trace);
        };

        // If XᵀXw = λw, then Xw/√λ is a unit eigenvector of XXᵀ for the same λ. All its other eigenvalues are 0.
        let least = LEAST_EIGENVALUE * spectrum[spectrum.len() - 1];
        let first = spectrum.partition_point(|&value| value <= least);
        let spectrum = &spectrum[first..];
        let scaled = Mat::from_fn(columns.ncols(), spectrum.len(), |row, axis| {
            small_basis[(row, first + axis)] / spectrum[axis].sqrt()
        });
        Self::leaning(spectrum, product(columns.as_ref(), scaled.as_ref()), power, wanted_trace)
    }

    /// From C's eigenvalues along `basis`. Any others are 0.
    fn leaning(spectrum: &[f64], basis: Mat<f64>, power: f64, wanted_trace: f64) -> Self {
        let spectrum: Vec<f64> = spectrum.iter().map(|value| value.max(0.0)).collect();
        let mean = spectrum.iter().sum::<f64>() / basis.nrows() as f64;

        // S ∝ (C/c̄ + 0.03)^(−power), where c̄ is C's mean eigenvalue
        let unscaled_at = |value: f64| libm::pow(value / mean + RIDGE, -power);
        let unscaled: Vec<f64> = spectrum.iter().copied().map(unscaled_at).collect();
        let scale = wanted_trace / dot(&unscaled, &spectrum);
        let variances = unscaled.iter().map(|variance| variance * scale).collect();
        let rest = (basis.ncols() < basis.nrows()).then(|| unscaled_at(0.0) * scale);
        Self { basis: Some(basis), variances, rest }
    }

    pub fn is_isotropic(&self) -> bool {
        self.basis.is_none()
    }

    /// The variance vᵀSv of the noise's inner product with each column v.
    pub fn variances_along(&self, columns: &Mat<f64>) -> Vec<f64> {
        let Some(basis) = &self.basis else {
            return column_squares(columns).map(|square| self.variances[0] * square).collect();
        };
        let rotated = product(basis.transpose(), columns.as_ref());
        let mut variances = Vec::new();
        for column in 0..rotated.ncols() {
            let along_basis = rotated.col_as_slice(column);
            let mut variance = sum_of(along_basis, &self.variances, |x, variance| variance * x * x);
            if let Some(rest) = self.rest {
                variance += rest * (squared_length(columns.col_as_slice(column)) - squared_length(along_basis)).abs();
            }
            variances.push(variance);
        }
        variances
    }

    /// S^(−1/2) times each column, written in S's own basis if that is whole, which changes no norm.
    ///
    /// If S is isotropic, the columns may be pieces of longer vectors.
    pub fn whiten(&self, columns: MatRef<f64>) -> Mat<f64> {
        self.scale_each_axis(columns, |variance| variance.sqrt().recip())
    }

    /// S^(1/2) times each column, in the same basis.
    pub fn colour(&self, columns: MatRef<f64>) -> Mat<f64> {
        self.scale_each_axis(columns, f64::sqrt)
    }

    fn scale_each_axis(&self, columns: MatRef<f64>, scale_of: fn(f64) -> f64) -> Mat<f64> {
        let Some(basis) = &self.basis else {
            return columns * scale_of(self.variances[0]);
        };
        // Where the basis is not whole, every direction first gets the scale of the rest.
        let of_rest = self.rest.map_or(0.0, scale_of);
        let scales: Vec<f64> = self.variances.iter().map(|&variance| scale_of(variance) - of_rest).collect();
        let mut rotated = product(basis.transpose(), columns);
        for column in 0..rotated.ncols() {
            for (value, scale) in rotated.col_as_slice_mut(column).iter_mut().zip(&scales) {
                *value *= scale;
            }
        }
        match self.rest {
            Some(_) => columns * of_rest + product(basis.as_ref(), rotated.as_ref()),
            None => rotated,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waves(rows: usize, columns: usize, step: f64) -> Mat<f64> {
        Mat::from_fn(rows, columns, |row, column| libm::sin(step * ((row + 1) * (column + 2)).pow(2) as f64))
    }

    #[test]
    fn a_few_columns_give_the_covariance_of_their_whole_moment() {
        let mut few = waves(40, 7, 0.37);
        // A copy and a column of zeros leave the small Gram matrix singular.
        let copy = few.col(0).to_owned();
        few.col_mut(1).copy_from(copy);
        few.col_mut(2).fill(0.0);
        let mut gram = Gram::zeros(40);
        gram.add(few.as_ref());
        let whole = Covariance::against(Moment { matrix: Some(gram), trace: few.squared_norm_l2() }, 0.5, 1.0);
        let partial = Covariance::against_few(&few, 0.5, 1.0);
        assert_eq!((partial.variances.len(), whole.rest), (5, None));

        for vectors in [waves(40, 3, 0.91), few] {
            let figures = |it: &Covariance| {
                let norms = [it.whiten(vectors.as_ref()), it.colour(vectors.as_ref())];
                [it.variances_along(&vectors), norms.iter().flat_map(column_squares).collect()].concat()
            };
            for (ours, expected) in figures(&partial).into_iter().zip(figures(&whole)) {
                assert!((ours - expected).abs() <= 1e-10 * expected, "{ours} against {expected}");
            }
        }
    }
}
