//! The covariance of the noise along one side of a layer: Σ over its inputs, or Ω over its units.

use faer::{Mat, MatRef};

use crate::algebra::{Gram, column_squares, dot, product, sum_of};

/// A smaller moment has no directions worth finding, and its eigenvalues could underflow.
const LEAST_TRACE: f64 = 1e-60;
/// Is added to each relative eigenvalue, so that no direction gets unlimited noise.
const RIDGE: f64 = 0.03;

/// The weighted second moment C of some vectors: the sum of weight · v vᵀ.
pub struct Moment {
    /// `None` where it would cost too much.
    pub matrix: Option<Gram>,
    pub trace: f64,
}

/// A positive definite matrix S, held by its eigenvalues and eigenvectors.
pub struct Covariance {
    /// An eigenvector in each column. `None` for a multiple of I.
    pub basis: Option<Mat<f64>>,
    /// The eigenvalues, or the one multiple.
    pub variances: Vec<f64>,
}

impl Covariance {
    /// `variance` times I, or I itself if that number is unusable.
    pub fn isotropic(variance: f64) -> Self {
        let variance = if variance.is_normal() { variance } else { 1.0 };
        Self { basis: None, variances: vec![variance] }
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
        let spectrum: Vec<f64> = spectrum.iter().map(|value| value.max(0.0)).collect();
        let mean = spectrum.iter().sum::<f64>() / spectrum.len() as f64;

        // S ∝ (C/c̄ + 0.03)^(−power), where c̄ is C's mean eigenvalue
        let unscaled: Vec<f64> = spectrum.iter().map(|value| libm::pow(value / mean + RIDGE, -power)).collect();
        let scale = wanted_trace / dot(&unscaled, &spectrum);
        let variances = unscaled.iter().map(|variance| variance * scale).collect();
        Self { basis: Some(basis), variances }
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
        let of_column = |column| sum_of(rotated.col_as_slice(column), &self.variances, |x, variance| variance * x * x);
        (0..rotated.ncols()).map(of_column).collect()
    }

    /// S^(−1/2) times each column, written in S's own basis, which changes no norm.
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
        let scales: Vec<f64> = self.variances.iter().copied().map(scale_of).collect();
        let mut rotated = product(basis.transpose(), columns);
        for column in 0..rotated.ncols() {
            for (value, scale) in rotated.col_as_slice_mut(column).iter_mut().zip(&scales) {
                *value *= scale;
            }
        }
        rotated
    }
}
