//! The small print of a figure: its seeds, its gaps, and what its bounds assume.

use nonvac_experiment::Series;
use nonvac_experiment::wording::{assumes_star, count};

use super::{Cell, Chart, series};

pub(super) const FAILURE_MARK: char = '†';
pub(super) const STAR_MARK: char = '⋆';

impl Chart<'_> {
    /// Whether any value drawn for the series rests on assumption ⋆. On a binary task none does.
    pub(super) fn assumes_star(&self, series: Series) -> bool {
        let records = self.cells().flat_map(Cell::records);
        let mut certificates = records.filter_map(|record| record.certificates.get(&series::bound_kind(series)?));
        certificates.any(assumes_star)
    }

    /// The fewest and the most finished seeds of any cell that has some.
    pub(super) fn seed_range(&self) -> (usize, usize) {
        let counts = || self.cells().map(Cell::finished).filter(|&count| count > 0);
        (counts().min().unwrap_or(0), counts().max().unwrap_or(0))
    }

    /// The sentences under the figure.
    pub fn notes(&self) -> Vec<String> {
        let is_drawn = |cell: &&Cell| cell.finished() > 0;
        let records = || self.cells().flat_map(Cell::records);
        let capped = records().filter(|record| !record.converged).count();
        let lacking = |series: &&Series| self.cells().filter(is_drawn).any(|cell| cell.point(**series).is_none());

        let scales = self.scales();
        let mut notes = vec![self.seeds_note()];
        let mut note = |applies: bool, text: String| notes.extend(applies.then_some(text));
        note(
            self.cells().any(|cell| cell.finished() == 0 && !cell.has_failures()),
            "Grey cells were not run.".to_owned(),
        );
        note(
            self.cells().any(Cell::has_failures),
            format!("{FAILURE_MARK}\u{a0}Failed or unreadable runs are left out."),
        );
        note(capped > 0, format!("{capped} of {} stopped at the cap on epochs.", count(records().count(), "run")));
        for &series in self.series.iter().filter(lacking) {
            note(true, format!("Some cells have no {}.", series::name(series)));
        }
        note(!self.along_x.is_empty(), format!("Along the x axis these change too: {}.", self.along_x.join(", ")));
        note(
            self.cells().flat_map(|cell| self.lanes(cell, scales)).any(|(_, lane)| lane != 0.0),
            "Close markers are moved sideways.".to_owned(),
        );
        note(self.series.contains(&Series::Holdout), "The holdout bound is about the prefix net.".to_owned());
        note(
            self.series.iter().any(|&series| self.assumes_star(series)),
            format!("{STAR_MARK}\u{a0}Assumes that the net errs at most twice as often as its stochastic version."),
        );
        notes
    }

    fn seeds_note(&self) -> String {
        let declared = self.cells().map(|cell| cell.entries.len()).max().unwrap_or(0);
        let (least, most) = self.seed_range();
        let of_declared = if most < declared { format!(" of the {declared} declared") } else { String::new() };
        match most {
            0 => "No run has finished.".to_owned(),
            1 => format!("Each point is one seed{of_declared}."),
            _ if least == most => format!("Mean ± one deviation over {most} seeds{of_declared}."),
            _ => format!("Mean ± one deviation over {least} to {most} seeds{of_declared}, counted above the panels."),
        }
    }
}
