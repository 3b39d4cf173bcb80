//! Whether the prefix and the bound set differ, where the file's order decides which row is in which.

use crate::dataset::Dataset;
use crate::diagnose::sampling::evenly_spaced;
use crate::warning::{Concern, Warning};

const SAMPLED_ROWS: usize = 1000;
const MOST_COLUMNS: usize = 1024;
/// The chance that two parts of one shuffled file are taken to differ.
const CHANCE: f64 = 1e-5;
/// Real files drift a little, and a smaller gap cannot move a bound much.
const LEAST_GAP: f64 = 0.1;

/// Compares the first `prefix_rows` with the others of the first `rows`, in the label and in each column.
pub(crate) fn between_prefix_and_bound_set(data: &Dataset, prefix_rows: usize, rows: usize) -> Option<Warning> {
    let prefix: Vec<usize> = evenly_spaced(prefix_rows, SAMPLED_ROWS).collect();
    let rest: Vec<usize> = evenly_spaced(rows - prefix_rows, SAMPLED_ROWS).map(|row| prefix_rows + row).collect();
    let (matrix, layout) = (&data.train.cells.matrix, &data.layout().0);
    // A counter or an id rises through any file, and the codes of words follow their first appearance.
    let is_compared = |&column: &usize| data.is_number(column) && !super::ids::counts_rows(matrix, column);
    let columns: Vec<usize> = evenly_spaced(matrix.columns(), MOST_COLUMNS).filter(is_compared).collect();

    // Kolmogorov and Smirnov's test, with a union bound over the columns and the label.
    let sizes = 1.0 / prefix.len() as f64 + 1.0 / rest.len() as f64;
    let by_chance = ((2.0 * (columns.len() + 1) as f64 / CHANCE).ln() * sizes / 2.0).sqrt();
    let gap_in = |value: &dyn Fn(usize) -> f64| widest_gap(&prefix, &rest, value);
    let of_label = (gap_in(&|row| f64::from(data.train.labels[row])), None);
    let of_columns = columns.into_iter().map(|column| (gap_in(&|row| matrix.row(row).get(column)), Some(column)));
    let (gap, column) = of_columns.fold(of_label, |widest, next| if next.0 > widest.0 { next } else { widest });
    (gap > by_chance.max(LEAST_GAP)).then(|| {
        let name = column.map_or("the label".to_owned(), |column| layout.describe_column(column));
        let finding = format!(
            "the rows are kept in file order, but the first {prefix_rows} differ from the rest in {name}: the shares \
             of each that lie under one value are {gap:.2} apart"
        );
        Warning::new(Concern::Order, finding)
    })
}

/// The largest difference between the two parts' shares of rows up to a value.
fn widest_gap(first: &[usize], second: &[usize], value: &dyn Fn(usize) -> f64) -> f64 {
    let steps = |rows: &[usize], sign: f64| -> Vec<(f64, f64)> {
        rows.iter().map(|&row| (value(row) + 0.0, sign / rows.len() as f64)).collect()
    };
    let mut steps = [steps(first, 1.0), steps(second, -1.0)].concat();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut gap, mut widest) = (0.0, 0.0);
    for equal in steps.chunk_by(|a, b| a.0.total_cmp(&b.0).is_eq()) {
        gap += equal.iter().map(|step| step.1).sum::<f64>();
        widest = f64::max(widest, f64::abs(gap));
    }
    widest
}
