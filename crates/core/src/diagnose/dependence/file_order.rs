//! Rows that depend on their neighbours: a time series, or groups that stand together. A file that was shuffled may still
//! tell its first order, by a date, a counter or a name.
//!
//! Independent rows that were sorted also resemble their neighbours. So the columns that the file is sorted by are found
//! first, and the control shuffles rows only among those that such a sort could not tell apart.

use super::barring::Sample;
use super::points::{Role, Table};
use crate::diagnose::fingerprint::mix;
use crate::diagnose::sampling::in_stretches;
use crate::warning::{Concern, Warning};

const SAMPLED_ROWS: usize = 2000;
/// The reaches that are tried, each as the number of them that would span the sample.
const REACHES: [usize; 3] = [100, 30, 12];
/// The least harm, as a share of the error of guessing.
const LEAST_HARM: f64 = 0.22;
/// A sorted column may step the wrong way this seldom, as where two sorted files were joined.
const STRAY_STEPS: f64 = 0.02;
/// Beside the file's own order.
const MOST_ORDERS: usize = 3;

pub(super) fn evidence(table: &Table) -> Option<Warning> {
    let all = Vec::from_iter(0..table.labels.len());
    if let Some(found) = evidence_in_order(table, &all, "in the file") {
        return Some(found);
    }
    let layout = &table.data.layout().0;
    let set_aside = table.data.set_aside.iter().map(|column| (column.name.clone(), column.codes.clone()));
    let markers = (0..table.roles.len()).filter(|&column| table.roles[column] == Role::Marker);
    let markers = markers.map(|column| (layout.describe_column(column), sort_values(table, &all, column)));
    let other_orders = set_aside.chain(markers).take(MOST_ORDERS).filter(|(_, values)| !values.is_sorted());
    other_orders.into_iter().find_map(|(name, values)| {
        let mut rows: Vec<usize> = all.iter().copied().filter(|&row| !values[row].is_nan()).collect();
        rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        // A column with few values only splits the file's own order.
        let is_an_order = 2 * rows.chunk_by(|&a, &b| values[a] == values[b]).count() > all.len();
        is_an_order.then(|| evidence_in_order(table, &rows, &format!("in the order of {name}")))?
    })
}

fn evidence_in_order(table: &Table, rows: &[usize], order: &str) -> Option<Warning> {
    let rows = in_stretches(rows, SAMPLED_ROWS);
    let sample = Sample::new(table, &rows, &sort_keys(table, &rows), None);
    if let Some(share) = sample.share_of_adjacent_copies() {
        let finding =
            format!("{order}, about {:.0}% of the rows repeat the one before, as after a join", 100.0 * share);
        return Some(Warning::new(Concern::Copies, finding));
    }
    let within_reach = REACHES.map(|parts| {
        let reach = (rows.len() / parts).max(2);
        move |own: usize, other: usize| own.abs_diff(other) <= reach
    });
    let harm = sample.first_harm(&within_reach, LEAST_HARM)?;
    let finding = format!(
        "{order}, neighbouring rows depend on each other, as in a time series or one patient's visits: {}",
        harm.in_words("the rows around it")
    );
    Some(Warning::new(Concern::Neighbours, finding))
}

/// For each of `rows`, a hash of its values in all the columns that they are sorted by.
fn sort_keys(table: &Table, rows: &[usize]) -> Vec<u64> {
    let is_feature = |&column: &usize| table.roles[column] != Role::Marker;
    // Pixels and the columns of a very wide table are too many to try, and no one sorts by them.
    let tried = if table.roles.len() <= 4096 { 0..table.roles.len() } else { 0..0 };
    let mut columns: Vec<Vec<f32>> = tried.filter(is_feature).map(|column| sort_values(table, rows, column)).collect();
    let labels: Vec<u32> = rows.iter().map(|&row| table.labels[row]).collect();
    let mut keys = vec![0; rows.len()];
    loop {
        // The label may come before a column in the sort, or after it.
        let is_next_key = |values: &Vec<f32>| {
            let tie = |at: usize| keys[at] == keys[at + 1];
            is_sorted(values, tie) || is_sorted(values, |at| tie(at) && labels[at] == labels[at + 1])
        };
        let found: Vec<Vec<f32>> = columns.extract_if(.., |values| is_next_key(values)).collect();
        if found.is_empty() {
            return keys;
        }
        for values in found {
            for (key, value) in keys.iter_mut().zip(values) {
                *key = mix(*key ^ mix(value.to_bits().into()));
            }
        }
    }
}

/// A column's values in `rows`. A word's value is its place in the alphabet.
fn sort_values(table: &Table, rows: &[usize], column: usize) -> Vec<f32> {
    let values = rows.iter().map(|&row| table.value(row, column));
    let Some(words) = table.data.train.cells.texts.get(&column) else { return values.collect() };
    let mut alphabet: Vec<&String> = words.list.iter().collect();
    alphabet.sort_unstable();
    let place = |code: f32| alphabet.partition_point(|word| **word < words.list[code as usize]) as f32;
    values.map(|code| if code.is_nan() { code } else { place(code) }).collect()
}

/// Whether the values step one way, between those rows and the next that `tie` in the earlier keys.
fn is_sorted(values: &[f32], tie: impl Fn(usize) -> bool) -> bool {
    let (mut up, mut down) = (0.0, 0.0);
    for (at, pair) in values.windows(2).enumerate() {
        if tie(at) {
            up += f64::from(pair[0] < pair[1]);
            down += f64::from(pair[0] > pair[1]);
        }
    }
    up + down > 0.0 && f64::min(up, down) <= STRAY_STEPS * (up + down)
}
