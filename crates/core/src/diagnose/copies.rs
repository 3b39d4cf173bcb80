//! Rows that should be fresh draws, but are copies of a row that was trained on or of each other.

use std::collections::HashMap;

use super::fingerprint::{Index, seen};
use super::repeats::{self, Group, equal_pairs};
use crate::error::Parsed;
use crate::rows::{Inputs, Rows};
use crate::warning::{Concern, Warning};

/// Some rows, with their name in messages.
struct Part<'a> {
    name: &'a str,
    index: Index,
    /// One for each of the index's inputs, or none.
    labels: &'a [u32],
}

impl<'a> Part<'a> {
    fn training(train: &'a Rows) -> Self {
        Self { name: "training", index: Index::new(train.inputs(), train.len()), labels: train.labels() }
    }

    fn only(&self, name: &'a str, keep: impl Fn(usize) -> bool) -> Self {
        Self { name, index: self.index.filter(keep), labels: self.labels }
    }

    /// Other rows, to compare with these.
    fn beside(&self, name: &'a str, inputs: &Inputs, labels: &'a [u32]) -> Self {
        Self { name, index: Index::new(inputs, self.index.len()), labels }
    }
}

/// Compares the bound set with the prefix, and the test and unlabelled rows with the training rows. Of the repeats
/// that void nothing, only the first is mentioned.
pub(crate) fn in_task(
    train: &Rows,
    prefix_rows: usize,
    test: Option<&Rows>,
    unlabelled: Option<&Inputs>,
) -> Vec<Warning> {
    let train = Part::training(train);
    let prefix = train.only("prefix", |row| row < prefix_rows);
    let bound_set = train.only("bound-set", |row| row >= prefix_rows);
    let test = test.map(|test| train.beside("test", test.inputs(), test.labels()));
    let unlabelled = unlabelled.map(|inputs| train.beside("unlabelled", inputs, &[]));
    let pairs = [(&bound_set, &prefix)].into_iter().chain(test.iter().chain(&unlabelled).map(|fresh| (fresh, &train)));
    let found = pairs.filter_map(|(fresh, trained_on)| Comparison::new(fresh, trained_on).warning());
    let (alarms, notes): (Vec<_>, Vec<_>) = found.partition(Warning::voids_bounds);
    alarms.into_iter().chain(notes.into_iter().take(1)).collect()
}

/// Compares the rows that are `held_out` with the others. Repeats that void nothing are left to [`in_task`].
pub(crate) fn between_parts(train: &Rows, held_out: &[bool]) -> Option<Warning> {
    let train = Part::training(train);
    let seen = train.only("seen", |row| !held_out[row]);
    Comparison::new(&train.only("held-out", |row| held_out[row]), &seen).warning().filter(Warning::voids_bounds)
}

/// Refuses `fresh` rows that repeat the training rows, or each other, beyond chance and far more than those do.
pub(crate) fn check_fresh(train: &Rows, fresh: &Inputs, name: &str) -> Parsed<()> {
    let train = Part::training(train);
    let fresh = train.beside(name, fresh, &[]);
    let comparison = Comparison::new(&fresh, &train);
    let rows = fresh.index.len();
    let cause = if comparison.has_far_more_copies() {
        format!("{} of the {rows} rows of {name} are training rows", comparison.copies.len())
    } else if comparison.has_far_fewer_different() {
        let different = comparison.fresh_counts().count();
        format!("the {rows} rows of {name} repeat only {different} different rows, unlike the training rows")
    } else {
        return Ok(());
    };
    if comparison.cause() == Cause::Copying { Err(cause) } else { Ok(()) }
}

/// Why rows repeat.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The features take few values.
    Coincidence,
    /// Some rows are common in the population.
    Popularity,
    Copying,
}

struct Comparison<'a> {
    fresh: &'a Part<'a>,
    trained_on: &'a Part<'a>,
    /// Each fresh row that repeats a row that was trained on, with that row.
    copies: HashMap<usize, usize>,
    /// The different rows of both parts together.
    groups: Vec<Group<'a>>,
}

impl<'a> Comparison<'a> {
    fn new(fresh: &'a Part, trained_on: &'a Part) -> Self {
        let copies: HashMap<usize, usize> = fresh.index.copies_of(&trained_on.index).into_iter().collect();
        let mut groups = Vec::new();
        let mut group_of_trained = vec![0; trained_on.index.inputs.len()];
        for (row, earlier) in trained_on.index.repeats() {
            let group = earlier.map(|earlier| group_of_trained[earlier]);
            group_of_trained[row] = add_row(&mut groups, group, trained_on, row);
        }
        let mut group_of_fresh = vec![0; fresh.index.inputs.len()];
        for (row, earlier) in fresh.index.repeats() {
            let of_original = copies.get(&row).map(|&original| group_of_trained[original]);
            let group = of_original.or(earlier.map(|earlier| group_of_fresh[earlier]));
            group_of_fresh[row] = add_row(&mut groups, group, fresh, row);
            groups[group_of_fresh[row]].fresh += 1;
        }
        Self { fresh, trained_on, copies, groups }
    }

    fn cause(&self) -> Cause {
        let groups = &self.groups;
        if repeats::fit_no_distribution(groups) || repeats::fresh_rows_repeat_more(groups) {
            Cause::Copying
        } else if !repeats::are_too_detailed(groups) {
            Cause::Coincidence
        } else if repeats::some_are_popular(groups) {
            Cause::Popularity
        } else {
            Cause::Copying
        }
    }

    fn warning(&self) -> Option<Warning> {
        let rows = self.fresh.index.len();
        // Either would shift a count of errors by half its standard deviation, or widen that by a tenth.
        let has_many_copies = self.copies.len() > (rows.isqrt() / 2).max(2);
        let has_few_different = equal_pairs(self.fresh_counts()) > rows as f64 / 10.0 + 2.0;
        if self.copies.is_empty() && !has_few_different {
            return None;
        }
        let note = |remark| Some(Warning::new(Concern::Repeats, format!("{}. {remark}", self.copies_in_words()?)));
        match self.cause() {
            Cause::Coincidence => None,
            Cause::Popularity => note("Independent draws can repeat like this"),
            Cause::Copying if has_many_copies => Some(Warning::new(Concern::Copies, self.copies_in_words()?)),
            Cause::Copying if has_few_different => {
                let different = self.fresh_counts().count();
                let finding = format!("only {different} of {rows} {} rows are different", self.fresh.name);
                Some(Warning::new(Concern::Copies, finding))
            }
            Cause::Copying => note("That is too few to move a bound much"),
        }
    }

    fn copies_in_words(&self) -> Option<String> {
        let fresh = &self.fresh.index.inputs;
        let trained_on = &self.trained_on.index.inputs;
        let (&copy, &original) = self.copies.iter().min()?;
        let has_scaled = self.copies.iter().any(|(&copy, &original)| is_scaled((trained_on, original), (fresh, copy)));
        Some(format!(
            "{} of {} {} rows have the same features as a {} row{} (for one, row {} repeats row {})",
            self.copies.len(),
            self.fresh.index.len(),
            self.fresh.name,
            self.trained_on.name,
            if has_scaled { ", as the net sees them" } else { "" },
            fresh.file_row(copy) + 1,
            trained_on.file_row(original) + 1
        ))
    }

    /// How often each different fresh row occurs.
    fn fresh_counts(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().map(|group| group.fresh).filter(|&count| count > 0)
    }

    fn trained_counts(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().map(|group| group.count - group.fresh)
    }

    /// A fresh row should equal a training row about as often as a training row equals another.
    fn has_far_more_copies(&self) -> bool {
        let rows = self.fresh.index.len() as f64;
        let trained_rows = self.trained_on.index.len() as f64;
        let natural = self.trained_counts().filter(|&count| count > 1).sum::<usize>() as f64 / trained_rows;
        let chance = 2.0 * (1.0 / rows + 1.0 / trained_rows).sqrt();
        self.copies.len() as f64 / rows > natural + 0.05 + chance
    }

    /// Two draws should be equal with the same probability in both parts, whatever their sizes.
    fn has_far_fewer_different(&self) -> bool {
        let rows = self.fresh.index.len();
        let repeats = rows - self.fresh_counts().count();
        let allowed = 4.0 * (equal_pairs(self.trained_counts()) + 3.0) / equal_pairs([self.trained_on.index.len()]);
        repeats >= rows / 20 + 2 && equal_pairs(self.fresh_counts()) > allowed * equal_pairs([rows]) + 3.0
    }
}

/// Puts a row in its `group`, or else in a new one, and returns the group's position.
fn add_row<'a>(groups: &mut Vec<Group<'a>>, group: Option<usize>, part: &'a Part, row: usize) -> usize {
    let inputs = &part.index.inputs;
    let label = part.labels.get(row).copied();
    let Some(position) = group else {
        groups.push(Group { inputs, row, label, count: 1, fresh: 0, is_mixed: false });
        return groups.len() - 1;
    };
    let group = &mut groups[position];
    let has_other_label = label.zip(group.label).is_some_and(|(own, first)| own != first);
    // Rows of two values point the same way by chance.
    let only_points_alike =
        inputs.is_unit_length() && is_scaled((group.inputs, group.row), (inputs, row)) && seen(inputs, row).len() <= 2;
    group.is_mixed |= has_other_label || only_points_alike;
    group.count += 1;
    position
}

fn is_scaled(original: (&Inputs, usize), copy: (&Inputs, usize)) -> bool {
    original.0.raw_row(original.1).entries() != copy.0.raw_row(copy.1).entries()
}
