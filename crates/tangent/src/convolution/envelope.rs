//! Two parabolas around an activation: −q₋z² − e₋ ≤ φ(a + z) − φ(a) − s·z ≤ q₊z² + e₊ for every z.

use nonvac_bounds::Minorant;

use super::activation::Activation;

/// The part of the envelope that is the same at every a.
#[derive(Clone, Copy)]
pub struct Envelope {
    activation: Activation,
    /// q₋, the bend of the parabola below.
    pub below: f64,
    /// q₊, the bend of the parabola above, which is the cell's q.
    pub above: f64,
}

impl Envelope {
    pub fn new(minorant: Minorant, q: f64) -> Self {
        // Half the most that φ″ falls below 0, rounded up.
        let below = match minorant {
            Minorant::Gelu => 0.054,
            Minorant::Erf | Minorant::Tanh => q,
            Minorant::Relu | Minorant::Identity => 0.0,
        };
        Self { activation: Activation::new(minorant), below, above: q }
    }

    /// The slope s at `a`, and the gaps e₋ and e₊ of the two parabolas.
    #[inline(always)]
    pub fn at(self, a: f64) -> [f64; 3] {
        if self.activation.minorant != Minorant::Relu {
            return [self.activation.slope(a), 0.0, 0.0];
        }
        let w = 1.0 / (4.0 * self.above);
        let s = (0.5 + a / (2.0 * w)).clamp(0.0, 1.0);
        [s, a.abs() * s.min(1.0 - s), self.above * (w - a.abs()).max(0.0).powi(2)]
    }
}
