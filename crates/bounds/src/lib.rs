//! The mathematics of every certificate, as pure `f64` functions of what was measured.
//!
//! Nothing here sees a network or a data set. Each function rounds against the certificate, and reads NaN as the
//! worst value that the argument could have had. The statements and proofs are in `docs/proofs.md`.

#![deny(missing_docs)]

mod activation;
pub mod baselines;
mod binomial;
mod budget;
mod certificate;
mod counting;
mod evidence;
mod groups;
mod kind;
mod kl;
pub mod margin;
mod nets;
mod outside;
pub mod paper;
mod rounding;
mod slack;
pub mod tangent;
mod term;
mod twin;

pub use activation::{ActivationFacts, Capabilities, Minorant};
pub use binomial::clopper_pearson_upper;
pub use budget::{Delta, Ledger, Spent, Theorem};
pub use certificate::{Certificate, PRIOR_IS_INDEPENDENT, ROWS_ARE_INDEPENDENT, Statement};
pub use counting::{Disagreement, Holdout, Test, Unlabelled};
pub use evidence::{Evidence, STAR};
pub use groups::{GroupTally, Grouped};
pub use kind::{Kind, KindFacts, Situation};
pub use kl::{MIN_ROWS, Sampling, kl_inverse_upper, pac_bayes_upper};
pub use nets::{Reference, Subject};
pub use outside::{AUTHORS_THEOREM, Declaration, Outside, OutsideName, Unseen, check_name};
pub use rounding::{ROUNDING_ALLOWANCE, round_up};
pub use slack::Slack;
pub use term::{Cost, Stages, Term};
pub use twin::{Scout, Strata, THRESHOLDS, Twin, epoch_choices};
