//! What the theorems need to know of an activation.

use crate::normal::normal_cdf;

/// The optional parts of an activation. Each brings some certificates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// The stochastic unit of Theorem 4.4.
    pub stochastic: bool,
    /// Whether φ is erf, for which Theorem 3.2 certifies a binary net.
    pub votes: bool,
    /// A function whose mean under noise is φ.
    pub sharpened: bool,
    /// A [`Minorant`].
    pub minorant: bool,
}

/// What planning a run needs to know of an activation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ActivationFacts {
    /// The value of `model.activation` that selects it.
    pub name: &'static str,
    /// What it has beyond φ.
    pub capabilities: Capabilities,
}

impl ActivationFacts {
    /// The paper's two, for planning without a backend.
    pub const PAPER: [Self; 2] = {
        let capabilities = Capabilities { stochastic: true, votes: true, sharpened: true, minorant: true };
        [
            Self { name: "gelu", capabilities: Capabilities { votes: false, ..capabilities } },
            Self { name: "shel", capabilities },
        ]
    };
}

/// An activation for which c·(φ(a + δ) − φ(a)) has a proved quadratic lower bound, as `tangent` needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Minorant {
    /// GELU, which is a·Φ(a).
    Gelu,
    /// The error function, which is the activation of a SHEL net.
    Erf,
    /// The hyperbolic tangent.
    Tanh,
    /// ReLU, which is max(a, 0).
    Relu,
    /// The identity. It stands in for the activation of a linear probe, which has none.
    Identity,
}

impl Minorant {
    /// The activation φ at `a`.
    #[inline]
    pub fn value(self, a: f64) -> f64 {
        match self {
            Self::Gelu => a * normal_cdf(a),
            Self::Erf => libm::erf(a),
            Self::Tanh => libm::tanh(a),
            Self::Relu => a.max(0.0),
            Self::Identity => a,
        }
    }

    /// Λ, at least the Lipschitz constant of φ.
    pub fn lipschitz(self) -> f64 {
        match self {
            Self::Gelu => 1.129,
            #[expect(clippy::approx_constant, reason = "2/√π, rounded up")]
            Self::Erf => 1.1284,
            Self::Tanh | Self::Relu | Self::Identity => 1.0,
        }
    }

    /// The values that the bend q of the parabola may take. For a smooth φ it is half the largest |φ″|, rounded up.
    pub fn bends(self) -> &'static [f64] {
        match self {
            Self::Gelu => &[0.399],
            Self::Erf => &[0.484],
            Self::Tanh => &[0.385],
            Self::Relu => &[0.25, 0.5, 1.0, 2.0],
            Self::Identity => &[0.0],
        }
    }
}
