//! The tables of means and of best runs.

use nonvac_bounds::Kind;
use nonvac_experiment::Results;

use super::cell::Row;
use super::content::Table;
use super::rows::{paid, ranking_kind, rows};
use super::spec::TableSpec;
use super::{columns, notes};
use crate::caveats;

impl Table {
    /// One row for each setting, with the mean and deviation over its finished seeds.
    pub fn means(results: &Results) -> Self {
        Self::with_every_column(results, &TableSpec::default())
    }

    /// For each data set, model, activation and momentum, the run with the lowest bound of kind `by`, beside the bound that
    /// pays for that choice. By default the kind is `tangent`, or else `coupled` as in the paper's Table 1, if every
    /// run has it.
    pub fn best(results: &Results, by: Option<Kind>) -> Self {
        Self::with_every_column(results, &TableSpec { best: true, by, ..TableSpec::default() })
    }

    /// The table that `spec` asks for, or why it does not fit these runs.
    pub fn of(results: &Results, spec: &TableSpec) -> Result<Self, String> {
        let kinds = results.kinds();
        if let Some(kind) = spec.by.filter(|kind| !kinds.contains(kind)) {
            let known = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
            return Err(format!("--by {kind}: no run of this experiment has that certificate; they have {known}"));
        }
        Self::of_runs(columns::chosen(rows(results, spec), results, spec, &[])?, results, spec).without_repeats()
    }

    fn with_every_column(results: &Results, spec: &TableSpec) -> Self {
        Self::of_runs(rows(results, spec), results, spec)
    }

    fn of_runs(rows: Vec<Row>, results: &Results, spec: &TableSpec) -> Self {
        let headings = columns::headings(&rows);
        let is_shown = |&kind: &Kind| headings.contains(&kind.name()) || headings.contains(&paid(kind).as_str());
        let kinds: Vec<Kind> = results.kinds().into_iter().filter(is_shown).collect();
        let name = |heading: &str| columns::shown(heading, &results.kinds(), &spec.names);
        let meaning = match spec.best.then(|| ranking_kind(results, spec)) {
            Some(by) => {
                let paid = headings.contains(&paid(by).as_str()).then(|| name(&paid(by)));
                notes::best(&name(by.name()), paid, results)
            }
            None => notes::MEANS.to_owned(),
        };
        Self::new(rows, meaning, &kinds, results, spec)
    }

    /// `meaning` says what the figures are, and `kinds` are the bounds among them.
    pub(super) fn new(rows: Vec<Row>, meaning: String, kinds: &[Kind], results: &Results, spec: &TableSpec) -> Self {
        let known = results.kinds();
        let headings = columns::headings(&rows);
        let mut partly_shown: Vec<Kind> = headings.iter().filter_map(|it| columns::kind_under(it, &known)).collect();
        partly_shown.extend(spec.best.then(|| ranking_kind(results, spec)));
        Self {
            columns: headings.iter().map(|heading| columns::shown(heading, &known, &spec.names)).collect(),
            void: caveats::withheld_bounds(results.finished().map(|(_, record)| record)),
            notes: [meaning].into_iter().chain(notes::of(results, kinds, &partly_shown, &spec.names)).collect(),
            rows: rows.into_iter().map(|row| row.into_iter().map(|(_, cell)| cell).collect()).collect(),
            spec: spec.clone(),
        }
    }

    pub(super) fn without_repeats(self) -> Result<Self, String> {
        self.repeated_field().map_or(Ok(self), |field| Err(format!("two columns would be called `{field}`")))
    }
}
