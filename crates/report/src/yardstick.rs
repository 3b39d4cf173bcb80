//! Whether a bound says more than a constant guess would.

use nonvac_bounds::Certificate;
use nonvac_experiment::{ClassWeights, Record};

/// What a bound must beat to be of use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Yardstick {
    /// The error of always guessing the commonest class, if that is known.
    Overall(Option<f64>),
    /// The mean of the classes' errors, which for any constant guess is 1 − 1/classes.
    Classes,
    /// Either, for a model whose aim is not known.
    Either(f64),
}

impl Yardstick {
    /// By what the run's training aimed at.
    pub fn of(record: &Record) -> Self {
        match record.config.train.class_weights {
            ClassWeights::None => Self::Overall(record.commonest_class_error),
            _ => Self::Classes,
        }
    }

    /// The mean of a certificate's class bounds, and the same mean for a constant guess.
    pub fn class_means(certificate: &Certificate) -> Option<(f64, f64)> {
        let classes = certificate.by_class.len() as f64;
        (classes > 0.0).then(|| (certificate.by_class.values().sum::<f64>() / classes, 1.0 - 1.0 / classes))
    }

    /// Whether a constant guess does as well as `bound`, which is the certificate's own or one that pays for a choice.
    pub fn finds_useless(self, certificate: &Certificate, bound: f64) -> bool {
        let by_classes = Self::class_means(certificate).map(|(ours, guessing)| ours >= guessing);
        match self {
            Self::Overall(guessing) => guessing.is_some_and(|guessing| bound >= guessing),
            Self::Classes => by_classes.unwrap_or(false),
            Self::Either(guessing) => bound >= guessing && by_classes.unwrap_or(true),
        }
    }
}
