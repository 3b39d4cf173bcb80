//! The activations with their minorants, and the stochastic and sharpened units of the paper's two.

use std::f64::consts::{PI, SQRT_2};

use nonvac_bounds::Minorant;
use rand::rngs::StdRng;
use rand_distr::{Distribution, StandardNormal};

pub const ONLY_THE_PAPERS: &str = "the theorem was refused for any activation but gelu and shel";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Gelu,
    Shel,
    Relu,
    Tanh,
    /// Stands in for the activation of a linear probe, which has none.
    Identity,
}

pub fn normal(noise: &mut StdRng) -> f64 {
    StandardNormal.sample(noise)
}

pub fn cdf(x: f64) -> f64 {
    libm::erfc(-x / SQRT_2) / 2.0
}

fn pdf(x: f64) -> f64 {
    libm::exp(-x * x / 2.0) / (2.0 * PI).sqrt()
}

impl Activation {
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "gelu" => Some(Self::Gelu),
            "shel" => Some(Self::Shel),
            "relu" => Some(Self::Relu),
            "tanh" => Some(Self::Tanh),
            _ => None,
        }
    }

    /// The activation φ at `a`.
    pub fn value(self, a: f64) -> f64 {
        match self {
            Self::Gelu => a * cdf(a),
            Self::Shel => libm::erf(a),
            Self::Relu => {
                if a < 0.0 {
                    0.0
                } else {
                    a
                }
            }
            Self::Tanh => a.tanh(),
            Self::Identity => a,
        }
    }

    /// Its derivative φ′ at `a`.
    pub fn slope(self, a: f64) -> f64 {
        match self {
            Self::Gelu => cdf(a) + a * pdf(a),
            Self::Shel => 2.0 * libm::exp(-a * a) / PI.sqrt(),
            Self::Relu => f64::from(a > 0.0),
            Self::Tanh => a.cosh().powi(-2),
            Self::Identity => 1.0,
        }
    }

    /// The name under which the tangent certificate declares its Λ and its grid of q.
    pub fn declared(self) -> Minorant {
        match self {
            Self::Gelu => Minorant::Gelu,
            Self::Shel => Minorant::Erf,
            Self::Relu => Minorant::Relu,
            Self::Tanh => Minorant::Tanh,
            Self::Identity => Minorant::Identity,
        }
    }

    /// g and e, with c·(φ(a + δ) − φ(a)) ≥ gδ − `bend`·δ² − e for every δ. `slope` is φ′(a).
    pub fn minorant(self, c: f64, a: f64, slope: f64, bend: f64) -> (f64, f64) {
        if self == Self::Relu && c < 0.0 {
            let w = -c / (4.0 * bend);
            (c * (0.5 + a / (2.0 * w)).clamp(0.0, 1.0), -c * (w - a.abs()).max(0.0).powi(2) / (4.0 * w))
        } else {
            (c * slope, 0.0)
        }
    }

    /// The normal draws that one stochastic unit takes.
    pub fn draws(self) -> usize {
        match self {
            Self::Gelu => 2,
            Self::Shel => 1,
            Self::Relu | Self::Tanh | Self::Identity => unreachable!("{ONLY_THE_PAPERS}"),
        }
    }

    /// The hidden unit of Theorem 4.3 or 4.1, at a = β·uₖ·x̂.
    pub fn stochastic(self, a: f64, beta: f64, sigma_u: f64, noise: &mut StdRng) -> f64 {
        let projection = a / beta;
        match self {
            Self::Gelu if projection + normal(noise) / beta > 0.0 => projection + sigma_u * normal(noise),
            Self::Gelu => 0.0,
            Self::Shel => (projection + normal(noise) / (beta * SQRT_2)).signum(),
            Self::Relu | Self::Tanh | Self::Identity => unreachable!("{ONLY_THE_PAPERS}"),
        }
    }

    /// ψ(a), whose mean under noise of deviation s is φ.
    pub fn sharpened(self, a: f64, s: f64) -> f64 {
        match self {
            Self::Gelu => {
                let b = (1.0 - s * s).sqrt();
                a * cdf(a / b) - s * s / b * pdf(a / b)
            }
            Self::Shel => libm::erf(a / (1.0 - 2.0 * s * s).sqrt()),
            Self::Relu | Self::Tanh | Self::Identity => unreachable!("{ONLY_THE_PAPERS}"),
        }
    }

    /// Λ, the Lipschitz constant of ψ.
    pub fn lipschitz(self, s: f64) -> f64 {
        match self {
            Self::Gelu => {
                let u = (2.0 - s * s).sqrt();
                cdf(u) + u * pdf(u) / (1.0 - s * s)
            }
            Self::Shel => 2.0 / (PI * (1.0 - 2.0 * s * s)).sqrt(),
            Self::Relu | Self::Tanh | Self::Identity => unreachable!("{ONLY_THE_PAPERS}"),
        }
    }
}
