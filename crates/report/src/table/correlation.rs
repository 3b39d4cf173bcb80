//! The table of how alike two measured numbers rank the runs.

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Quantity, Record, Results};

use super::cell::{Cell, Row, Spread};
use super::columns::{self, NUMBER, TAU_WITH};
use super::content::Table;
use super::notes;
use super::rows::{groups, settings};
use super::spec::TableSpec;

/// Runs that differ in these are no rivals, and ranking them together would mostly rank the tasks.
const GROUP_KEYS: [&str; 5] = ["data.source", "data.label", "data.binary", "model.name", "model.activation"];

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
