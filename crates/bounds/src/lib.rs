//! The mathematics of every certificate, as pure `f64` functions of what was measured.
//!
//! Nothing here sees a network or a data set. Each function rounds against the certificate, and reads NaN as the
//! worst value that the argument could have had. The statements and proofs are in `docs/certificates.md`.

mod binomial;
mod budget;
mod certificate;
mod counting;
mod kl;
pub mod margin;
pub mod paper;
mod rounding;

pub use binomial::clopper_pearson_upper;
pub use budget::{Delta, Ledger, Spent};
pub use certificate::{Certificate, Cost, Evidence, Kind, STAR, Subject, Term};
pub use counting::{Disagreement, Holdout, Unlabelled};
pub use kl::{MIN_ROWS, Sampling, kl_inverse_upper, pac_bayes_upper};
pub use rounding::{ROUNDING_ALLOWANCE, round_up};
