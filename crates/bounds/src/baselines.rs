//! The theorems of three bounds from the literature. `docs/related-work.md` states and credits each.

use serde::{Deserialize, Serialize};

use crate::budget::{Ledger, Theorem};
use crate::kl::{MIN_ROWS, kl_inverse_upper, probability_or_one, surprise};
use crate::paper::{Sampled, Vote};
use crate::rounding::nudge_up;
use crate::tangent::scales;
use crate::term::{Stages, Term};
use crate::twin::{DELTA_REST, Strata};

/// Among a certificate's assumptions: its constants were not checked against their source, so it is no guarantee.
pub const COMPARISON_ONLY: &str = "comparison-only";

/// The chance that one Gaussian draw lies in the tail that the sampler cuts off.
const TAIL_MASS: f64 = 1.0 / 4_294_967_296.0;
const DELTA_SPECTRAL: f64 = 0.035;

/// The paper's bound on its stochastic net: the evidence of `coupled`, without the factor 2.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "half_of")]
pub enum Gibbs {
    /// For two classes.
    #[serde(rename = "3.2")]
    Vote(Vote),
    /// For more.
    #[serde(rename = "4.4")]
    Sampled(Sampled),
}

impl Gibbs {
    /// The rows, κ and the loss.
    pub(crate) fn measured(&self) -> (u64, f64, f64) {
        match self {
            Self::Vote(it) => (it.rows, it.kl, it.stochastic_error),
            Self::Sampled(it) => (it.rows, it.kl, it.stochastic_error),
        }
    }
}

impl Theorem for Gibbs {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let mut stages = match self {
            Self::Vote(it) => it.stages(ledger),
            Self::Sampled(it) => it.stages(ledger),
        };
        stages.retain(|(term, _)| *term != Term::Factor);
        stages
    }
}

/// The single-draw bound of Rivasplata et al. (2020) around the twin, for the trained net plus one draw of noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// The held-out rows.
    #[serde(flatten)]
    pub strata: Strata,
    /// The sure ones among them.
    pub rows: u64,
    /// The drawn net's errors on those.
    pub errors: u64,
    /// σ, one of the scales of `tangent`.
    pub sigma: f64,
    /// Z, the logarithm of the posterior's density over the prior's, at the drawn weights. It can be negative.
    pub log_ratio: f64,
    /// The number of weights that were drawn.
    pub weights: u64,
}

impl Theorem for Draw {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        // The cut tail is one event, whatever σ and the twin are, so it is paid for before they share the rest.
        let delta = ledger.spend("PAC-Bayes, for one draw", DELTA_REST).into_inner() - self.weights as f64 * TAIL_MASS;
        let delta = delta / (scales().count() as f64 * self.strata.choices.max(1) as f64);
        let rows = self.rows as f64;
        let loss = probability_or_one(self.errors as f64 / rows);
        // A record holds the largest number for one that is not finite.
        let is_finite = self.log_ratio.abs() < f64::MAX;
        let rest = if !is_finite || !scales().any(|scale| scale == self.sigma) {
            vec![(Term::Degenerate, 1.0)]
        } else if self.rows < MIN_ROWS {
            vec![(Term::Confidence, 1.0)]
        } else {
            let price = nudge_up(libm::log(2.0 * rows.sqrt()) + surprise(delta));
            let risk = |nats: f64| kl_inverse_upper(loss, nudge_up(nats.max(0.0) / rows));
            let with_price = risk(nudge_up(self.log_ratio) + price);
            vec![(Term::Errors, loss), (Term::Kl, risk(self.log_ratio)), (Term::Confidence, with_price)]
        };
        self.strata.join(self.rows, ledger, rest)
    }
}

/// The margin bound of Bartlett, Foster and Telgarsky (2017), for all nets and margins at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spectral {
    /// n, all training rows.
    pub rows: u64,
    /// γ, the margin.
    pub threshold: f64,
    /// The rows whose lead is at most γ.
    pub close_rows: u64,
    /// s, each layer's spectral norm.
    pub spectral_norms: Vec<f64>,
    /// b, the sum of the row norms of each layer less its initialisation.
    pub moves: Vec<f64>,
    /// X, the root of the sum of the rows' squared lengths.
    pub data_norm: f64,
    /// w, the size of the largest layer, or of the input.
    pub widest: u64,
    /// Λ, the activation's Lipschitz constant.
    pub lipschitz: f64,
}

impl Spectral {
    /// The spectral complexity A, with each norm rounded up to its grid.
    fn complexity(&self) -> f64 {
        let spacing = 1.0 / self.moves.len() as f64;
        let product: f64 = self.spectral_norms.iter().map(|norm| spacing + norm).product();
        let of_layer =
            |(moved, norm): (&f64, &f64)| libm::pow((spacing + moved) * product / (spacing + norm), 2.0 / 3.0);
        libm::pow(self.moves.iter().zip(&self.spectral_norms).map(of_layer).sum(), 1.5)
    }
}

impl Theorem for Spectral {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("the margin bound", DELTA_SPECTRAL).into_inner();
        let (rows, layers) = (self.rows as f64, self.moves.len() as f64);
        let loss = probability_or_one(self.close_rows as f64 / rows);
        let constant = 144.0 * libm::log(rows) * libm::log(2.0 * self.widest as f64);
        let reach = libm::pow(self.lipschitz, layers - 1.0) * (1.0 + self.data_norm) * self.complexity();
        let with_norms = loss + 8.0 / rows + constant * reach / (self.threshold * rows);

        let norms = self.moves.iter().chain(&self.spectral_norms);
        let grids = norms.map(|norm| libm::log(2.0 + layers * norm)).sum::<f64>() + libm::log(2.0 + self.data_norm);
        let nats = surprise(delta) + libm::log(2.0 * rows / self.threshold) + 2.0 * grids;
        let bound = with_norms + (9.0 * nats / (2.0 * rows)).sqrt();
        if bound.is_finite() && loss <= with_norms && with_norms <= bound {
            vec![(Term::Errors, loss), (Term::Norms, with_norms), (Term::Confidence, bound)]
        } else {
            vec![(Term::Degenerate, 1.0)]
        }
    }
}
