//! Recomputes a stored run's certificates from its weights and its data, in plain `f64` and on fresh noise.
//!
//! It follows the theorems' statements, and shares no kernel, activation or random number generator with the code that
//! made the record. So it repeats that code's arithmetic on purpose: a fault would have to be made twice to pass. It
//! does share the rows, their splits, and the closed formulae of `nonvac-bounds`. `docs/verify.md` lists the checks.
//!
//! # Terms
//!
//! - The **record** is what a run stored about itself. Nothing in it is trusted.
//! - A **check** compares one **stored** value with the one that was **recomputed** here, within a tolerance.
//! - A net's **lead** on a row is its score for the row's class, less its best other score. A row is **in doubt** if
//!   `f32` rounding could move that lead across the line that decides how the row counts.
//! - A **replay** trains a stored net again, which shows what rows it learnt from.
//!
//! # Main types
//!
//! [`verify`] takes a [`Request`] and gives [`Findings`]: a list of [`Check`]s, each with its [`Verdict`]. A run that
//! cannot be checked at all gives a [`VerifyError`].
//!
//! # Reading order
//!
//! | file | job |
//! | --- | --- |
//! | `run.rs` | Every check of a run, in order |
//! | `net.rs` | The forward pass |
//! | `certificate.rs` | Finds the check for each theorem |
//! | `counts.rs`, `paper.rs`, `margin.rs`, `tangent.rs` | Those checks |
//! | `replay.rs`, `training.rs` | The replay |

#![deny(missing_docs)]

mod activation;
mod baselines;
mod certificate;
mod checks;
mod classes;
mod convolution;
mod counts;
mod files;
mod geometry;
mod given;
mod lifted;
mod margin;
mod net;
mod outside;
mod paper;
mod patches;
mod replay;
mod request;
mod run;
mod sampling;
mod stored;
mod strata;
mod tangent;
#[cfg(test)]
mod tests;
mod training;

pub use checks::{Check, Verdict};
pub use request::{Findings, Request, Trainer, VerifyError, fresh_seed};
pub use run::verify;
