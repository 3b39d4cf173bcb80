//! One value of a table.

use std::fmt;

use nonvac_bounds::round_up;
use nonvac_experiment::{Tau, one_line, plain};
use serde_json::Value;

use crate::wording::{measure, vacuous_mark};

/// One value of a [`Table`](super::Table). It displays as plain text on one line, a bound rounded up.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A setting or a count. Null where there is none.
    Plain(Value),
    /// How many of the row's runs are finished.
    Runs {
        /// Those with a record.
        finished: usize,
        /// Those in the plan.
        declared: usize,
    },
    /// An error rate or another measured number that is no bound, if any run has it.
    Error(Option<Spread>),
    /// A complexity measure, which may be of any size, if any run has it.
    Measure(Option<Spread>),
    /// A rank correlation, if both numbers vary.
    Tau(Option<Tau>),
    /// A bound, if any run has it.
    Bound(Option<Spread>),
    /// A bound that some run of the row withholds. The mean of the others would flatter it.
    Withheld,
}

/// One row, with the heading of each cell.
pub(super) type Row = Vec<(String, Cell)>;

/// A mean over runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, given two runs or more.
    pub deviation: Option<f64>,
    /// For a bound, whether a constant guess does as well in at least half of the runs.
    pub is_useless: bool,
}

impl Spread {
    /// That of these values, if there are any.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.into_iter().collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (count > 0.0).then(|| Self {
            mean,
            deviation: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()),
            is_useless: false,
        })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let deviation = |spread: &Spread| spread.deviation.map(|value| format!(" ± {value:.3}")).unwrap_or_default();
        formatter.pad(&match self {
            Self::Plain(Value::Null)
            | Self::Error(None)
            | Self::Measure(None)
            | Self::Tau(None)
            | Self::Bound(None) => "–".to_owned(),
            Self::Plain(value) => one_line(&plain(value)),
            Self::Withheld => "withheld".to_owned(),
            Self::Runs { finished, declared } => format!("{finished} of {declared}"),
            // No rate is so large, and κ and epochs have no use for thousandths.
            Self::Error(Some(Spread { mean, deviation, .. })) if *mean >= 2.0 => {
                format!("{mean:.1}{}", deviation.map(|value| format!(" ± {value:.1}")).unwrap_or_default())
            }
            Self::Error(Some(spread)) => format!("{:.3}{}", spread.mean, deviation(spread)),
            Self::Measure(Some(Spread { mean, deviation: None, .. })) => measure(*mean, 4),
            Self::Measure(Some(Spread { mean, deviation: Some(deviation), .. })) => {
                format!("{} ± {}", measure(*mean, 4), measure(*deviation, 2))
            }
            Self::Tau(Some(Tau { value, interval: None })) => format!("{value:.2}"),
            Self::Tau(Some(Tau { value, interval: Some((low, high)) })) => {
                format!("{value:.2} ({low:.2} to {high:.2})")
            }
            Self::Bound(Some(spread)) => {
                let mark =
                    if spread.is_useless && spread.mean < 1.0 { " (useless)" } else { vacuous_mark(spread.mean) };
                format!("{}{}{mark}", round_up(spread.mean, 3), deviation(spread))
            }
        })
    }
}
