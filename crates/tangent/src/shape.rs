//! The covariance of the noise along one side of a layer: Σ over its inputs, or Ω over its units.

use faer::{Mat, MatRef};

use crate::algebra::{Gram, column_squares, dot, product, sum_of};
use crate::linear::{Block, Linear};

/// A smaller moment has no shape worth finding, and its eigenvalues could underflow.
const LEAST_TRACE: f64 = 1e-60;

/// A weighted second moment C.
pub struct Moment {
    /// `None` where it would cost too much.
    pub whole: Option<Gram>,
    pub trace: f64,
}

/// The shape (C/c̄ + `floor`)^(−`power`), where c̄ is C's mean eigenvalue.
#[derive(Clone, Copy)]
pub struct Law {
    pub power: f64,
    pub floor: f64,
}

/// A positive definite matrix S.
pub struct Shape {
    /// An eigenvector in each column. `None` for a multiple of I.
    pub basis: Option<Mat<f64>>,
    /// The eigenvalues, or the one multiple.
    pub variances: Vec<f64>,
}

impl Shape {
    pub fn round(variance: f64) -> Self {
        Self { basis: None, variances: vec![if variance.is_normal() { variance } else { 1.0 }] }
    }

    /// Scaled so that tr(SC) = `trace`.
    pub fn new(moment: Moment, Law { power, floor }: Law, trace: f64) -> Self {
        let eigen = moment.whole.filter(|_| moment.trace > LEAST_TRACE).and_then(|whole| whole.eigen());
        let Some((spectrum, basis)) = eigen else { return Self::round(trace / moment.trace) };
        let spectrum: Vec<f64> = spectrum.iter().map(|value| value.max(0.0)).collect();
        let mean = spectrum.iter().sum::<f64>() / spectrum.len() as f64;
        let unscaled: Vec<f64> = spectrum.iter().map(|value| libm::pow(value / mean + floor, -power)).collect();
        let scale = trace / dot(&unscaled, &spectrum);
        Self { basis: Some(basis), variances: unscaled.iter().map(|variance| variance * scale).collect() }
    }

    pub fn is_round(&self) -> bool {
        self.basis.is_none()
    }

    /// vᵀSv for each column v.
    pub fn forms(&self, columns: &Mat<f64>) -> Vec<f64> {
        let Some(basis) = &self.basis else {
            return column_squares(columns).map(|square| self.variances[0] * square).collect();
        };
        let turned = product(basis.transpose(), columns.as_ref());
        (0..turned.ncols()).map(|index| sum_of(turned.col_as_slice(index), &self.variances, |x, v| v * x * x)).collect()
    }

    /// ρ = h̄ᵀΣh̄ for each row.
    pub fn rho(&self, block: &Block, layer: &Linear) -> Vec<f64> {
        match self.is_round() {
            true => (0..block.rows()).map(|row| self.variances[0] * layer.barred_square(block, row)).collect(),
            false => self.forms(&block.barred(layer.barred_inputs())),
        }
    }

    /// S^(−1/2) times each column, in S's own basis, which changes no norm. If S is round, parts of columns will do.
    pub fn whiten(&self, columns: MatRef<f64>) -> Mat<f64> {
        self.scaled(columns, |variance| variance.sqrt().recip())
    }

    /// The same for S^(1/2).
    pub fn colour(&self, columns: MatRef<f64>) -> Mat<f64> {
        self.scaled(columns, f64::sqrt)
    }

    fn scaled(&self, columns: MatRef<f64>, scale_of: fn(f64) -> f64) -> Mat<f64> {
        let Some(basis) = &self.basis else { return columns * scale_of(self.variances[0]) };
        let mut turned = product(basis.transpose(), columns);
        let scales: Vec<f64> = self.variances.iter().copied().map(scale_of).collect();
        for index in 0..turned.ncols() {
            turned.col_as_slice_mut(index).iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
        }
        turned
    }
}
