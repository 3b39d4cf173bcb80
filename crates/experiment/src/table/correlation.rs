//! How alike two measured numbers rank the runs.

use nonvac_bounds::Kind;

use super::{Cell, Row, Spread, Table, TableSpec, columns, groups, notes, settings};
use crate::quantity::Quantity;
use crate::record::Record;
use crate::results::{Entry, Results};

pub(super) const NUMBER: &str = "number";
pub(super) const TAU_WITH: &str = "tau with ";
/// Runs that differ in these are no rivals, and ranking them together would mostly rank the tasks.
const GROUP_KEYS: [&str; 5] = ["data.source", "data.label", "data.binary", "model.name", "model.activation"];

/// Kendall's τ-b of these pairs. `None` if either number never varies.
fn kendall_tau(pairs: &[(f64, f64)]) -> Option<f64> {
    let order = |a: f64, b: f64| i64::from(a > b) - i64::from(a < b);
    let (mut agreement, mut first_differs, mut second_differs) = (0, 0, 0);
    for (index, a) in pairs.iter().enumerate() {
        for b in &pairs[..index] {
            let (first, second) = (order(a.0, b.0), order(a.1, b.1));
            agreement += first * second;
            first_differs += first.abs();
            second_differs += second.abs();
        }
    }
    let scale = (first_differs as f64 * second_differs as f64).sqrt();
    (scale > 0.0).then(|| agreement as f64 / scale)
}

impl Quantity {
    /// Kendall's τ-b between it and `other`, over the records that have both.
    pub fn tau_with(self, other: Self, records: &[&Record]) -> Option<f64> {
        // Two gaps of the same counts can differ in their last bits, and must still tie.
        let value =
            |it: Self, record| it.of(record).map(|value| if it == Self::Gap { (value * 1e12).round() } else { value });
        let pair = |record| value(self, record).zip(value(other, record));
        kendall_tau(&records.iter().copied().filter_map(pair).collect::<Vec<_>>())
    }
}

impl Table {
    /// For each task, model and activation, one row for each [`Quantity`] named in `of`, with its rank correlation with each
    /// one named in `with`. By default those are the bounds, and the test error and the gap. `spec.best` plays no part.
    pub fn correlations(results: &Results, spec: &TableSpec, of: &[String], with: &[String]) -> Result<Self, String> {
        let kinds = results.kinds();
        let chosen = |names: &[String], usual: Vec<Quantity>| {
            let named = names.iter().map(|name| Quantity::named(name, &kinds)).collect::<Result<Vec<_>, _>>()?;
            let chosen = if named.is_empty() { usual } else { named };
            chosen.iter().try_for_each(|&quantity| columns::require(quantity, results)).map(|()| chosen)
        };
        let of = chosen(of, kinds.iter().copied().map(Quantity::Bound).collect())?;
        let with = chosen(with, vec![Quantity::TestError, Quantity::Gap])?;

        let keys: Vec<&str> =
            results.axes().iter().map(String::as_str).filter(|key| GROUP_KEYS.contains(key)).collect();
        let layout = columns::Layout::of(results, &[]);
        let row = |group: &[&Entry], quantity: Quantity| {
            let records: Vec<&Record> = group
                .iter()
                .filter_map(|entry| entry.record())
                .filter(|record| quantity.of(record).is_some())
                .collect();
            let heading = columns::heading(quantity);
            let mut row: Row = settings(results, &spec.names, &keys, group.first().copied());
            row.push((NUMBER.to_owned(), Cell::Plain(columns::shown(&heading, &kinds, &spec.names).into())));
            row.push(("runs".to_owned(), Cell::Runs { finished: records.len(), declared: group.len() }));
            row.extend(layout.caveat(&records));
            for &other in &with {
                let tau = Cell::Error(Spread::of(quantity.tau_with(other, &records)));
                row.push((format!("{TAU_WITH}{}", columns::heading(other)), tau));
            }
            row
        };
        let groups = groups(results, &keys);
        let rows = groups.iter().flat_map(|group| of.iter().map(|&quantity| row(group, quantity))).collect();
        let numbers: Vec<String> = of.iter().copied().map(columns::heading).collect();
        let rows = columns::chosen(rows, results, spec, &numbers)?;

        let is_shown = |kind: &Kind| of.iter().chain(&with).any(|quantity| quantity.kind() == Some(*kind));
        let shown: Vec<Kind> = kinds.iter().copied().filter(is_shown).collect();
        Self::new(rows, notes::CORRELATIONS.to_owned(), &shown, results, spec).without_repeats()
    }
}
