//! Measures the evidence of the `tangent` certificate, in `f64` and with no sampling.
//!
//! `tangent` bounds the true error of an ordinary trained net by comparing it with its **twin**: the same training,
//! without some held-out rows. Near the twin, the net behaves almost like a linear classifier whose weights are its
//! distance from the twin, and PAC-Bayes has a tight bound for those. `docs/proofs.md` has the theorem, whose symbols
//! are used here. This crate measures its loss and its κ, and [`nonvac_bounds::tangent`] turns them into a bound.
//!
//! # Terms
//!
//! - The twin has learnt from the **seen** rows. The bound is measured on the **sure held-out** rows, which it has not
//!   met. A row is sure if the **scout**, which met no held-out row, leads on it by more than a **threshold** γ.
//! - A **rival** is any class but a row's own, and a net's **lead** over it is the difference of their two scores.
//! - The **move** ΔW̄ of a layer is the net's weights less the twin's. A bar means that the bias is included.
//! - The **lifted point** θ lists the moves in two forms: a matrix Z for each layer, which is linear in its move, and a
//!   matrix M for each hidden layer, which is quadratic in it. These matrices are its **parts**. Every list by part
//!   has each Z first, and then each M.
//! - The **line** μ of a row and a rival is affine in θ, and never above the net's lead. Gaussian noise on θ gives it a
//!   deviation s, and μ/s is its **clearance**.
//! - The **geometry** Σ, Ω and D shapes that noise to the data. A **cell** sets its size, and the other constants.
//!
//! # Main items
//!
//! [`Model`] is a net's weights with their meaning. [`choose_threshold`] picks γ before the twin is trained, and
//! [`measure`] gives the evidence afterwards. They take dense nets of any depth, and so also a linear probe.
//! [`convolution`] has the same for a net whose hidden layer is a convolution.
//!
//! # Reading order
//!
//! | file | step |
//! | --- | --- |
//! | `evidence.rs` | The whole measurement, from top to bottom |
//! | `geometry.rs` | Σ, Ω and D, from the twin and the seen rows |
//! | `distance.rs` | The size of each part of θ, and so κ |
//! | `lifted.rs` | What each held-out row and rival adds to a line |
//! | `line.rs` | μ and s at one cell |
//! | `search.rs` | The choice of the cell |
//!
//! Every sum has a fixed order, so no result depends on the number of threads.
//!
//! # Example
//!
//! A linear probe tells positive numbers from negative ones, and its twin has almost the same weight.
//!
//! ```
//! use nonvac_bounds::{Evidence, Minorant, Strata};
//! use nonvac_core::{Dataset, Layer, Parameters, Preparation, Task};
//! use nonvac_tangent::{Model, measure};
//!
//! let labels: Vec<u32> = (0..2000).map(|row| row % 2).collect();
//! let values = labels.iter().map(|&label| if label == 1 { 1.0 } else { -1.0 }).collect();
//! let data = Dataset::from_arrays(values, 1, &labels)?;
//! let rows = Task::new(data.into(), &Preparation::default())?.train();
//! let (seen, held_out) = (rows.slice(0..1000), rows.slice(1000..2000));
//!
//! let probe = |weight| Parameters { layers: vec![Layer { weight: vec![weight], bias: None, inputs: 1, outputs: 1 }] };
//! let (net, twin) = (probe(3.1), probe(3.0));
//! let model = |parameters| Model { parameters, beta: 1.0, minorant: Minorant::Identity };
//!
//! // In a real run, the scout decides which held-out rows are sure. Here all of them are.
//! let strata = Strata { held_out: 1000, unsure: 0, threshold: 1.0, choices: 1 };
//! let never_stop = || false;
//! let evidence = measure(model(&net), model(&twin), seen.inputs(), &held_out, strata, &never_stop).unwrap();
//!
//! assert!(Evidence::Tangent(evidence).certify().bound < 0.03);
//! # Ok::<(), nonvac_core::DataError>(())
//! ```

#![deny(missing_docs)]

mod activation;
mod algebra;
pub mod convolution;
mod covariance;
mod distance;
mod doubtful;
mod evidence;
mod geometry;
mod lifted;
mod line;
mod linear;
mod net;
mod rounding;
mod search;
mod survey;
#[cfg(test)]
mod tests;
mod threshold;

pub use evidence::{kl_by_layer, measure};
pub use net::Model;
pub use threshold::choose_threshold;
