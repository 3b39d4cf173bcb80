//! What a bound is handed.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use burn::tensor::{Device, Tensor};
use nonvac_bounds::{Certificate, Declaration, Evidence, Kind, Reference, Strata, Unseen};
use nonvac_core::{Inputs, Rows, draw_with_replacement, epoch_order};
use nonvac_experiment::ModelConfig;
use nonvac_kernels::LANES;
use nonvac_kernels::noise::Noise;
use nonvac_net::AnyNet;
use nonvac_net::tensors::to_device;
use sha2::{Digest, Sha256};

use super::paper;
use crate::control::RunError;
use crate::nets::RunNets;

/// The trained net, the reference that a bound declared, and the rows that the reference has not seen.
///
/// | reference | [`seen`](Self::seen) | [`unseen`](Self::unseen) |
/// | --- | --- | --- |
/// | `Nothing`, `Init` | none | all training rows |
/// | `Prefix` | the prefix | the bound set |
/// | `Scout` | the rows that are not held out | the held-out rows |
/// | `Twin` | the same | the held-out rows that the scout is sure of |
pub struct Given<'a> {
    pub(super) run: &'a RunNets<'a>,
    pub(super) declaration: Declaration,
    pub(super) price: Unseen,
    reference: Option<&'a AnyNet>,
    seen: Rows,
    unseen: Rows,
    /// Those that the run has so far.
    earlier: &'a BTreeMap<Kind, Certificate>,
    pub(crate) kept: OnceLock<AnyNet>,
}

/// Some rows as tensors on the run's device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// Rows × features, as the net takes them.
    pub inputs: Tensor<2>,
    /// Rows × classes, with 1 at each row's label and 0 elsewhere.
    pub targets: Tensor<2>,
}

/// The stream of noise that belongs to `name`.
pub(super) fn stream_of(name: &str, seed: u64) -> Noise {
    let [a, b, c, d, e, f, g, h, ..] = <[u8; 32]>::from(Sha256::digest(name));
    // The built-in purposes are small numbers.
    let purpose = u32::from_le_bytes([a, b, c, d]) | 1 << 31;
    Noise { seed, purpose, pass: u32::from_le_bytes([e, f, g, h]), draw: 0 }
}

/// The normals that [`Given::normals`] gives to the bound of this `name`.
pub fn normals_of(name: &str, seed: u64, draw: u32, count: usize) -> Vec<f32> {
    let noise = Noise { draw, ..stream_of(name, seed) };
    let mut normals = noise.table(0, LANES, count.div_ceil(LANES));
    normals.truncate(count);
    normals
}

impl<'a> Given<'a> {
    /// `None` if the run lacks the reference, or if its preprocessing has seen the rows.
    pub(crate) fn new(
        run: &'a RunNets<'a>,
        declaration: Declaration,
        earlier: &'a BTreeMap<Kind, Certificate>,
    ) -> Option<Self> {
        let division = run.exposure().divide(declaration.reference)?;
        let all = run.prepared.train.task().train();
        Some(Self {
            run,
            reference: run.reference(declaration.reference),
            seen: all.select(&division.seen),
            unseen: all.select(&division.unseen),
            price: division.price,
            declaration,
            earlier,
            kept: OnceLock::new(),
        })
    }

    /// The net that was trained on all rows.
    pub fn net(&self) -> &AnyNet {
        &self.run.net
    }

    /// The declared reference. It is refused for a bound that declared none.
    pub fn reference(&self) -> Result<&AnyNet, RunError> {
        self.reference
            .ok_or_else(|| RunError::Refused(format!("the bound {} declares no reference", self.declaration.name)))
    }

    /// The rows that a prior may depend on.
    pub fn seen(&self) -> &Rows {
        &self.seen
    }

    /// The rows that the reference has not seen. There may be none.
    pub fn unseen(&self) -> &Rows {
        &self.unseen
    }

    /// How many candidates the reference was picked from. The ledger pays for them.
    pub fn choices(&self) -> u64 {
        self.price.choices
    }

    /// For a bound around the twin, how the scout divided the held-out rows.
    pub fn strata(&self) -> Option<Strata> {
        self.price.strata
    }

    /// The run's `[model]`.
    pub fn model(&self) -> &ModelConfig {
        &self.run.config.model
    }

    /// How far each row's label is ahead of the best other class by `net`, or −∞ where a score is not finite.
    pub fn leads(&self, net: &AnyNet, rows: &Rows) -> Vec<f64> {
        self.run.leads(net, rows)
    }

    /// Each row's scores by `net`: one for each class, or for a dense net on two classes a single one that stands for
    /// the pair (0, f).
    pub fn scores(&self, net: &AnyNet, inputs: &Inputs) -> Vec<Vec<f32>> {
        self.run.scores(net, inputs)
    }

    /// How many of `rows` are wrong by `net`. A near tie counts as an error.
    pub fn errors(&self, net: &AnyNet, rows: &Rows) -> u64 {
        self.run.mark(net, rows.clone()).errors()
    }

    /// Standard normals that the run's seed, the bound's name and `draw` decide. Each `draw` is independent of the
    /// others, and of training. The sampler's tail is cut off, so add 2⁻³² to a loss for each one that it depends on.
    pub fn normals(&self, draw: u32, count: usize) -> Vec<f32> {
        normals_of(&self.declaration.name, self.seed(), draw, count)
    }

    /// `count` rows that are drawn from `rows` uniformly and with replacement, or none if there are none. Each `draw` is
    /// independent of the others, and of [`Given::normals`].
    pub fn sample(&self, rows: &Rows, count: usize, draw: u32) -> Rows {
        if rows.is_empty() {
            return rows.clone();
        }
        let purpose = format!("{} {draw}", self.declaration.name);
        rows.select(&draw_with_replacement(rows.len(), count, &purpose, self.seed()))
    }

    /// All the training rows, `batch_size` at a time, in an order that the run's seed and `epoch` decide. They include
    /// the unseen rows, so a posterior may learn from them, and a prior may not.
    pub fn training_batches(&self, batch_size: usize, epoch: u32) -> impl Iterator<Item = Batch> {
        let rows = self.run.prepared.train.task().train();
        let order = epoch_order(rows.len(), self.seed(), epoch);
        let batches: Vec<Rows> = order.chunks(batch_size.max(1)).map(|batch| rows.select(batch)).collect();
        batches.into_iter().map(|rows| self.batch_of(&rows))
    }

    fn batch_of(&self, rows: &Rows) -> Batch {
        let (features, classes) = (rows.inputs().features(), self.run.prepared.train.task().class_names().len());
        let mut inputs = vec![0.0; rows.len() * features];
        let mut targets = vec![0.0; rows.len() * classes];
        for (row, &label) in rows.labels().iter().enumerate() {
            rows.inputs().write_row(row, &mut inputs[row * features..][..features]);
            targets[row * classes + label as usize] = 1.0;
        }
        Batch {
            inputs: to_device(inputs, [rows.len(), features], self.device()),
            targets: to_device(targets, [rows.len(), classes], self.device()),
        }
    }

    /// Where the run's tensors are.
    pub fn device(&self) -> &Device {
        self.run.prepared.placement().device()
    }

    pub(super) fn seed(&self) -> u64 {
        self.run.config.train.seed
    }

    /// Whether the nets were trained elsewhere. They may then have been made to suit [`Given::normals`].
    pub fn is_imported(&self) -> bool {
        self.run.config.certify.claim.is_some()
    }

    /// The evidence of the paper's `coupled`, for a bound whose reference is the prefix net.
    pub fn coupled(&self) -> Result<Evidence, RunError> {
        if self.declaration.reference != Reference::Prefix {
            return Err(RunError::inapplicable(Kind::Coupled));
        }
        match self.earlier.get(&Kind::Coupled) {
            Some(certificate) => Ok(certificate.evidence.clone()),
            None => paper::coupled(self.run),
        }
    }

    /// For a bound about [`Subject::Drawn`](nonvac_bounds::Subject::Drawn): stores that net with the run. Only the
    /// first call counts.
    pub fn keep(&self, drawn: AnyNet) {
        self.kept.get_or_init(|| drawn);
    }

    /// [`RunError::Interrupted`], once the caller has asked the run to stop.
    pub fn check_stop(&self) -> Result<(), RunError> {
        self.run.control.check_stop()
    }
}
