//! The failure probability δ as a value that is spent once.

use serde::{Deserialize, Serialize};

/// The probability with which one inequality may fail.
///
/// Only a [`Ledger`] makes one, and every inequality consumes its own, so none can be used twice or go uncounted:
///
/// ```compile_fail,E0382
/// use nonvac_bounds::{Ledger, clopper_pearson_upper};
/// let delta = Ledger::new(1).spend("errors", 0.05);
/// let first = clopper_pearson_upper(3, 100, delta);
/// let second = clopper_pearson_upper(5, 100, delta);
/// ```
#[derive(Debug)]
#[must_use]
pub struct Delta(f64);

impl Delta {
    /// The share of one among `choices` alternatives, all of which must hold at once.
    pub fn shared_by(self, choices: u64) -> Self {
        Self(self.0 / choices.max(1) as f64)
    }

    /// ln(1/δ). A δ outside (0, 1] buys nothing.
    pub(crate) fn surprise(self) -> f64 {
        if self.0 > 0.0 && self.0 <= 1.0 { -libm::log(self.0) } else { f64::INFINITY }
    }
}

/// One line of a [`Ledger`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub purpose: String,
    pub delta: f64,
}

/// Every δ that a certificate spent. Its confidence is what is left.
#[derive(Debug)]
pub struct Ledger {
    compared: u64,
    spent: Vec<Spent>,
}

impl Ledger {
    /// A ledger for one of `compared` certificates that must hold together: each δ is divided by that number.
    pub fn new(compared: u64) -> Self {
        Self { compared, spent: Vec::new() }
    }

    pub fn spend(&mut self, purpose: &str, delta: f64) -> Delta {
        self.spent.push(Spent { purpose: purpose.to_owned(), delta });
        Delta(delta).shared_by(self.compared)
    }

    /// The confidence, and the lines that explain it.
    pub fn close(self) -> (f64, Vec<Spent>) {
        (1.0 - self.spent.iter().map(|line| line.delta).sum::<f64>(), self.spent)
    }
}
