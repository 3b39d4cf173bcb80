//! The two activations, with their stochastic and sharpened units.

use std::f64::consts::{PI, SQRT_2};

use rand::rngs::StdRng;

use crate::sampling::normal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Gelu,
    Shel,
}

fn cdf(x: f64) -> f64 {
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
            _ => None,
        }
    }

    /// φ(a).
    pub fn value(self, a: f64) -> f64 {
        match self {
            Self::Gelu => a * cdf(a),
            Self::Shel => libm::erf(a),
        }
    }

    /// φ′(a).
    pub fn slope(self, a: f64) -> f64 {
        match self {
            Self::Gelu => cdf(a) + a * pdf(a),
            Self::Shel => 2.0 * libm::exp(-a * a) / PI.sqrt(),
        }
    }

    /// The normal draws that one stochastic unit takes.
    pub fn draws(self) -> usize {
        match self {
            Self::Gelu => 2,
            Self::Shel => 1,
        }
    }

    /// The hidden unit of Theorem 4.3 or 4.1, at a = β·uₖ·x̂.
    pub fn stochastic(self, a: f64, beta: f64, sigma_u: f64, noise: &mut StdRng) -> f64 {
        let projection = a / beta;
        match self {
            Self::Gelu if projection + normal(noise) / beta > 0.0 => projection + sigma_u * normal(noise),
            Self::Gelu => 0.0,
            Self::Shel => (projection + normal(noise) / (beta * SQRT_2)).signum(),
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
        }
    }
}
