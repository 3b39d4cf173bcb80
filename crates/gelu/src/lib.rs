//! The GELU net of Biggs and Guedj (ICML 2022):
//!
//! ```text
//! F(x) = V GELU(β U x),    GELU(a) = a Φ(a),    for a row x of unit length
//! ```
//!
//! Each hidden unit is β times the mean of a **random unit**, 1\[w·x > 0\] (w′·x): a ReLU whose gate w and slope w′ are
//! independent Gaussians around the unit's own row uₖ of U. So F predicts as the mean of a **stochastic net** does, and
//! PAC-Bayes can bound that one's error. A **prior** (U⁰, V⁰) is a net that was made without the N rows that the bound is
//! computed on.
//!
//! **Theorem 4.3**, for three or more classes. Let w have the deviation 1/β and w′ the deviation σ_U, let the stochastic
//! net also have N(0, σ_V²) noise on V, and let L be its error on those rows. Assume (⋆) that F's true error is at most
//! twice the stochastic net's. Then with probability 1 − δ,
//!
//! ```text
//! true error of F ≤ 2 kl⁻¹(L, (κ + ln(2√N / δ)) / N)
//! κ = (β² + 1/σ_U²) ‖U − U⁰‖² / 2 + ‖V − V⁰‖² / (2 σ_V²)
//! ```
//!
//! where kl⁻¹(L, c) is the largest p whose Bernoulli divergence kl(L, p) is at most c. L is estimated by
//! sampling, and Theorem 5.1 pays for that.
//!
//! [`GeluNet`] is the net. [`Gelu`] is its activation, with the random unit and that unit's part of κ.
//! `nonvac-stochastic` adds up κ and measures L, and [`nonvac_bounds::paper`] turns them into the bound.
//!
//! ```
//! use burn::tensor::{Device, Tensor};
//! use nonvac_gelu::{Gelu, GeluNet};
//! use nonvac_net::{PaperModel, Stochastic};
//!
//! // One hidden unit with u = (0.2, 0), and V = 1.
//! let device = Device::default();
//! let net = GeluNet::from_parts(Tensor::from_data([[0.2, 0.0]], &device), Tensor::ones([1, 1], &device), 5.0);
//! let score: f32 = net.forward(Tensor::from_data([[1.0, 0.0]], &device)).into_scalar();
//! assert!((score - 0.8413).abs() < 1e-4); // 1 · Φ(1)
//!
//! // If the prior has u⁰ = (0, 0) and σ_U is 0.1, that unit adds (25 + 100) · 0.04 / 2 to κ.
//! assert!((Gelu.kl(0.04, net.beta, Some(0.1)) - 2.5).abs() < 1e-12);
//! ```

#![deny(missing_docs)]

mod module;
mod unit;
mod vector;

pub use module::GeluNet;
pub use unit::Gelu;
