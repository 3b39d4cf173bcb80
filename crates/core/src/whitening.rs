//! A linear map that makes a patch's values nearly uncorrelated, so that SGD needs fewer and smaller steps.

use crate::convolution::Convolution;
use crate::prefix::Prefix;
use crate::weights::Layer;

/// The patches of so many rows settle a small covariance.
const FITTED_ROWS: usize = 512;

/// A patch x becomes `matrix`·x + `offset`.
#[derive(Clone, Debug, PartialEq)]
pub struct Whitening {
    /// Square and row-major.
    pub matrix: Vec<f32>,
    /// It centres the patches, and is 0 for filters without a bias.
    pub offset: Vec<f32>,
}

impl Whitening {
    /// L⁻¹, where LLᵀ is the patches' covariance plus `ridge` times its mean eigenvalue. It is scaled to keep their
    /// total variance. Plain loops give the same bits on every machine.
    pub(crate) fn fit(convolution: Convolution, prefix: &Prefix, ridge: f64, is_centred: bool) -> Self {
        let size = convolution.patch_len();
        let (mean, covariance) = moments(convolution, prefix, is_centred);
        let variance: f64 = (0..size).map(|i| covariance[i][i]).sum();
        let mut ridged = covariance.clone();
        // Constant patches are left as they are.
        let added = if variance > 0.0 { ridge * variance / size as f64 } else { 1.0 };
        (0..size).for_each(|i| ridged[i][i] += added);
        let inverse = inverse_cholesky(&ridged);
        let form = |line: &Vec<f64>| covariance.iter().zip(line).map(|(row, x)| x * dot(row, line)).sum::<f64>();
        let scale = if variance > 0.0 { (variance / inverse.iter().map(form).sum::<f64>()).sqrt() } else { 1.0 };
        Self {
            matrix: inverse.iter().flatten().map(|value| (scale * value) as f32).collect(),
            offset: inverse.iter().map(|line| (-scale * dot(line, &mean)) as f32).collect(),
        }
    }

    /// The filters that do to a raw patch what these do to a whitened one.
    pub fn folded(&self, filters: &Layer) -> Layer {
        let mut folded = Layer { weight: Vec::with_capacity(filters.weight.len()), ..filters.clone() };
        for (filter, weights) in filters.weight.chunks(filters.inputs).enumerate() {
            let mut sums = vec![0.0; filters.inputs];
            for (&weight, line) in weights.iter().zip(self.matrix.chunks(filters.inputs)) {
                sums.iter_mut().zip(line).for_each(|(sum, &value)| *sum += f64::from(weight) * f64::from(value));
            }
            folded.weight.extend(sums.into_iter().map(|sum| sum as f32));
            if let Some(bias) = &mut folded.bias {
                bias[filter] = (f64::from(bias[filter]) + dot(weights, &self.offset)) as f32;
            }
        }
        folded
    }

    /// From the gradient in the [folded](Self::folded) filters to that in the filters themselves.
    pub fn pull_back(&self, gradient: &mut Layer) {
        for (filter, weights) in gradient.weight.chunks_mut(gradient.inputs).enumerate() {
            let by_bias = gradient.bias.as_ref().map_or(0.0, |bias| f64::from(bias[filter]));
            let by_folded = weights.to_vec();
            for (at, line) in self.matrix.chunks(gradient.inputs).enumerate() {
                weights[at] = (dot(line, &by_folded) + by_bias * f64::from(self.offset[at])) as f32;
            }
        }
    }
}

fn dot<T: Copy + Into<f64>>(left: &[T], right: &[T]) -> f64 {
    left.iter().zip(right).map(|(&a, &b)| a.into() * b.into()).sum()
}

/// The patches' mean, or else zeros, and their second moment about that.
fn moments(convolution: Convolution, prefix: &Prefix, is_centred: bool) -> (Vec<f64>, Vec<Vec<f64>>) {
    let size = convolution.patch_len();
    let (inputs, patches) = (prefix.rows().inputs(), convolution.patches());
    let rows = inputs.len().min(FITTED_ROWS);
    let share = 1.0 / (rows * convolution.positions()) as f64;
    let each_patch = |visit: &mut dyn FnMut(&mut [f64])| {
        (0..rows).for_each(|row| patches.of(&inputs.row_f64(row)).chunks_mut(size).for_each(&mut *visit));
    };
    let mut mean = vec![0.0; size];
    if is_centred {
        each_patch(&mut |patch| mean.iter_mut().zip(patch).for_each(|(sum, x)| *sum += share * *x));
    }
    let mut moment = vec![vec![0.0; size]; size];
    each_patch(&mut |patch| {
        patch.iter_mut().zip(&mean).for_each(|(x, mean)| *x -= mean);
        for (line, x) in moment.iter_mut().zip(&*patch) {
            line.iter_mut().zip(&*patch).for_each(|(sum, y)| *sum += share * x * y);
        }
    });
    (mean, moment)
}

/// The lower triangular Z with Z·`matrix`·Zᵀ = I, by Gram–Schmidt in the inner product that `matrix` gives.
fn inverse_cholesky(matrix: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let image = |line: &[f64]| matrix.iter().map(|row| dot(row, line)).collect::<Vec<f64>>();
    let mut lines: Vec<Vec<f64>> = Vec::new();
    for (axis, row) in matrix.iter().enumerate() {
        let mut line: Vec<f64> = (0..matrix.len()).map(|other| f64::from(other == axis)).collect();
        for earlier in &lines {
            let overlap = dot(earlier, row);
            line.iter_mut().zip(earlier).for_each(|(value, part)| *value -= overlap * part);
        }
        let length = dot(&line, &image(&line)).sqrt();
        lines.push(line.into_iter().map(|value| value / length).collect());
    }
    lines
}
