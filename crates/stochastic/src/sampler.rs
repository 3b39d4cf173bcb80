//! The batched, reparameterised sampler, on Burn tensors.
//!
//! It draws the hidden vector h of every row at once, and returns V h and ‖h‖². Those are all that the output layer
//! needs, since (V + σ_V E) h is distributed as V h + σ_V ‖h‖ ε. `errors.rs` adds that last term for each σ_V of the grid.
//!
//! A random unit comes in two parts, h = base + σ_U spread, where only GELU's has a spread. Each column of the result
//! is called a channel.
//!
//! This code runs for `--kernels plain` and for a user's own activation. Otherwise the fused kernels compute the same
//! numbers faster, and tests hold them to it.

use burn::tensor::Tensor;
use nonvac_kernels::{Hidden, Passes, ops};
use nonvac_net::tensors::to_device;
use nonvac_net::{PaperNet, Sample};

/// Samples `net` on some `rows`, of which the first has the index `first_row` in the stream of noise. The result is
/// rows × (passes × channels), with the channels that [`Passes`] lists.
pub fn sample(net: PaperNet, rows: Tensor<2>, first_row: usize, passes: Passes) -> Tensor<2> {
    // a = β U x is the costly product, and all passes share it.
    let batch = Batch { net, a: net.first_layer(rows), first_row, passes };
    let mut columns = Vec::new();
    for pass in passes.numbers() {
        columns.extend(batch.channels(pass));
    }
    Tensor::cat(columns, 1)
}

/// Some rows, with their pre-activations `a` as rows × hidden units.
struct Batch<'a> {
    net: PaperNet<'a>,
    a: Tensor<2>,
    first_row: usize,
    passes: Passes<'a>,
}

impl Batch<'_> {
    fn channels(&self, pass: usize) -> Vec<Tensor<2>> {
        let hidden = match self.passes.hidden {
            Hidden::Stochastic { sigma_u: None } => self.random_units(pass).base,
            Hidden::Stochastic { sigma_u: Some(sigma_u) } => {
                let (base, spread) = self.base_and_spread(pass);
                base + spread * sigma_u
            }
            Hidden::Split => return self.channels_for_every_sigma_u(pass),
            Hidden::Sharpened { s0, rho, cap } => self.sharpened_units(pass, s0[pass], rho, cap),
            Hidden::Exact => self.net.architecture().unit.activate(self.a.clone()),
            Hidden::Linear => self.a.clone(),
        };
        vec![self.scores(&hidden), row_products(&hidden, &hidden)]
    }

    /// With h = base + σ_U spread, V h is linear in σ_U and ‖h‖² is quadratic. Their coefficients let one draw serve the
    /// whole grid.
    fn channels_for_every_sigma_u(&self, pass: usize) -> Vec<Tensor<2>> {
        let (base, spread) = self.base_and_spread(pass);
        vec![
            self.scores(&base),
            self.scores(&spread),
            row_products(&base, &base),
            row_products(&base, &spread),
            row_products(&spread, &spread),
        ]
    }

    /// V h for each row.
    fn scores(&self, hidden: &Tensor<2>) -> Tensor<2> {
        hidden.clone().matmul(self.net.v().transpose())
    }

    /// One standard normal for each row and hidden unit. It depends on the seed and on its place alone, and so is the
    /// same on every backend and for any size of batch.
    fn noise(&self, pass: usize, draw: usize) -> Tensor<2> {
        ops::normal_like(&self.a, self.passes.noise(pass, draw as u32), self.first_row)
    }

    /// One draw of each random unit, by the activation's own rule.
    fn random_units(&self, pass: usize) -> Sample {
        let architecture = self.net.architecture();
        let unit = architecture.unit.stochastic().expect("only a unit with a stochastic form is sampled");
        let noise: Vec<Tensor<2>> = (0..unit.draws()).map(|draw| self.noise(pass, draw)).collect();
        unit.sample(self.a.clone(), architecture.beta, &noise)
    }

    fn base_and_spread(&self, pass: usize) -> (Tensor<2>, Tensor<2>) {
        let Sample { base, spread } = self.random_units(pass);
        (base, spread.expect("a unit with scales gives a spread"))
    }

    /// For `margin`: h = ψ(a + s ξ), where a row's deviation is s = min(s₀ ρ, cap).
    fn sharpened_units(&self, pass: usize, s0: f32, rho: &[f32], cap: f32) -> Tensor<2> {
        let rows = self.a.dims()[0];
        let deviations = rho[self.first_row..][..rows].iter().map(|rho| (s0 * rho).min(cap)).collect();
        let s = to_device(deviations, [rows, 1], &self.a.device());
        let noisy = self.a.clone() + self.noise(pass, 0) * s.clone();
        let unit = self.net.architecture().unit.sharpened().expect("only a unit with a sharpened form is sharpened");
        unit.sharpen(noisy, s)
    }
}

/// The inner product of each row of `a` with the same row of `b`, as a column.
fn row_products(a: &Tensor<2>, b: &Tensor<2>) -> Tensor<2> {
    (a.clone() * b.clone()).sum_dim(1)
}
