//! The one best run of an experiment.

use nonvac_experiment::{DeclaredBy, Entry, Record, Results};

use super::rows::{ranking_kind, winner};
use super::spec::TableSpec;
use crate::caveats::other_data;

/// The best run of a whole experiment.
pub struct Best {
    /// Its record, with one certificate alone: the one that it was picked by, as that holds after the choice.
    pub record: Record,
    /// A sentence on what was chosen from, and on what paying for that assumes.
    pub choice: String,
    /// See [`other_data`].
    pub other_data: Vec<String>,
}

impl Best {
    /// It ranks the runs as [`Table::best`](crate::Table::best) does, or says why no bound could pay for the choice.
    pub fn of(results: &Results) -> Result<Self, String> {
        let (by, compared) = (ranking_kind(results, &TableSpec::default()), results.compared());
        let proviso = match results.declared_by() {
            DeclaredBy::Nobody => {
                return Err("no experiment file declared these runs, so no bound pays for a choice among them".into());
            }
            DeclaredBy::File => "that the experiment declares",
            DeclaredBy::Settings => "of these runs, provided that all were fixed before any result was seen",
        };
        if results.entries().iter().any(|entry| entry.run.facts.hash != results.entries()[0].run.facts.hash) {
            return Err("the runs are on several data sets. Pick one with --set data.source=NAME".into());
        }
        let record = winner(results.entries().iter(), by).and_then(Entry::record);
        let mut record = record.ok_or_else(|| format!("no finished run has a {by} bound"))?.clone();
        record.certificates = [(by, record.certificates[&by].picked_from(compared))].into();
        let choice = format!(
            "This run was picked for its {by} bound. The bound here pays for that choice among the {compared} \
             certificates {proviso}."
        );
        Ok(Self { record, choice, other_data: other_data(results) })
    }
}
