//! The tensor twin of the tuned passes.

use burn::tensor::Tensor;
use nonvac_kernels::{Hidden, Passes, ops};

use crate::activation::Sample;
use crate::model::Trainable;
use crate::module::Net;
use crate::tensors::to_device;

/// The result for `rows` of a net of the paper's shape, as rows × (passes × channels).
pub fn plain_passes(net: &Net, rows: Tensor<2>, first_row: usize, passes: Passes) -> Tensor<2> {
    let chunk = Chunk { net, a: net.project(rows), first_row, passes };
    Tensor::cat(passes.numbers().flat_map(|pass| chunk.channels(pass)).collect(), 1)
}

struct Chunk<'a> {
    net: &'a Net,
    /// The pre-activations.
    a: Tensor<2>,
    first_row: usize,
    passes: Passes<'a>,
}

fn inner(a: &Tensor<2>, b: &Tensor<2>) -> Tensor<2> {
    (a.clone() * b.clone()).sum_dim(1)
}

impl Chunk<'_> {
    fn channels(&self, pass: usize) -> Vec<Tensor<2>> {
        let v = self.net.tensors().swap_remove(1).transpose();
        let scores = |hidden: &Tensor<2>| hidden.clone().matmul(v.clone());
        let hidden = match self.passes.hidden {
            Hidden::Linear => self.a.clone(),
            Hidden::Exact => self.net.architecture().unit.activate(self.a.clone()),
            Hidden::Stochastic { sigma_u: None } => self.sample(pass).base,
            Hidden::Stochastic { sigma_u: Some(sigma_u) } => {
                let (base, spread) = self.split(pass);
                base + spread * sigma_u
            }
            Hidden::Sharpened { s0, rho, cap } => {
                let rho = &rho[self.first_row..][..self.a.dims()[0]];
                self.sharpen(pass, rho.iter().map(|rho| (s0[pass] * rho).min(cap)).collect())
            }
            Hidden::Split => {
                let (base, spread) = self.split(pass);
                let norms = [inner(&base, &base), inner(&base, &spread), inner(&spread, &spread)];
                return [&[scores(&base), scores(&spread)], &norms[..]].concat();
            }
        };
        vec![scores(&hidden), inner(&hidden, &hidden)]
    }

    fn noise(&self, pass: usize, draw: usize) -> Tensor<2> {
        ops::normal_like(&self.a, self.passes.noise(pass, draw as u32), self.first_row)
    }

    fn sample(&self, pass: usize) -> Sample {
        let architecture = self.net.architecture();
        let unit = architecture.unit.stochastic().expect("only a unit with a stochastic form is sampled");
        let noise: Vec<_> = (0..unit.draws()).map(|draw| self.noise(pass, draw)).collect();
        unit.sample(self.a.clone(), architecture.beta, &noise)
    }

    fn split(&self, pass: usize) -> (Tensor<2>, Tensor<2>) {
        let Sample { base, spread } = self.sample(pass);
        (base, spread.expect("a unit with scales gives a spread"))
    }

    fn sharpen(&self, pass: usize, deviations: Vec<f32>) -> Tensor<2> {
        let s = to_device(deviations, [self.a.dims()[0], 1], &self.a.device());
        let unit = self.net.architecture().unit.sharpened().expect("only a unit with a sharpened form is sharpened");
        unit.sharpen(self.a.clone() + self.noise(pass, 0) * s.clone(), s)
    }
}
