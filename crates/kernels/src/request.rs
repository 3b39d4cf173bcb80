//! What the kernels are asked to compute.

use crate::noise::Noise;
use crate::simd::Lanes;

/// An activation as vector code, with φ(0) = 0. Slices have equal lengths.
pub trait VectorUnit: Sync {
    /// Replaces each pre-activation `a` by φ(a), and writes φ′(a).
    fn activate(&self, a: &mut [f32], slope: &mut [f32]);

    /// Its stochastic and sharpened forms, if the activation has them.
    fn noisy(&self) -> Option<&dyn VectorNoise> {
        None
    }

    /// Which function it is, if the GPU kernels have it.
    fn formula(&self) -> Option<Formula> {
        None
    }
}

/// The activations that the GPU kernels have. The first two have their stochastic and sharpened forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// a·Φ(a).
    Gelu,
    /// erf(a).
    Erf,
    /// max(a, 0).
    Relu,
    /// tanh(a).
    Tanh,
}

/// The random forms of an activation as vector code.
pub trait VectorNoise {
    /// Writes the stochastic unit as `base` + σ_U·`spread`. A unit with one draw ignores `noise[1]` and `spread`.
    fn sample(&self, a: &[f32], beta: f32, noise: [&[f32]; 2], base: &mut [f32], spread: &mut [f32]);

    /// Replaces the noise ξ by ψ(a + sξ), where `s` holds one deviation for each lane.
    fn sharpen(&self, a: &[Lanes], s: &Lanes, noise: &mut [Lanes]);
}

/// The hidden vector h, given the pre-activation.
#[derive(Clone, Copy, Debug)]
pub enum Hidden<'a> {
    /// h = a.
    Linear,
    /// h = φ(a).
    Exact,
    /// The stochastic unit.
    Stochastic {
        /// Its own scale, if it has one.
        sigma_u: Option<f32>,
    },
    /// The two parts of a stochastic unit that has a σ_U, kept apart so that one draw serves every σ_U.
    Split,
    /// h = ψ(a + sξ), with s = min(`s0[pass]`·`rho[row]`, `cap`).
    Sharpened {
        /// One for each pass.
        s0: &'a [f32],
        /// One for each row.
        rho: &'a [f32],
        /// The largest s.
        cap: f32,
    },
}

/// Passes of a net of the paper's shape over some rows.
///
/// For each pass and row the result has V·h and then ‖h‖². For [`Hidden::Split`] it has V·base, V·spread, ‖base‖²,
/// base·spread and ‖spread‖².
#[derive(Clone, Copy, Debug)]
pub struct Passes<'a> {
    /// What the hidden layer computes.
    pub hidden: Hidden<'a>,
    /// The first pass's number in the noise.
    pub first: usize,
    /// How many passes.
    pub count: usize,
    /// The stream, whatever its pass and draw.
    pub noise: Noise,
}

impl<'a> Passes<'a> {
    /// The passes from 0.
    pub fn new(hidden: Hidden<'a>, count: usize, noise: Noise) -> Self {
        Self { hidden, first: 0, count, noise }
    }

    /// One pass of a layer that draws no noise.
    pub fn once(hidden: Hidden<'a>) -> Self {
        Self::new(hidden, 1, Noise::new(0, 0))
    }

    /// The numbers of the passes.
    pub fn numbers(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.count
    }

    /// The number of values for each pass and row.
    pub fn channels(&self, outputs: usize) -> usize {
        if matches!(self.hidden, Hidden::Split) { 2 * outputs + 3 } else { outputs + 1 }
    }

    /// The noise of one draw of one pass.
    pub fn noise(&self, pass: usize, draw: u32) -> Noise {
        Noise { pass: pass as u32, draw, ..self.noise }
    }
}

/// One step of training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The learning rate, after any schedule.
    pub rate: f64,
    /// Counted from 1, over all epochs.
    pub number: u64,
}

/// An optimiser's update as vector code. It treats each weight alone, and leaves one with no gradient or state at 0.
pub trait SliceUpdate: Sync {
    /// Moves `weights`. Each slice of `state` has one value for each weight.
    fn update_slice(&self, step: Step, weights: &mut [f32], gradient: &[f32], state: &mut [&mut [f32]]);

    /// The same update, if the GPU kernels have it.
    fn as_move(&self, _step: Step) -> Option<Move> {
        None
    }
}

/// Smaller state becomes 0, before it decays into the slow subnormal range. So does −0, whose sign could otherwise
/// tell of a blanked row.
pub const LEAST_SUM: f32 = 1e-30;

/// The updates that the GPU kernels have, with the numbers of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the equations name the fields")]
pub enum Move {
    /// velocity ← momentum·velocity + gradient; weight ← weight − rate·velocity.
    Momentum { rate: f32, momentum: f32 },
    /// The mean and the square move their shares of the way to the gradient and its square. Then
    /// weight ← weight − rate·mean / (√square + epsilon).
    Adam { rate: f32, mean_share: f32, square_share: f32, epsilon: f32 },
}

/// How a batch's gradient moves the weights.
#[derive(Clone, Copy)]
pub enum Update<'a> {
    /// velocity ← μ·velocity + gradient; weights ← weights − rate·velocity, as the gradient leaves the registers.
    Momentum(f32),
    /// Any other rule, in a pass of its own.
    General {
        /// The rule.
        optimiser: &'a dyn SliceUpdate,
        /// The multiple of each weight that is first added to its gradient.
        weight_decay: f32,
    },
}
