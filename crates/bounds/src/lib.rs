//! The theorems behind every certificate, as pure `f64` functions of what was measured.
//!
//! Nothing here sees a network or a data set. Other crates count errors and measure distances, and this one turns their
//! numbers into a bound. Each function rounds against the certificate, and reads NaN as the worst value that the
//! argument could have had. `docs/proofs.md` has the statements and the proofs.
//!
//! # Terms
//!
//! - A net's **risk** is its true error: the chance that it errs on a new row.
//! - A **certificate** is an upper bound on a risk. It may fail with a small probability **δ**, and its **confidence**
//!   is 1 − δ.
//! - Its **evidence** is all that was measured for it. The bound follows from the evidence alone, so whoever reads a
//!   stored certificate can compute it again.
//! - **κ** is the Kullback–Leibler divergence of a noisy copy of the net, the *posterior*, from a *prior* that has not
//!   seen the rows on which the bound is measured.
//! - **Choices** are alternatives, such as candidate priors, among which one was picked after a look at those rows. A
//!   bound *pays* for them by sharing its δ among them. A **cell** is one such choice of a theorem's constants.
//!
//! # Main types
//!
//! | type | what it is |
//! | --- | --- |
//! | [`Kind`] | A certificate that a run can ask for. Its [`KindFacts`] say when it applies. |
//! | [`Evidence`] | The measurements of any one theorem. [`Evidence::certify`] applies that theorem. |
//! | [`Certificate`] | The result: a bound, its confidence, and what each [`Term`] adds to it. |
//! | [`Theorem`], [`Ledger`] | What each kind of evidence implements, and where it must get each δ. |
//!
//! # Where each theorem is
//!
//! | certificate | theorem |
//! | --- | --- |
//! | `full`, `coupled` | [`paper`] has Theorems 3.2, 4.1, 4.3 and 4.4 of Biggs and Guedj (2022). **Start there.** |
//! | `tangent`, `margin` | [`tangent`], [`margin`] |
//! | `scout`, `twin` | [`Scout`], [`Twin`] |
//! | `test`, `holdout`, `disagreement` | [`Test`], [`Holdout`], [`Disagreement`] |
//! | `gibbs`, `draw`, `spectral` | [`baselines`] |
//!
//! Most rest on two inequalities: [`pac_bayes_upper`], which is the paper's Theorem 2.1, and
//! [`clopper_pearson_upper`].
//!
//! # Example
//!
//! A net makes no error on 1,000 test rows. A risk of p would allow that with probability (1 − p)¹⁰⁰⁰, so the bound is
//! the p at which this equals δ.
//!
//! ```
//! use nonvac_bounds::{Evidence, Test};
//!
//! let certificate = Evidence::Test(Test { rows: 1000, errors: 0 }).certify();
//!
//! let delta = 1.0 - certificate.confidence;
//! let exact = 1.0 - delta.powf(1.0 / 1000.0);
//! assert!(exact <= certificate.bound && certificate.bound < exact + 1e-9);
//! ```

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
mod name;
mod nets;
mod normal;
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
pub use name::{OutsideName, check_name};
pub use nets::{Reference, Subject};
pub use normal::{normal_cdf, normal_density};
pub use outside::{AUTHORS_THEOREM, Declaration, Outside, Unseen};
pub use rounding::{ROUNDING_ALLOWANCE, round_up};
pub use slack::Slack;
pub use term::{Cost, Stages, Term};
pub use twin::{Scout, Strata, THRESHOLDS, Twin, epoch_choices};
