//! Recomputes a stored run's certificates from its weights and its data, in plain `f64` and on fresh noise.
//!
//! It follows the theorems' statements, and shares no kernel, activation or random number generator with the code that
//! made the record. It does share the data readers and the closed formulae of `nonvac-bounds`. `docs/verify.md` outlines
//! the checks.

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
mod margin;
mod net;
mod outside;
mod paper;
mod patches;
mod replay;
mod request;
mod run;
mod sampling;
mod strata;
mod tangent;
mod training;

pub use checks::{Check, Verdict};
pub use request::{Findings, Request, Trainer, VerifyError, fresh_seed};
pub use run::verify;
