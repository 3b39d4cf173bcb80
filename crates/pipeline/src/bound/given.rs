//! What a bound is handed.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use nonvac_bounds::{Certificate, Declaration, Evidence, Kind, Reference, Strata, Unseen};
use nonvac_core::{Inputs, Rows};
use nonvac_experiment::ModelConfig;
use nonvac_kernels::LANES;
use nonvac_kernels::noise::Noise;
use nonvac_net::{AnyNet, Batches, lead_of};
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

/// The normals that [`Given::normals`] gives to the bound of this `name`.
pub fn normals_of(name: &str, seed: u64, draw: u32, count: usize) -> Vec<f32> {
    let [a, b, c, d, e, f, g, h, ..] = <[u8; 32]>::from(Sha256::digest(name));
    // The built-in purposes are small numbers.
    let purpose = u32::from_le_bytes([a, b, c, d]) | 1 << 31;
    let noise = Noise { seed, purpose, pass: u32::from_le_bytes([e, f, g, h]), draw };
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
        let scores = self.scores(net, rows.inputs());
        scores.iter().zip(rows.labels()).map(|(scores, &label)| lead_of(scores, label)).collect()
    }

    /// Each row's scores by `net`: one for each class, or for a dense net on two classes a single one that stands for
    /// the pair (0, f).
    pub fn scores(&self, net: &AnyNet, inputs: &Inputs) -> Vec<Vec<f32>> {
        if inputs.is_empty() {
            return Vec::new();
        }
        net.classifier().scores(&Batches::for_evaluation(inputs, self.run.prepared.placement()))
    }

    /// How many of `rows` are wrong by `net`. A near tie counts as an error.
    pub fn errors(&self, net: &AnyNet, rows: &Rows) -> u64 {
        self.run.mark(net, rows.clone()).errors()
    }

    /// Standard normals that the run's seed, the bound's name and `draw` decide. Each `draw` is independent of the
    /// others, and of training. The sampler's tail is cut off, so add 2⁻³² to a loss for each one that it depends on.
    pub fn normals(&self, draw: u32, count: usize) -> Vec<f32> {
        normals_of(&self.declaration.name, self.run.config.train.seed, draw, count)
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
