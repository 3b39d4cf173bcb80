//! The failure probability δ as a value that is spent once.

use serde::{Deserialize, Serialize};

use crate::term::Stages;

/// The probability with which one inequality may fail. Only a [`Ledger`] makes one, and using it consumes it.
#[derive(Debug)]
#[must_use]
pub struct Delta(f64);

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

/// Every δ that a certificate spends. Only nonvac opens one, and the confidence is what its lines leave.
#[derive(Debug)]
pub struct Ledger {
    pub(crate) price: Price,
    /// Shares every δ, where a theorem leaves the choice of its prior to nonvac.
    pub(crate) choices: u64,
    spent: Vec<Spent>,
}

impl Ledger {
    /// Takes a δ for one inequality. Use the value that comes back: `certify.confidence`, and each choice that is paid
    /// for, make it differ from `usual_delta`.
    pub fn spend(&mut self, purpose: &str, usual_delta: f64) -> Delta {
        self.spend_on_noise(purpose, usual_delta).shared_by(self.choices)
    }

    /// The same for a Monte Carlo estimate, whose noise had no part in choosing the reference. Only the chosen
    /// reference is ever sampled, so this δ is not shared among the others. An inequality over rows needs [`Self::spend`].
    pub fn spend_on_noise(&mut self, purpose: &str, usual_delta: f64) -> Delta {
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

    /// Every δ of `theorem` is scaled alike, to reach `confidence`.
    pub fn at(confidence: Option<f64>, theorem: &dyn Theorem) -> Self {
        Self { scale: confidence.map_or(1.0, |confidence| (1.0 - confidence) / usual_delta(theorem)), compared: 1 }
    }
}

/// Measurements from which a bound follows.
pub trait Theorem {
    /// The bound as it grows, term by term. It must spend the same δs each time.
    fn stages(&self, ledger: &mut Ledger) -> Stages;

    /// For an outside bound, the numbers to keep in its record. The one named `kl` is shown as κ.
    fn measurements(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

pub(crate) fn apply(theorem: &dyn Theorem, price: Price) -> (Stages, Vec<Spent>) {
    let mut ledger = Ledger { price, choices: 1, spent: Vec::new() };
    (theorem.stages(&mut ledger), ledger.spent)
}

pub(crate) fn usual_delta(theorem: &dyn Theorem) -> f64 {
    total(&apply(theorem, Price::USUAL).1)
}

pub(crate) fn total(ledger: &[Spent]) -> f64 {
    ledger.iter().map(|line| line.delta).sum()
}
