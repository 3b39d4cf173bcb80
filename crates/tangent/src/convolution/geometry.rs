//! Σ₁, Ω, Σ₂ and Σ′. Only the twin and the seen rows reach this module, as the theorem requires.

use faer::Mat;
use nonvac_core::Inputs;
use rayon::prelude::*;

use super::envelope::Envelope;
use super::net::Net;
use crate::algebra::{Gram, product};
use crate::covariance::{Covariance, Moment};
use crate::doubtful::{Doubtful, most_doubtful};
use crate::geometry::Effort;
use crate::net::Stop;

/// How strongly each matrix leans against its second moment.
const POWER: f64 = 0.5;
/// A longer h̄ gets a multiple of I, since its eigenvectors would cost too much.
const MOST_SHAPED: usize = 4096;
const BLOCK_ROWS: usize = 64;

pub struct Geometry {
    /// Σ₁, on patches.
    pub linear: Covariance,
    /// Ω, on filters.
    pub omega: Covariance,
    /// Σ₂, on h̄.
    pub hidden: Covariance,
    /// Σ′, on patches.
    pub square: Covariance,
}

/// What one doubtful row adds, each as columns that are scaled by the root of its weight.
struct Share {
    /// Gᵀ, for its top two classes.
    gradient: Mat<f64>,
    hidden: Vec<f64>,
    /// The mean of x̄x̄ᵀ over its positions, times its weight.
    patch_moment: Mat<f64>,
}

impl Share {
    fn new(twin: &Net, envelope: Envelope, seen: &Inputs, row: &Doubtful) -> Self {
        let trace = twin.forward(&seen.row_f64(row.row));
        let c = twin.pull_back(row.classes);
        let (regions, region_len) = (twin.convolution.regions(), twin.convolution.region_len());
        let root = row.weight.sqrt();
        let back = Mat::from_fn(trace.a.nrows(), twin.width(), |position, filter| {
            let [slope, ..] = envelope.at(trace.a[(position, filter)]);
            root * c[filter * regions + position / region_len] * slope / region_len as f64
        });
        Self {
            gradient: product(trace.patches.as_ref(), back.as_ref()),
            hidden: trace.hidden.iter().map(|h| root * h).collect(),
            patch_moment: product(trace.patches.as_ref(), trace.patches.transpose())
                * (row.weight / trace.a.nrows() as f64),
        }
    }
}

/// The covariance that leans against the second moment of all columns of `blocks`.
fn covariance_against(size: usize, blocks: impl Iterator<Item = Mat<f64>>) -> Covariance {
    let mut moment = Moment { matrix: (size <= MOST_SHAPED).then(|| Gram::zeros(size)), trace: 0.0 };
    for columns in blocks {
        moment.trace += columns.squared_norm_l2();
        if let Some(matrix) = &mut moment.matrix {
            matrix.add(columns.as_ref());
        }
    }
    Covariance::against(moment, POWER, 1.0)
}

impl Geometry {
    /// `None` if stopped.
    pub fn new(twin: &Net, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let (candidates, kept) = match effort {
            Effort::Certificate => (8192, 2048),
            Effort::Guess => (3072, 1024),
        };
        let doubt = |row: usize| (!stop()).then(|| Doubtful::new(row, &twin.forward(&seen.row_f64(row)).scores));
        let rows =
            most_doubtful((0..seen.len().min(candidates)).into_par_iter().map(doubt).collect::<Option<_>>()?, kept);
        let minorant = twin.activation.minorant;
        let envelope = Envelope::new(minorant, *minorant.bends().last()?);
        let size = twin.filters.nrows();
        let mut patch_moment = Mat::zeros(size, size);
        let (mut gradients, mut hiddens) = (Vec::new(), Vec::new());
        for block in rows.chunks(BLOCK_ROWS) {
            if stop() {
                return None;
            }
            let shares: Vec<Share> = block.par_iter().map(|row| Share::new(twin, envelope, seen, row)).collect();
            hiddens.push(Mat::from_fn(twin.head.nrows(), shares.len(), |unit, row| shares[row].hidden[unit]));
            for share in shares {
                patch_moment += share.patch_moment;
                gradients.push(share.gradient);
            }
        }
        let linear = covariance_against(size, gradients.iter().cloned());
        let whitened = gradients.iter().map(|gradient| linear.colour(gradient.as_ref()).transpose().to_owned());
        let trace = patch_moment.diagonal().column_vector().sum();
        Some(Self {
            omega: covariance_against(twin.width(), whitened),
            hidden: covariance_against(twin.head.nrows(), hiddens.into_iter()),
            square: Covariance::against(Moment { matrix: Some(Gram::of(patch_moment)), trace }, POWER, 1.0),
            linear,
        })
    }
}
