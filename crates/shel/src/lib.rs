//! The SHEL net of Biggs and Guedj (ICML 2022), whose name stands for a single hidden erf layer:
//!
//! ```text
//! F(x) = V erf(β U x),    for a row x of unit length
//! ```
//!
//! Each hidden unit is the mean of a **random unit**, sign(w·x), whose weights w are Gaussian around the unit's own row
//! uₖ of U. So F is the mean of a **stochastic net**, and PAC-Bayes can bound that one's error. A **prior** (U⁰, V⁰) is a
//! net that was made without the N rows that the bound is computed on.
//!
//! **Theorem 4.1**, for three or more classes. Let the stochastic net also have N(0, σ_V²) noise on V, and let L be its
//! error on those rows. Assume (⋆) that F's true error is at most twice the stochastic net's. Then with probability
//! 1 − δ,
//!
//! ```text
//! true error of F ≤ 2 kl⁻¹(L, (κ + ln(2√N / δ)) / N)
//! κ = β² ‖U − U⁰‖² + ‖V − V⁰‖² / (2 σ_V²)
//! ```
//!
//! where kl⁻¹(L, c) is the largest p whose Bernoulli divergence kl(L, p) is at most c. L is estimated by
//! sampling, and Theorem 5.1 pays for that.
//!
//! **Theorem 3.2**, for two classes, needs no assumption. It reads F as a majority vote of random units, and has the
//! same form with another κ and L: see [`nonvac_bounds::paper::vote_kl`].
//!
//! [`ShelNet`] is the net. [`Shel`] is its activation, with the random unit and that unit's part of κ.
//! `nonvac-stochastic` measures L, and [`nonvac_bounds::paper`] turns L and κ into the bound.
//!
//! ```
//! use burn::tensor::{Device, Tensor};
//! use nonvac_net::{PaperModel, Stochastic};
//! use nonvac_shel::{Shel, ShelNet};
//!
//! // One hidden unit with u = (0.1, 0), and V = 1.
//! let device = Device::default();
//! let net = ShelNet::from_parts(Tensor::from_data([[0.1, 0.0]], &device), Tensor::ones([1, 1], &device), 5.0);
//! let score: f32 = net.forward(Tensor::from_data([[1.0, 0.0]], &device)).into_scalar();
//! assert!((score - 0.5205).abs() < 1e-4); // erf(0.5)
//!
//! // If the prior has u⁰ = (0, 0), that unit adds β² ‖u − u⁰‖² to κ.
//! assert_eq!(Shel.kl(0.01, net.beta, None), 0.25);
//! ```

#![deny(missing_docs)]

mod module;
mod unit;
mod vector;

pub use module::ShelNet;
pub use unit::Shel;
