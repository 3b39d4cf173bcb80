//! The measured numbers of a run, by name. Tables, figures and correlations all read records through this.

use std::fmt;

use nonvac_bounds::{Certificate, Kind, Subject, Term};
use serde_json::json;

use crate::measure::{BUILT_IN_MEASURES, MeasureName};
use crate::names::is_same_word;
use crate::record::Record;
use crate::run::Run;
use crate::text::suggestion;

/// A number that a finished run may have. It displays as its name in files and on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantity {
    /// `KIND`: a certificate's bound.
    Bound(Kind),
    /// `KIND.TERM-term`, such as `margin.kl-term`: what one term adds to that bound.
    Cost(Kind, Term),
    /// `KIND.kappa`: the divergence κ from its prior.
    Kappa(Kind),
    /// `stochastic-error`: the stochastic net's error on the bound set, from `coupled`.
    StochasticError,
    /// `stochastic-test-error`: its error on the test set, from `coupled` or else `full`.
    StochasticTestError,
    /// `test-error`: the trained net's.
    TestError,
    /// `twin-test-error`, `scout-test-error`, `prior-test-error` and `drawn-test-error`: another net's.
    TestErrorOf(Subject),
    /// `train-error`: the trained net's.
    TrainError,
    /// `gap`: its test error less its training error.
    Gap,
    /// `epochs`: those trained.
    Epochs,
    /// `prior-epoch`: the replay's epoch that serves as the prior.
    PriorEpoch,
    /// A complexity measure, by its name in `certify.measures`.
    Measure(MeasureName),
}

impl Quantity {
    const OF_THE_RUN: [Self; 11] = [
        Self::StochasticError,
        Self::StochasticTestError,
        Self::TestError,
        Self::TestErrorOf(Subject::Twin),
        Self::TestErrorOf(Subject::Scout),
        Self::TestErrorOf(Subject::Prior),
        Self::TestErrorOf(Subject::Drawn),
        Self::TrainError,
        Self::Gap,
        Self::Epochs,
        Self::PriorEpoch,
    ];

    /// The quantity of this name, in which `-`, `_` and a space are alike. `kinds` are those of the runs at hand.
    /// [`Results::quantity`](crate::Results::quantity) also knows their outside measures.
    pub fn named(name: &str, kinds: &[Kind]) -> Result<Self, String> {
        Self::among(name, kinds, &[])
    }

    pub(crate) fn among(name: &str, kinds: &[Kind], measures: &[MeasureName]) -> Result<Self, String> {
        let every_kind = || kinds.iter().chain(Kind::ALL).copied();
        let of_kinds = every_kind().flat_map(|kind| [Self::Bound(kind), Self::Kappa(kind), Self::Cost(kind, Term::Kl)]);
        let every_measure = measures.iter().copied().chain(MeasureName::built_in()).map(Self::Measure);
        let listed: Vec<Self> = of_kinds.chain(Self::OF_THE_RUN).chain(every_measure).collect();
        let term = name.rsplit(['.', '-', '_', ' ']).nth(1).and_then(|term| serde_json::from_value(json!(term)).ok());
        let costs = every_kind().filter_map(|kind| Some(Self::Cost(kind, term?)));
        let fitting = listed.iter().copied().chain(costs).filter(|it| is_same_word(&it.to_string(), name));
        // Two outside bounds may differ only in a `-` and a `_`.
        if let Some(quantity) = fitting.min_by_key(|it| it.to_string() != name) {
            return Ok(quantity);
        }

        let names: Vec<String> = listed.iter().map(Self::to_string).collect();
        let alike = names.iter().map(String::as_str).filter(|known| known.contains('.') == name.contains('.'));
        let hint = suggestion(name, alike).map_or(".".to_owned(), |it| format!("; did you mean `{it}`?"));
        let of_the_runs = kinds.iter().copied().map(Self::Bound).chain(Self::OF_THE_RUN);
        let known = of_the_runs.chain(measures.iter().copied().map(Self::Measure));
        Err(format!(
            "there is no measured number `{name}`{hint} The known ones are {}, KIND.kappa and KIND.TERM-term. \
             certify.measures can ask for {}",
            known.map(|it| it.to_string()).collect::<Vec<_>>().join(", "),
            BUILT_IN_MEASURES.join(", ")
        ))
    }

    /// Its value, if the record has one.
    pub fn of(self, record: &Record) -> Option<f64> {
        let certificate = |kind| record.certificates.get(&kind);
        match self {
            Self::Bound(kind) => Some(certificate(kind)?.bound),
            Self::Cost(kind, term) => Some(certificate(kind)?.breakdown.iter().find(|it| it.term == term)?.cost),
            // One that is not finite is stored as the largest number.
            Self::Kappa(kind) => certificate(kind)?.kl().filter(|&kappa| kappa < f64::MAX),
            Self::StochasticError => certificate(Kind::Coupled)?.stochastic_error(),
            Self::StochasticTestError => [Kind::Coupled, Kind::Full]
                .into_iter()
                .filter_map(certificate)
                .find_map(Certificate::stochastic_test_error),
            Self::TestError => record.test_error,
            Self::TestErrorOf(net) => record.test_error_of(net),
            Self::TrainError => Some(record.train_error),
            Self::Gap => Some(record.test_error? - record.train_error),
            Self::Epochs => (!record.is_claimed()).then(|| record.epochs.into()),
            Self::PriorEpoch => record.prior_epoch.map(f64::from),
            Self::Measure(name) => *record.measures.get(name.as_str())?,
        }
    }

    /// False if the run cannot have it, even once it is finished.
    pub(crate) fn is_planned_by(self, run: &Run) -> bool {
        let certifies = |kind| run.config.certify.kinds.contains(&kind);
        match self {
            Self::Bound(kind) | Self::Cost(kind, _) | Self::Kappa(kind) => certifies(kind),
            Self::StochasticError => certifies(Kind::Coupled),
            Self::StochasticTestError | Self::TestError | Self::TestErrorOf(_) | Self::Gap => run.facts.test_rows > 0,
            Self::TrainError | Self::Epochs | Self::PriorEpoch => true,
            Self::Measure(name) => run.config.certify.measures.iter().any(|planned| planned == name.as_str()),
        }
    }

    /// The certificate that it is the bound of, or a part of.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Bound(kind) | Self::Cost(kind, _) | Self::Kappa(kind) => Some(kind),
            _ => None,
        }
    }

    /// Whether it is a certificate's bound, which is shown rounded up.
    pub fn is_bound(self) -> bool {
        matches!(self, Self::Bound(_))
    }

    /// Whether it is measured in shares of the rows, as bounds and errors are.
    pub fn is_rate(self) -> bool {
        !matches!(self, Self::Kappa(_) | Self::Epochs | Self::PriorEpoch | Self::Measure(_))
    }

    /// Its name in a sentence or a legend.
    pub fn title(self) -> String {
        match self {
            Self::Bound(kind) => format!("{kind} bound"),
            Self::Cost(kind, term) => format!("{kind}: {term}"),
            Self::Kappa(kind) => format!("{kind} κ"),
            Self::TestErrorOf(net) => format!("{}'s test error", net.title()),
            Self::TrainError => "training error".to_owned(),
            Self::Gap => "generalisation gap".to_owned(),
            Self::PriorEpoch => "prior's epoch".to_owned(),
            other => other.to_string().replace('-', " "),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Bound(kind) => kind.to_string(),
            Self::Cost(kind, term) => format!("{kind}.{}-term", json!(term).as_str().unwrap_or_default()),
            Self::Kappa(kind) => format!("{kind}.kappa"),
            Self::StochasticError => "stochastic-error".to_owned(),
            Self::StochasticTestError => "stochastic-test-error".to_owned(),
            Self::TestError => "test-error".to_owned(),
            Self::TestErrorOf(net) => format!("{}-test-error", net.name()),
            Self::TrainError => "train-error".to_owned(),
            Self::Gap => "gap".to_owned(),
            Self::Epochs => "epochs".to_owned(),
            Self::PriorEpoch => "prior-epoch".to_owned(),
            Self::Measure(name) => name.to_string(),
        })
    }
}
