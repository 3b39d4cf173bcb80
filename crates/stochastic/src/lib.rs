//! The stochastic nets of Biggs and Guedj (ICML 2022): sampling them, and measuring the evidence of their certificates.
//!
//! A **stochastic net** is a trained net F(x) = V φ(β U x) with each hidden unit replaced by a random one whose mean is
//! φ up to a constant factor, and with Gaussian noise on V. A certificate needs two numbers: the stochastic net's error L on rows that a
//! **prior** net has not seen, and its divergence κ from the same stochastic form of that prior.
//!
//! The sampler is **reparameterised**: no weight matrix is ever drawn. A random unit needs only its pre-activation
//! and one or two standard normals, and given the hidden vector h, the output is V h + σ_V ‖h‖ ε for a standard normal
//! ε. So every row gets fresh noise for the price of an ordinary batched forward pass. A **pass** draws once for each
//! row.
//!
//! The noise scales (σ_U, σ_V) come from a grid, and one such pair is a **cell**. The best cell is chosen on one stream
//! of noise and then measured on another, and the certificate pays for the choice.
//!
//! | file | what it has |
//! | --- | --- |
//! | `sampler.rs` | the sampler, on Burn tensors |
//! | `divergence.rs` | κ |
//! | `paper.rs` | the paper's certificates: [`full`], whose prior is the initialisation, and [`coupled`], whose prior comes from the prefix replay |
//! | `errors.rs`, `passes.rs` | adding the output noise and counting errors, over many rows, with the fused kernels where they apply |
//! | `draws.rs` | single draws, row by row, for a bound of one's own |
//! | `margin/` | [`margin()`], a variant that needs no assumption ⋆ |
//!
//! `examples/paper.rs`, at the root of the repository, uses this crate on MNIST.

#![deny(missing_docs)]

mod divergence;
mod draws;
mod errors;
mod leads;
mod margin;
mod paper;
mod passes;
mod sampler;
mod settings;
mod weights;

pub use draws::Draws;
pub use errors::{Sigmas, stochastic_error};
pub use margin::covariance::Covariance;
pub use margin::gaps::ratio;
pub use margin::ramp::Ramp;
pub use margin::search::margin;
pub use paper::{coupled, every_cell, full};
pub use passes::lines;
pub use settings::{MonteCarlo, NoEvidence, Stopped};
