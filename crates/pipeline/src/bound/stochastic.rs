//! The paper's stochastic net, as a bound of one's own is handed it.

use nonvac_core::Rows;
use nonvac_net::Loaded;
use nonvac_stochastic::{Draws, Sigmas};

use super::given::{Given, stream_of};
use crate::control::RunError;

/// The trained net with the paper's random units and with noise on V, on the rows that the reference has not seen. Its
/// prior is the same form of the reference.
pub struct StochasticNet<'a> {
    given: &'a Given<'a>,
    draws: Draws<'a>,
    rows: Loaded<Rows>,
}

impl Given<'_> {
    /// The paper's stochastic net. It is refused unless the net is GELU or SHEL, with one hidden layer and no bias, and
    /// the unseen rows have unit length.
    pub fn stochastic_net(&self) -> Result<StochasticNet<'_>, RunError> {
        let refusal = |need: &str| RunError::Refused(format!("the bound {} needs {need}", self.declaration.name));
        let nets = self.net().paper().zip(self.reference()?.paper());
        let Some(draws) = nets.and_then(|(net, prior)| Draws::new(net, prior)) else {
            return Err(refusal("a GELU or SHEL net with one hidden layer and no bias"));
        };
        if self.unseen().is_empty() || !self.unseen().inputs().is_unit_length() {
            return Err(refusal("unseen rows of unit length"));
        }
        let rows = self.run.batches_of(self.unseen()).whole(self.unseen());
        Ok(StochasticNet { given: self, draws, rows })
    }
}

impl StochasticNet<'_> {
    /// Whether [`Sigmas::u`] must be given, as for GELU. For SHEL it must be `None`.
    pub fn has_sigma_u(&self) -> bool {
        self.draws.has_sigma_u()
    }

    /// κ, its divergence from the prior, as in Theorems 4.1 and 4.3.
    pub fn kappa(&self, sigmas: Sigmas) -> Result<f64, RunError> {
        self.check(sigmas)?;
        Ok(self.draws.kappa(sigmas))
    }

    /// For each unseen row, whether the net errs on it. Every row gets its own noise, and every `draw` is independent
    /// of the others and of [`Given::normals`].
    pub fn wrong(&self, sigmas: Sigmas, draw: u16) -> Result<Vec<bool>, RunError> {
        self.check(sigmas)?;
        self.given.check_stop()?;
        // A sampler uses a stream's passes and draws itself, so each draw of the net has a stream of its own.
        let mut noise = stream_of(&format!("stochastic {}", self.given.declaration.name), self.given.seed());
        noise.purpose = noise.purpose.wrapping_add(draw.into()) | 1 << 31;
        Ok(self.draws.wrong(&self.rows.unit_rows().expect("their length was checked"), sigmas, noise))
    }

    /// Add this to a loss for each draw that it depends on. It covers rounding, and the tail that the sampler cuts off.
    pub fn allowance(&self) -> f64 {
        self.draws.allowance()
    }

    fn check(&self, sigmas: Sigmas) -> Result<(), RunError> {
        let is_scale = |sigma: f64| (1e-4..=10.0).contains(&sigma);
        if sigmas.u.is_some() == self.has_sigma_u() && sigmas.u.is_none_or(is_scale) && is_scale(sigmas.v) {
            return Ok(());
        }
        let (name, wanted) =
            (&self.given.declaration.name, if self.has_sigma_u() { "σ_U and σ_V" } else { "σ_V alone" });
        Err(RunError::Refused(format!(
            "the bound {name} gave {sigmas:?}, but this net takes {wanted}, from 0.0001 to 10"
        )))
    }
}
