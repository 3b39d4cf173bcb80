//! Single draws of the paper's stochastic net, row by row, for a bound of one's own.

use nonvac_bounds::ROUNDING_ALLOWANCE;
use nonvac_core::Parameters;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, Passes};
use nonvac_net::{Batches, PaperNet, Stochastic, UnitRows, lead_of};

use crate::divergence::Distances;
use crate::errors::Sigmas;
use crate::leads::OUTPUT_DRAW;
use crate::passes::lines;
use crate::weights::{in_range, sampler_allowance};

/// The stochastic form of a net, beside the same form of a prior.
pub struct Draws<'a> {
    net: PaperNet<'a>,
    weights: Parameters,
    distances: Distances,
}

impl<'a> Draws<'a> {
    /// `None` if the net's activation has no random unit.
    pub fn new(net: PaperNet<'a>, prior: PaperNet) -> Option<Self> {
        net.architecture().unit.stochastic()?;
        let weights = net.parameters();
        Some(Self { net, distances: Distances::between(&weights, &prior.parameters()), weights })
    }

    fn unit(&self) -> &dyn Stochastic {
        self.net.architecture().unit.stochastic().expect("`new` takes no other unit")
    }

    /// Whether the random unit has a σ_U, as GELU's does.
    pub fn has_sigma_u(&self) -> bool {
        !self.unit().scales().is_empty()
    }

    /// κ, the divergence from the prior's stochastic form at the same `sigmas`.
    pub fn kappa(&self, sigmas: Sigmas) -> f64 {
        self.distances.kappa(self.unit(), self.net.architecture().beta, sigmas)
    }

    /// The most by which rounding and the sampler's cut tail can lower the chance that one draw errs on a row.
    pub fn allowance(&self) -> f64 {
        sampler_allowance(&self.weights, self.unit().draws()) + ROUNDING_ALLOWANCE
    }

    /// For each row, whether a draw of its own errs on it. All count as errors if the weights are too large to sample.
    pub fn wrong<Part>(&self, data: &UnitRows<Part>, sigmas: Sigmas, noise: Noise) -> Vec<bool> {
        if !in_range(&self.weights, self.net.architecture().beta) {
            return vec![true; data.labels().len()];
        }
        let scores = self.scores(data.batches(), sigmas, noise);
        let rows = scores.chunks(self.net.outputs()).zip(data.labels());
        rows.map(|(scores, &label)| lead_of(scores, label) <= 0.0).collect()
    }

    /// V h + σ_V ‖h‖ ε, as rows × outputs.
    fn scores(&self, batches: &Batches, sigmas: Sigmas, noise: Noise) -> Vec<f32> {
        let passes = Passes::new(Hidden::Stochastic { sigma_u: sigmas.u.map(|sigma_u| sigma_u as f32) }, 1, noise);
        let (sampled, outputs) = (lines(self.net, batches, passes), self.net.outputs());
        let mut scores = passes.noise(0, OUTPUT_DRAW).table(0, batches.rows(), outputs);
        for (row, scores) in scores.chunks_mut(outputs).enumerate() {
            let deviation = sigmas.v as f32 * sampled.line(outputs)[row].sqrt();
            for (class, score) in scores.iter_mut().enumerate() {
                *score = sampled.line(class)[row] + deviation * *score;
            }
        }
        scores
    }
}
