//! Evidence that a file's rows are not independent draws, which no certificate survives.
//!
//! A bound comes out too small when a held-out row has a relative among the training rows that gives its label away. So
//! two of the tests measure how much worse a nearest neighbour predicts once the suspected relatives are barred: rows
//! that share a value of one column, or rows that lie close in the file. The third looks for rows that were interpolated
//! between others. Each works on a sample, and none draws on a run's seed, so a file always gets the same answer.

mod barring;
mod cloud;
mod file_order;
mod interpolated;
mod points;
mod shared_value;

use self::points::Table;
use crate::dataset::Dataset;
use crate::threads::find_first;
use crate::warning::Warning;

/// In fewer rows, no test here could tell dependence from chance.
const LEAST_ROWS: usize = 40;

/// The first evidence that is found, for rows that are not given in groups.
pub(crate) fn evidence(data: &Dataset) -> Option<Warning> {
    if data.train.labels.len() < LEAST_ROWS {
        return None;
    }
    let table = Table::of(data);
    let other_tests = [interpolated::evidence, file_order::evidence];
    shared_value::evidence(&table).or_else(|| find_first(&other_tests, |test| test(&table)))
}
