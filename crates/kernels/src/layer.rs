//! What the kernels are asked to compute.

use crate::noise::Noise;
use crate::simd::Lanes;

/// An activation as vector code. `a` is the pre-activation β·u·x̂, and slices have equal lengths.
pub trait VectorUnit: Sync {
    /// Replaces `a` by φ(a), and writes φ′(a).
    fn activate(&self, a: &mut [f32], slope: &mut [f32]);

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
    /// The stochastic unit at this σ_U, if it has one.
    Stochastic { sigma_u: Option<f32> },
    /// The two parts of a stochastic unit that has a σ_U, kept apart so that one draw serves every σ_U.
    Split,
    /// h = ψ(a + sξ), with s = min(`s0[pass]`·`rho[row]`, `cap`).
    Sharpened { s0: &'a [f32], rho: &'a [f32], cap: f32 },
}

/// Passes of a hidden layer over some rows.
///
/// For each pass and row the result has V·h and then ‖h‖². For [`Hidden::Split`] it has V·base, V·spread, ‖base‖²,
/// base·spread and ‖spread‖².
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    pub hidden: Hidden<'a>,
    pub beta: f32,
    pub passes: usize,
    pub noise: Noise,
}

impl Layer<'_> {
    /// The number of values for each pass and row.
    pub fn channels(&self, outputs: usize) -> usize {
        if matches!(self.hidden, Hidden::Split) { 2 * outputs + 3 } else { outputs + 1 }
    }

    pub fn noise(&self, pass: usize, draw: u32) -> Noise {
        Noise { pass: pass as u32, draw, ..self.noise }
    }
}

/// velocity ← μ·velocity + gradient of the mean cross-entropy; weights ← weights − lr·velocity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub beta: f32,
    pub learning_rate: f32,
    pub momentum: f32,
}
