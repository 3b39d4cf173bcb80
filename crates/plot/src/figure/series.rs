//! Which series a figure draws, and their names and values.

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Figure, Names, Quantity, Record, Results};

pub(super) fn is_error(series: Quantity) -> bool {
    series.is_rate() && series.kind().is_none() && series != Quantity::Gap
}

pub(super) fn name(series: Quantity, names: &Names) -> String {
    names.of(&series.to_string()).map_or_else(|| series.title(), str::to_owned)
}

pub(super) fn value(series: Quantity, record: &Record) -> Option<f64> {
    // A failed measurement is stored as the largest number, which no axis can reach.
    series.of(record).filter(|value| value.abs() < 1e100)
}

/// Those that the figure names, or else the usual ones.
pub(super) fn chosen(figure: &Figure, entries: &[&Entry], results: &Results) -> Result<Vec<Quantity>, String> {
    let mut chosen = Vec::new();
    for name in figure.series.iter().flatten() {
        let series = results.quantity(name)?;
        if !entries.iter().any(|entry| entry.gives(series)) {
            let remedy = if let Quantity::Measure(_) = series { ", or add it to certify.measures" } else { "" };
            return Err(format!("none of its runs has a {}; remove `{name}` from `series`{remedy}", series.title()));
        }
        chosen.extend((!chosen.contains(&series)).then_some(series));
    }
    if figure.series.is_none() {
        chosen = usual(entries, &results.kinds());
    } else if chosen.is_empty() {
        return Err("`series` is empty; name at least one, or leave it out".to_owned());
    }
    let errors = [Quantity::StochasticError, Quantity::TestError, Quantity::TrainError];
    chosen.sort_by_key(|series| match series {
        Quantity::Bound(kind) => (0, Some(*kind)),
        other => (1 + errors.iter().position(|error| error == other).unwrap_or(errors.len()), None),
    });
    Ok(chosen)
}

/// Those of `wanted` that at least one of the runs will have once it is finished.
pub(super) fn available(wanted: impl IntoIterator<Item = Quantity>, entries: &[&Entry]) -> Vec<Quantity> {
    wanted.into_iter().filter(|&series| entries.iter().any(|entry| entry.gives(series))).collect()
}

/// The paper's three series, or whichever bounds there are if `coupled` is not among them. A run's headline joins
/// them if it was asked for by name, or if the run would otherwise show no bound. So do outside bounds.
fn usual(entries: &[&Entry], kinds: &[Kind]) -> Vec<Quantity> {
    let has = |entry: &Entry, kind: Kind| entry.gives(Quantity::Bound(kind));
    let is_needed_by = |entry: &Entry, kind: Kind| {
        let headline = kinds.iter().copied().find(|&kind| has(entry, kind));
        matches!(kind, Kind::Outside(_))
            || headline == Some(kind) && !(kind.facts().by_default && has(entry, Kind::Coupled))
    };
    let has_coupled = entries.iter().any(|entry| has(entry, Kind::Coupled));
    let is_kept =
        |&kind: &Kind| !has_coupled || kind == Kind::Coupled || entries.iter().any(|entry| is_needed_by(entry, kind));
    let bounds = kinds.iter().copied().filter(is_kept).map(Quantity::Bound);
    available(bounds.chain([Quantity::StochasticError, Quantity::TestError]), entries)
}
