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

use super::Bound;
use super::built_in::{BuiltIn, errors};
use crate::certifier::Certifier;
use crate::control::RunError;

/// The trained net, the reference that a bound declared, and the rows that the reference has not seen.
///
/// | reference | [`seen`](Self::seen) | [`unseen`](Self::unseen) |
/// | --- | --- | --- |
/// | `Nothing`, `Init` | none | all training rows |
/// | `Prefix` | the prefix | the bound set |
/// | `Scout` | the rows that are not held out | the held-out rows |
/// | `Twin` | the same | the held-out rows that the scout is sure of |
pub struct Given<'a> {
    pub(super) run: &'a Certifier<'a>,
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
        run: &'a Certifier<'a>,
        declaration: Declaration,
        earlier: &'a BTreeMap<Kind, Certificate>,
    ) -> Option<Self> {
        let task = run.prepared.train.task();
        let among = |rows: Rows, choices| (Unseen::new(rows.len() as u64, choices), rows);
        let (reference, seen, (price, unseen)) = match declaration.reference {
            Reference::Nothing => (None, task.train().slice(0..0), among(task.train(), 1)),
            Reference::Init if task.fits_on_prefix() => return None,
            Reference::Init => (Some(run.init.as_ref()?), task.train().slice(0..0), among(task.train(), 1)),
            Reference::Prefix => {
                let prior = run.prior.as_ref()?;
                let bound_set = task.bound_set().rows().clone();
                (Some(prior.net()), task.prefix().rows().clone(), among(bound_set, prior.candidates()))
            }
            Reference::Scout => {
                let scout = run.scout.as_ref()?;
                let split = scout.rows().split();
                (Some(scout.net()), split.seen(), among(split.held_out(), scout.rows().choices()))
            }
            Reference::Twin => {
                let twin = run.twin.as_ref()?;
                (
                    Some(twin.net()),
                    twin.rows().seen(),
                    (Unseen::sure(twin.rows().strata()), twin.rows().sure_held_out()),
                )
            }
        };
        Some(Self { run, declaration, price, reference, seen, unseen, earlier, kept: OnceLock::new() })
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
        self.scores(net, rows.inputs())
            .iter()
            .zip(rows.labels())
            .map(|(scores, &label)| lead_of(scores, label))
            .collect()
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
        errors(net, rows, self.run.prepared.placement())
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
        match self.earlier.get(&Kind::Coupled) {
            _ if self.declaration.reference != Reference::Prefix => Err(RunError::inapplicable(Kind::Coupled)),
            Some(certificate) => Ok(certificate.evidence.clone()),
            None => BuiltIn(Kind::Coupled).measure(self),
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
