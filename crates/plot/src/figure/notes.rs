//! The small print of a figure: its seeds, its gaps, and what its bounds assume.

use std::collections::BTreeSet;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_experiment::Quantity;
use nonvac_report::caveats::{
    CLAIM_MEANS, INDEPENDENT_MEANS, authors_theorem, encoders, marked, outside_models, stopped_short, withheld_bounds,
};
use nonvac_report::wording::{GROUPS_MEAN, count, other_net};

use super::chart::{Chart, SeedGroup};

pub(super) const FAILURE_MARK: char = '†';
const STAR_MARK: char = '⋆';

impl Chart<'_> {
    /// What stands after the name of a series, for what it assumes.
    pub(super) fn marks(&self, series: Quantity) -> String {
        marked(&String::from_iter(self.assumes_star(series).then_some(STAR_MARK)), series.kind())
    }

    /// Whether any bound drawn for the series rests on assumption ⋆. On a binary task none does.
    fn assumes_star(&self, series: Quantity) -> bool {
        let Quantity::Bound(kind) = series else { return false };
        self.records().filter_map(|record| record.certificates.get(&kind)).any(Certificate::assumes_star)
    }

    /// The fewest and the most finished seeds of any group that has some.
    pub(super) fn seed_range(&self) -> (usize, usize) {
        let counts = || self.groups().map(SeedGroup::finished).filter(|&count| count > 0);
        (counts().min().unwrap_or(0), counts().max().unwrap_or(0))
    }

    /// What must stand above the panels: that the runs are not about the data at hand, or why bounds are withheld.
    pub fn void_warnings(&self) -> Vec<String> {
        [self.other_data.clone(), withheld_bounds(self.records())].concat()
    }

    /// The sentences under the figure.
    pub fn notes(&self) -> Vec<String> {
        let is_by_run = self.x.quantity().is_some();
        let is_drawn = |group: &&SeedGroup| group.finished() > 0;
        let capped = self.records().filter(|record| stopped_short(record)).count();
        let lacking = |series: &&Quantity| self.groups().filter(is_drawn).any(|group| group.point(**series).is_none());

        let axes = self.y_axes();
        let is_outside =
            |group: &SeedGroup, series| group.point(series).is_some_and(|it| !axes.of(series).holds(it.mean));
        let outside =
            self.groups().flat_map(|group| self.series.iter().filter(move |&&series| is_outside(group, series)));
        let outside = outside.count();
        let drawn: Vec<Quantity> = self.series.iter().copied().chain(self.x.quantity()).collect();
        let mut notes = vec![self.seeds_note()];
        let mut note = |applies: bool, text: String| notes.extend(applies.then_some(text));
        note(
            self.groups().any(|group| group.finished() == 0 && !group.has_failures()),
            "Grey cells were not run.".to_owned(),
        );
        note(
            self.groups().any(SeedGroup::has_failures),
            format!("{FAILURE_MARK}\u{a0}Failed or unreadable runs are left out."),
        );
        note(
            self.left_out > 0,
            format!("Left out: {} with no result, or no {}.", count(self.left_out, "run"), self.x.name),
        );
        note(outside > 0, format!("Beyond the y axis, and not drawn: {}.", count(outside, "point")));
        note(capped > 0, format!("{capped} of {} stopped at the cap on epochs.", count(self.records().count(), "run")));
        for &series in self.series.iter().filter(lacking) {
            note(
                true,
                format!("Some {} have no {}.", if is_by_run { "runs" } else { "cells" }, self.series_name(series)),
            );
        }
        let differing = if is_by_run { "The runs of a panel differ in" } else { "Along the x axis these change too:" };
        note(!self.along_x.is_empty(), format!("{differing} {}.", self.along_x.join(", ")));
        note(
            self.groups().flat_map(|group| self.lanes(group, axes)).any(|(_, lane)| lane != 0.0),
            "Close markers are moved sideways.".to_owned(),
        );
        for &series in drawn.iter().filter(|series| series.is_bound()) {
            let entries = self.groups().flat_map(|group| &group.entries);
            let subjects: BTreeSet<Subject> =
                entries.filter_map(|entry| Some(entry.run.config.certify.facts(series.kind()?).subject)).collect();
            for subject in subjects.into_iter().filter(|&subject| subject != Subject::Net) {
                note(true, format!("The {} is about {}.", self.series_name(series), other_net(subject)));
            }
        }
        note(self.records().any(|record| record.config.data.group.is_some()), GROUPS_MEAN.to_owned());
        note(self.records().any(|record| record.config.data.independent), INDEPENDENT_MEANS.to_owned());
        note(self.records().any(|record| record.is_claimed()), CLAIM_MEANS.to_owned());
        note(
            drawn.iter().any(|&series| self.assumes_star(series)),
            format!("{STAR_MARK}\u{a0}Assumes that the net errs at most twice as often as its stochastic version."),
        );
        for kind in Kind::in_shown_order(drawn.iter().filter_map(|series| series.kind())) {
            let name = self.figure.names.of(kind.name()).unwrap_or(kind.name());
            notes.extend(authors_theorem(kind, name, self.records()));
        }
        notes.extend(encoders(self.records()));
        notes.extend(outside_models(self.records()));
        notes
    }

    fn seeds_note(&self) -> String {
        let declared = self.groups().map(|group| group.entries.len()).max().unwrap_or(0);
        let (least, most) = self.seed_range();
        let of_declared = if most < declared { format!(" of the {declared} declared") } else { String::new() };
        match most {
            0 => "No run has finished.".to_owned(),
            _ if self.x.quantity().is_some() => "Each marker is one run.".to_owned(),
            1 => format!("Each point is one seed{of_declared}."),
            _ if least == most => format!("Mean ± one deviation over {most} seeds{of_declared}."),
            _ => format!("Mean ± one deviation over {least} to {most} seeds{of_declared}, counted above the panels."),
        }
    }
}
