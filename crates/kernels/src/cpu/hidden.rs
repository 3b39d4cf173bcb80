//! The hidden values of a block of rows, exact or with noise. Slices hold [`LANES`] rows for each hidden unit.

use crate::noise::QUAD;
use crate::request::{Hidden, Passes, VectorUnit};
use crate::simd::{Aligned, LANES, Lanes, vectorised};

/// One thread's buffers.
pub struct HiddenBlock<'a> {
    unit: &'a dyn VectorUnit,
    passes: Passes<'a>,
    beta: f32,
    noise: [Aligned; 2],
    pub base: Aligned,
    /// It means something only for [`Hidden::Split`].
    pub spread: Aligned,
}

impl<'a> HiddenBlock<'a> {
    pub fn new(unit: &'a dyn VectorUnit, passes: Passes<'a>, beta: f32, width: usize) -> Self {
        let block = || Aligned::zeros(width.next_multiple_of(QUAD) * LANES);
        Self { unit, passes, beta, noise: [block(), block()], base: block(), spread: block() }
    }

    /// Computes one pass from the pre-activations `a` of the rows from `first_row`.
    pub fn fill(&mut self, a: &[f32], first_row: usize, pass: usize) {
        let a = &a[..self.base.len()];
        match self.passes.hidden {
            Hidden::Linear => self.base.copy_from_slice(a),
            Hidden::Exact => {
                self.base.copy_from_slice(a);
                self.unit.activate(&mut self.base, &mut self.spread);
            }
            Hidden::Split => self.sample(a, 2, first_row, pass),
            Hidden::Stochastic { sigma_u: None } => self.sample(a, 1, first_row, pass),
            Hidden::Stochastic { sigma_u: Some(sigma_u) } => {
                self.sample(a, 2, first_row, pass);
                add_scaled(&mut self.base, sigma_u, &self.spread);
            }
            Hidden::Sharpened { s0, rho, cap } => {
                let rho = |lane: usize| rho.get(first_row + lane).copied().unwrap_or(0.0);
                let s: Lanes = std::array::from_fn(|lane| (s0[pass] * rho(lane)).min(cap));
                self.passes.noise(pass, 0).fill(first_row, self.base.lanes_mut());
                self.unit.noisy().expect(HAS_NOISE).sharpen(a.as_chunks().0, &s, self.base.lanes_mut());
            }
        }
    }

    fn sample(&mut self, a: &[f32], draws: usize, first_row: usize, pass: usize) {
        for (draw, noise) in self.noise.iter_mut().enumerate().take(draws) {
            self.passes.noise(pass, draw as u32).fill(first_row, noise.lanes_mut());
        }
        let noise = [&*self.noise[0], &*self.noise[1]];
        self.unit.noisy().expect(HAS_NOISE).sample(a, self.beta, noise, &mut self.base, &mut self.spread);
    }
}

const HAS_NOISE: &str = "vector code covers every form of its activation";

/// `sums` += `factor` · `values`.
pub fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    vectorised(
        #[inline(always)]
        move || {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum = value.mul_add(factor, *sum);
            }
        },
    );
}
