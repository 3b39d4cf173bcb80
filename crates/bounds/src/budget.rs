//! The failure probability δ as a value that is spent once.

use serde::{Deserialize, Serialize};

use crate::term::Stages;

/// The probability with which one inequality may fail. Only a [`Ledger`] makes one, and using it consumes it.
#[derive(Debug)]
#[must_use]
pub(crate) struct Delta(f64);

impl Delta {
    /// The share of one among `choices` alternatives, all of which must hold at once.
    pub fn shared_by(self, choices: u64) -> Self {
        Self(self.0 / choices.max(1) as f64)
    }

    /// Hands it to an inequality.
    pub fn into_inner(self) -> f64 {
        self.0
    }
}

/// One δ that a certificate spent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// The inequality that it was spent on.
    pub purpose: String,
    /// The probability with which that may fail.
    pub delta: f64,
}

/// Every δ that a certificate spent. Only [`apply`] opens one, and it reports every line.
#[derive(Debug)]
pub(crate) struct Ledger {
    price: Price,
    spent: Vec<Spent>,
}

impl Ledger {
    pub fn spend(&mut self, purpose: &str, usual_delta: f64) -> Delta {
        let delta = usual_delta * self.price.scale;
        self.spent.push(Spent { purpose: purpose.to_owned(), delta });
        Delta(delta).shared_by(self.price.compared)
    }
}

/// How each δ differs from its usual value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Price {
    /// Multiplies it, to reach another confidence.
    pub scale: f64,
    /// Divides it, for so many certificates that must hold together.
    pub compared: u64,
}

impl Price {
    pub const USUAL: Self = Self { scale: 1.0, compared: 1 };
}

/// Measurements from which a bound follows.
pub(crate) trait Theorem {
    fn stages(&self, ledger: &mut Ledger) -> Stages;

    /// The values that may be infinite or NaN, which JSON cannot hold. The largest number must give the same bound.
    fn unbounded_values(&mut self) -> Vec<&mut f64> {
        Vec::new()
    }
}

pub(crate) fn apply(theorem: &dyn Theorem, price: Price) -> (Stages, Vec<Spent>) {
    let mut ledger = Ledger { price, spent: Vec::new() };
    (theorem.stages(&mut ledger), ledger.spent)
}

pub(crate) fn total(ledger: &[Spent]) -> f64 {
    ledger.iter().map(|line| line.delta).sum()
}
