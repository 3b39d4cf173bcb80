//! Rows that share a value of one column, and belong together: an id under any name, copies behind a row number, a join.

use std::collections::HashSet;

use super::barring::{CONVINCING, Harm, Sample};
use super::points::{Role, Table};
use crate::diagnose::fingerprint::mix;
use crate::diagnose::labels::class_counts;
use crate::diagnose::sampling::{evenly_spaced, in_stretches};
use crate::threads::find_first;
use crate::warning::{Concern, Warning};

const SAMPLED_ROWS: usize = 1000;
/// Of a longer column, about this many rows are sorted.
const SORTED_ROWS: usize = 20_000;
/// No value gets more of the sample than this, so that a few large groups cannot hide the others.
const MOST_ROWS_EACH: usize = 25;
/// A column with fewer values is a category, whose values new rows will have too.
const LEAST_VALUES: usize = 20;
/// The least share of the rows that must share their value with another.
const LEAST_PAIRED: f64 = 0.05;
/// The least harm, as a share of the error of guessing. Sound tables reach about 0.06.
const LEAST_HARM: f64 = 0.16;

pub(super) fn evidence(table: &Table) -> Option<Warning> {
    let finding = |name: String, how: String| {
        Warning::new(Concern::Groups, format!("rows that share a value of {name} depend on each other: {how}"))
    };
    for column in &table.data.set_aside {
        if let Some(how) = evidence_in_column(table, |row| column.codes[row], None) {
            return Some(finding(column.name.clone(), how));
        }
    }
    // Copies share every column, and then an id says more to the reader than a measurement does.
    let mut columns: Vec<usize> = table.suspect_columns().collect();
    columns.sort_by_key(|&column| matches!(table.roles[column], Role::Number { has_fractions: true, .. }));
    let in_one_column = find_first(&columns, |&column| {
        let how = evidence_in_column(table, |row| table.value(row, column), Some(column))?;
        Some(finding(table.data.layout().0.describe_column(column), how))
    });
    in_one_column.or_else(|| evidence_in_combination(table, &columns))
}

/// A join can repeat a record whose columns each have few values. Only together do they then make an id.
fn evidence_in_combination(table: &Table, columns: &[usize]) -> Option<Warning> {
    /// The columns must allow this many times the combinations that occur, or rows would repeat by chance.
    const LEAST_ROOM: f64 = 20.0;

    let rows = table.labels.len();
    let count_values = |column: usize| {
        let values = evenly_spaced(rows, SAMPLED_ROWS).map(|row| table.value(row, column).to_bits());
        (column, values.collect::<HashSet<u32>>().len())
    };
    let few: Vec<(usize, usize)> =
        columns.iter().copied().map(count_values).filter(|(_, values)| (2..LEAST_VALUES).contains(values)).collect();
    let room: f64 = few.iter().map(|&(_, values)| values as f64).product();
    if room < LEAST_ROOM * LEAST_VALUES as f64 {
        return None;
    }
    // An `f32` holds 24 bits exactly.
    let combination = |row: usize| {
        let mixed = few.iter().fold(0, |all, &(column, _)| mix(all ^ u64::from(table.value(row, column).to_bits())));
        (mixed >> 40) as f32
    };
    let sampled = sampled_rows(rows, combination);
    let groups: Vec<&[usize]> = sampled.chunk_by(|&a, &b| combination(a) == combination(b)).collect();
    let most_repeat = 2 * groups.iter().filter(|rows| rows.len() > 1).count() > groups.len();
    if !most_repeat || room < LEAST_ROOM * groups.len() as f64 {
        return None;
    }
    let how = one_label_each(table, &groups)?;
    let finding = format!("rows repeat each other in {} of their columns, as after a join: {how}", few.len());
    Some(Warning::new(Concern::Copies, finding))
}

/// A sample of the rows that have a value, in its order.
fn sampled_rows(rows: usize, value: impl Fn(usize) -> f32) -> Vec<usize> {
    let mut kept = Vec::new();
    for equal in sorted_rows(rows, value).chunk_by(|a, b| a.has_the_value_of(*b)) {
        kept.extend(evenly_spaced(equal.len(), MOST_ROWS_EACH).map(|index| equal[index].row()));
    }
    in_stretches(&kept, SAMPLED_ROWS)
}

/// A value and its row in one integer, which sorts by the value and then by the row, and faster than a pair does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ValueInRow(u64);

impl ValueInRow {
    fn new(value: f32, row: usize) -> Self {
        // The bits of a negative float rise as it falls.
        let ordered = if value.is_sign_negative() { !value.to_bits() } else { value.to_bits() | 1 << 31 };
        Self(u64::from(ordered) << 32 | row as u64)
    }

    fn row(self) -> usize {
        self.0 as u32 as usize
    }

    fn has_the_value_of(self, other: Self) -> bool {
        self.0 >> 32 == other.0 >> 32
    }
}

/// Rows that have a value, in its order. If there are many, rows of the same value are kept or left out together.
fn sorted_rows(rows: usize, value: impl Fn(usize) -> f32) -> Vec<ValueInRow> {
    let with_value = |row: usize| (value(row), row);
    let spaced = sorted(evenly_spaced(rows, SORTED_ROWS).map(with_value));
    let different = spaced.chunk_by(|a, b| a.has_the_value_of(*b)).count();
    if rows <= SORTED_ROWS || 4 * different < spaced.len() {
        return spaced;
    }
    let one_in = rows.div_ceil(SORTED_ROWS) as u64;
    sorted((0..rows).map(with_value).filter(|(value, _)| mix(value.to_bits().into()).is_multiple_of(one_in)))
}

fn sorted(values_with_rows: impl Iterator<Item = (f32, usize)>) -> Vec<ValueInRow> {
    let filled = values_with_rows.filter(|(value, _)| !value.is_nan());
    let mut sorted: Vec<_> = filled.map(|(value, row)| ValueInRow::new(value, row)).collect();
    sorted.sort_unstable();
    sorted
}

/// `feature` is the column's number, unless it is no feature.
fn evidence_in_column(table: &Table, value: impl Fn(usize) -> f32, feature: Option<usize>) -> Option<String> {
    let rows = sampled_rows(table.labels.len(), &value);
    let groups: Vec<&[usize]> = rows.chunk_by(|&a, &b| value(a) == value(b)).collect();
    let paired: usize = groups.iter().map(|rows| rows.len()).filter(|&size| size > 1).sum();
    if groups.len() < LEAST_VALUES || (paired as f64) < LEAST_PAIRED * rows.len() as f64 {
        return None;
    }
    let values: Vec<f32> = rows.iter().map(|&row| value(row)).collect();
    let harm = harm_of_barring(table, &rows, &values, feature).map(|harm| harm.in_words("those rows"));
    harm.or_else(|| one_label_each(table, &groups))
}

/// Rows that resemble each other in their other columns. `values` has one for each of `rows`, in ascending order.
fn harm_of_barring(table: &Table, rows: &[usize], values: &[f32], feature: Option<usize>) -> Option<Harm> {
    let harm_without = |hidden: Option<usize>| {
        let sample = Sample::new(table, rows, &vec![0; rows.len()], hidden);
        sample.first_harm(&[|own: usize, other: usize| values[own] == values[other]], LEAST_HARM)
    };
    let harm = harm_without(feature)?;
    if !feature.is_some_and(|column| matches!(table.roles[column], Role::Number { .. })) {
        return Some(harm);
    }
    // A number may be a quantity, whose next value serves nearly as well as its own. An id has no such order. So the
    // neighbours must not merely move to the next value, and it must not help to let them see the column.
    let near = harm.neighbours.iter().filter(|(own, other)| 10 * own.abs_diff(*other) < rows.len()).count();
    (2 * near <= harm.neighbours.len() && harm_without(None).is_some()).then_some(harm)
}

/// Rows that only share their label, which a model can then learn by heart from the column itself. `groups` has the
/// rows of each value, in the values' order.
fn one_label_each(table: &Table, groups: &[&[usize]]) -> Option<String> {
    const MOST_MIXED: f64 = 0.05;
    /// A label that follows a quantity changes far less often from one value to the next than chance would have it.
    const LEAST_CHANGES: f64 = 0.6;

    // Exact copies share their label too, and other tests judge those.
    let has_different_rows = |rows: &&[usize]| rows.iter().any(|&row| table.identity(row) != table.identity(rows[0]));
    let groups: Vec<&[usize]> =
        groups.iter().copied().filter(|rows| rows.len() > 1 && has_different_rows(rows)).collect();
    let labels: Vec<u32> = groups.iter().map(|rows| table.labels[rows[0]]).collect();
    let is_mixed = |rows: &&&[usize]| rows.iter().any(|&row| table.labels[row] != table.labels[rows[0]]);
    let (count, mixed) = (groups.len() as f64, groups.iter().filter(is_mixed).count() as f64);

    let classes = table.data.class_names().len();
    let changes = labels.windows(2).filter(|pair| pair[0] != pair[1]).count() as f64;
    let by_chance = count - class_counts(&labels, classes).iter().map(|size| size * size).sum::<f64>() / count;
    let is_arbitrary = changes >= LEAST_CHANGES * by_chance && changes - mixed > CONVINCING * (changes + mixed).sqrt();
    // A column with about one value for each class is another name for the label.
    let is_an_id = groups.len() >= 5 * classes && mixed <= MOST_MIXED * by_chance && is_arbitrary;
    is_an_id.then(|| format!("of {count} values that repeat, {} come with a single label", count - mixed))
}
