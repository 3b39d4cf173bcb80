//! What each series is: its name, and where a record keeps its value.

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Record, Series};

pub(super) const BOUNDS: [Series; 5] =
    [Series::Full, Series::Coupled, Series::Margin, Series::Holdout, Series::Disagreement];

/// The certificate whose bound the series draws.
pub(super) fn bound_kind(series: Series) -> Option<Kind> {
    match series {
        Series::Full => Some(Kind::Full),
        Series::Coupled => Some(Kind::Coupled),
        Series::Margin => Some(Kind::Margin),
        Series::Holdout => Some(Kind::Holdout),
        Series::Disagreement => Some(Kind::Disagreement),
        Series::StochasticError | Series::TestError | Series::TrainError => None,
    }
}

pub(super) fn is_bound(series: Series) -> bool {
    bound_kind(series).is_some()
}

pub(super) fn name(series: Series) -> String {
    match (bound_kind(series), series) {
        (Some(kind), _) => format!("{kind} bound"),
        (None, Series::StochasticError) => "stochastic error".to_owned(),
        (None, Series::TestError) => "test error".to_owned(),
        (None, _) => "training error".to_owned(),
    }
}

pub(super) fn value(series: Series, record: &Record) -> Option<f64> {
    let value = match series {
        Series::StochasticError => record.certificates.get(&Kind::Coupled)?.stochastic_error()?,
        Series::TestError => record.test_error?,
        Series::TrainError => record.train_error,
        bound => record.certificates.get(&bound_kind(bound)?)?.bound,
    };
    // A failed measurement is stored as the largest number, which no axis can reach.
    (0.0..1e100).contains(&value).then_some(value)
}

/// Those of `wanted` that at least one of the runs will have once it is finished.
pub(super) fn available(wanted: &[Series], entries: &[&Entry]) -> Vec<Series> {
    let gives = |entry: &Entry, series: Series| {
        let certifies = |kind: Kind| entry.run.config.certify.kinds.contains(&kind);
        match series {
            Series::StochasticError => certifies(Kind::Coupled),
            Series::TestError => entry.run.facts.test_rows > 0,
            other => bound_kind(other).is_none_or(certifies),
        }
    };
    wanted.iter().copied().filter(|&series| entries.iter().any(|entry| gives(entry, series))).collect()
}

/// The paper's three series, or whichever bounds there are if `coupled` is not among them.
pub(super) fn usual(entries: &[&Entry]) -> Vec<Series> {
    let mut bounds = available(&BOUNDS, entries);
    if bounds.contains(&Series::Coupled) {
        bounds = vec![Series::Coupled];
    }
    [bounds, available(&[Series::StochasticError, Series::TestError], entries)].concat()
}
