//! The covariance Σ of the margin certificate's noise, which the prefix alone decides.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use nonvac_bounds::margin::NoiseShape;
use nonvac_core::{BoundSet, Parameters, Prefix};
use nonvac_kernels::{Hidden, Passes};
use nonvac_net::{Architecture, Batches, Loaded};
use rayon::prelude::*;

use crate::divergence::Distances;
use crate::passes::lines;
use crate::settings::Stopped;
use crate::weights::norm;

/// Above this many features the eigendecomposition costs too much, and Σ = I.
const MOST_SHAPED_FEATURES: usize = 4096;
const RIDGE: f64 = 1e-5;
const UNITS_AT_A_TIME: usize = 128;

/// Σ, in the two forms that the certificate uses. Both come from one full-rank matrix.
pub struct Covariance {
    /// A matrix R with R·Rᵀ = Σ⁻¹. `None` is the identity.
    inverse_root: Option<Mat<f64>>,
    /// √(x̂ᵀΣx̂) for each row of the bound set.
    rho: Vec<f32>,
}

/// The eigenvectors of a second moment C, and the eigenvalues of Σ along them.
type Spectrum = (Mat<f64>, Vec<f64>);

/// The prefix's. It can take a minute and cannot be interrupted, so it runs on a thread that a stop leaves behind.
fn spectrum(prefix: &Batches, stop: &AtomicBool) -> Result<Option<Spectrum>, Stopped> {
    let (features, rows) = (prefix.features(), prefix.rows() as f64);
    if features > MOST_SHAPED_FEATURES || features * features > prefix.placement().largest_tensor() {
        return Ok(None);
    }
    let (sum, (sender, receiver)) = (Arc::new(prefix.second_moment()), mpsc::channel());
    let own_sum = sum.clone();
    if thread::Builder::new().spawn(move || sender.send(decompose(&own_sum, features, rows)).is_ok()).is_err() {
        return Ok(decompose(&sum, features, rows));
    }
    loop {
        match receiver.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) if stop.load(Ordering::Relaxed) => return Err(Stopped),
            Err(RecvTimeoutError::Timeout) => {}
            received => return Ok(received.expect("the decomposition does not panic")),
        }
    }
}

fn decompose(sum: &[f32], features: usize, rows: f64) -> Option<Spectrum> {
    let moment = Mat::from_fn(features, features, |row, column| f64::from(sum[column * features + row]) / rows);
    let (mut values, mut basis) = (Diag::zeros(features), Mat::zeros(features, features));
    // One thread, because the order of a parallel sum would depend on the thread count.
    let scratch = self_adjoint_evd_scratch::<f64>(features, ComputeEigenvectors::Yes, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut scratch);
    self_adjoint_evd(moment.as_ref(), values.as_mut(), Some(basis.as_mut()), Par::Seq, stack, Default::default())
        .ok()?;
    let values: Vec<f64> = values.column_vector().iter().map(|value| value.max(0.0)).collect();
    let unscaled = |value: &f64| (value + RIDGE).cbrt().recip();
    let trace: f64 = values.iter().map(|value| value * unscaled(value)).sum();
    (trace > 0.0).then(|| (basis, values.iter().map(|value| unscaled(value) / trace).collect()))
}

impl Covariance {
    /// Σ = (C + 10⁻⁵ I)^(−1/3), scaled so that tr(ΣC) = 1, or the identity where that cannot be had.
    pub fn new(
        architecture: &Architecture,
        prefix: &Loaded<Prefix>,
        bound_set: &Loaded<BoundSet>,
        stop: &AtomicBool,
    ) -> Result<Self, Stopped> {
        let batches = bound_set.batches();
        let features = batches.features();
        let Some((basis, variances)) = spectrum(prefix.batches(), stop)? else {
            let length = |row: &mut Vec<f32>, index: usize| {
                batches.inputs().write_row(index, row);
                norm(row) as f32
            };
            let rho = (0..batches.rows()).into_par_iter().map_init(|| vec![0.0; features], length).collect();
            return Ok(Self { inverse_root: None, rho });
        };
        let deviations: Vec<f64> = variances.iter().map(|variance| variance.sqrt()).collect();
        // ρ is the length of the hidden vector of a linear layer whose weights are a root of Σ.
        let root =
            basis.col_iter().zip(&deviations).flat_map(|(axis, scale)| axis.iter().map(move |x| (x * scale) as f32));
        let layer = Parameters::paper(root.collect(), vec![0.0; features], features);
        let linear = Architecture { beta: 1.0, ..architecture.clone() }.net(layer, batches.placement().device());
        let lines = lines(linear.paper().expect("it has two layers"), batches, Passes::once(Hidden::Linear));
        let rho = lines.line(1).iter().map(|square| square.sqrt()).collect();
        let inverse_root = Mat::from_fn(features, features, |row, axis| basis[(row, axis)] / deviations[axis]);
        Ok(Self { inverse_root: Some(inverse_root), rho })
    }

    pub(crate) fn kind(&self) -> NoiseShape {
        if self.inverse_root.is_some() { NoiseShape::Shaped } else { NoiseShape::Identity }
    }

    pub(crate) fn rho(&self) -> &[f32] {
        &self.rho
    }

    /// The squared distance between the hidden layers as the noise measures it: tr((U − Uⁿ) Σ⁻¹ (U − Uⁿ)ᵀ).
    pub(crate) fn distance(&self, net: &Parameters, prior: &Parameters) -> f64 {
        let Some(root) = &self.inverse_root else { return Distances::between(net, prior).of_units.iter().sum() };
        let features = net.features();
        let part = |(a, b): (&[f32], &[f32])| {
            let at = |index: usize| f64::from(a[index]) - f64::from(b[index]);
            let difference = Mat::from_fn(features, a.len() / features, |feature, unit| at(unit * features + feature));
            let mut whitened = Mat::zeros(difference.ncols(), features);
            matmul(whitened.as_mut(), Accum::Replace, difference.transpose(), root.as_ref(), 1.0, Par::Seq);
            whitened.squared_norm_l2()
        };
        let size = UNITS_AT_A_TIME * features;
        net.u().par_chunks(size).zip(prior.u().par_chunks(size)).map(part).collect::<Vec<f64>>().iter().sum()
    }
}
