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
/// Longer patches, and more filters, get a multiple of I, since their eigenvectors would cost too much.
const MOST_SHAPED: usize = 4096;
/// A longer h̄ has its Σ₂ shaped by the heaviest [`LOW_RANK_ROWS`] alone, which costs no more than the rows' own pass.
const LONGEST_FULL_RANK: usize = 1024;
const LOW_RANK_ROWS: usize = 512;
/// The rows of a block hold about so many values of patches together.
const BLOCK_VALUES: usize = 1 << 21;
const MOST_BLOCK_ROWS: usize = 64;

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
    /// Each x̄, also divided by the root of their number.
    patches: Mat<f64>,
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
            patches: &trace.patches * (root / (trace.a.nrows() as f64).sqrt()),
        }
    }
}

/// The covariance that leans against the second moment of all columns of `blocks`.
fn covariance_against(size: usize, blocks: impl Iterator<Item = Mat<f64>>) -> Covariance {
    let mut moment = Moment { matrix: (size <= MOST_SHAPED).then(|| Gram::zeros(size)), trace: 0.0 };
    for columns in blocks {
        moment.add(&columns);
    }
    Covariance::against(moment, POWER, 1.0)
}

pub fn has_low_rank_head(twin: &Net) -> bool {
    twin.head.nrows() > LONGEST_FULL_RANK
}

/// Σ₂, from each row's scaled h̄, the heaviest first.
fn head_covariance(twin: &Net, hiddens: &[Vec<f64>]) -> Covariance {
    let as_columns = |rows: &[Vec<f64>]| Mat::from_fn(twin.head.nrows(), rows.len(), |unit, row| rows[row][unit]);
    if has_low_rank_head(twin) {
        Covariance::against_few(&as_columns(&hiddens[..hiddens.len().min(LOW_RANK_ROWS)]), POWER, 1.0)
    } else {
        covariance_against(twin.head.nrows(), hiddens.chunks(MOST_BLOCK_ROWS).map(as_columns))
    }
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
        let block_rows = (BLOCK_VALUES / (size * twin.convolution.positions())).clamp(1, MOST_BLOCK_ROWS);
        let mut patch_moment = Moment { matrix: Some(Gram::zeros(size)), trace: 0.0 };
        let (mut gradients, mut hiddens) = (Vec::new(), Vec::new());
        for block in rows.chunks(block_rows) {
            if stop() {
                return None;
            }
            let shares: Vec<Share> = block.par_iter().map(|row| Share::new(twin, envelope, seen, row)).collect();
            for share in shares {
                patch_moment.add(&share.patches);
                gradients.push(share.gradient);
                hiddens.push(share.hidden);
            }
        }
        let linear = covariance_against(size, gradients.iter().cloned());
        let whitened = gradients.iter().map(|gradient| linear.colour(gradient.as_ref()).transpose().to_owned());
        Some(Self {
            omega: covariance_against(twin.width(), whitened),
            hidden: head_covariance(twin, &hiddens),
            square: Covariance::against(patch_moment, POWER, 1.0),
            linear,
        })
    }
}
