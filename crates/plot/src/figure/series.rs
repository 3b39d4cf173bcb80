//! What each series is: its name, and where a record keeps its value.

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Record, Series};

/// The certificate whose bound the series draws.
pub(super) fn bound_kind(series: Series) -> Option<Kind> {
    if let Series::Bound(kind) = series { Some(kind) } else { None }
}

pub(super) fn is_bound(series: Series) -> bool {
    bound_kind(series).is_some()
}

pub(super) fn name(series: Series) -> String {
    match series {
        Series::Bound(kind) => format!("{kind} bound"),
        Series::StochasticError => "stochastic error".to_owned(),
        Series::TestError => "test error".to_owned(),
        Series::TrainError => "training error".to_owned(),
    }
}

pub(super) fn value(series: Series, record: &Record) -> Option<f64> {
    let value = match series {
        Series::StochasticError => record.certificates.get(&Kind::Coupled)?.stochastic_error()?,
        Series::TestError => record.test_error?,
        Series::TrainError => record.train_error,
        Series::Bound(kind) => record.certificates.get(&kind)?.bound,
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
            Series::TrainError => true,
            Series::Bound(kind) => certifies(kind),
        }
    };
    wanted.iter().copied().filter(|&series| entries.iter().any(|entry| gives(entry, series))).collect()
}

/// Every bound that one of the runs has.
pub(super) fn bounds(entries: &[&Entry]) -> Vec<Series> {
    available(&Series::all().filter(|&series| is_bound(series)).collect::<Vec<_>>(), entries)
}

/// The paper's three series, or whichever bounds there are if `coupled` is not among them. A run's headline joins
/// them if it was asked for by name, or if the run would otherwise show no bound.
pub(super) fn usual(entries: &[&Entry]) -> Vec<Series> {
    let is_needed_by = |entry: &Entry, kind: Kind| {
        let has = |kind: &Kind| entry.run.config.certify.kinds.contains(kind);
        Kind::shown().find(has) == Some(kind) && !(kind.facts().by_default && has(&Kind::Coupled))
    };
    let mut bounds = bounds(entries);
    if bounds.contains(&Series::Bound(Kind::Coupled)) {
        let is_kept = |kind| kind == Kind::Coupled || entries.iter().any(|entry| is_needed_by(entry, kind));
        bounds.retain(|&series| bound_kind(series).is_some_and(is_kept));
    }
    [bounds, available(&[Series::StochasticError, Series::TestError], entries)].concat()
}
