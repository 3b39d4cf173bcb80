//! Rows as short vectors, between which distances are quick to compute.

use crate::dataset::Dataset;
use crate::diagnose::fingerprint::{hash, mix};
use crate::diagnose::sampling::evenly_spaced;
use crate::encoding::Coding;
use crate::layout::is_id_name;
use crate::matrix::Matrix;

/// The rows from which each column's scale and role are judged.
const SURVEYED_ROWS: usize = 1000;
/// Wider rows are folded into this many coordinates with random signs, which roughly keeps their distances.
const MOST_COORDINATES: usize = 64;

/// What a column adds to a row's point.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Its value, times `scale`, whose sign is random. A gap counts as `mean`.
    Number { mean: f32, scale: f32, has_fractions: bool },
    /// A step along the axis of its word.
    Category,
    /// Nothing: it numbers the rows, tells their time, or holds names.
    Marker,
}

/// A data set's training rows, in the file's order.
pub(super) struct Table<'a> {
    pub data: &'a Dataset,
    pub matrix: &'a Matrix,
    pub labels: &'a [u32],
    /// One for each column.
    pub roles: Vec<Role>,
}

/// What the surveyed rows show of a column.
#[derive(Clone, Copy, Default)]
struct Survey {
    sum: f64,
    squares: f64,
    gaps: usize,
    least: f32,
    most: f32,
    has_fractions: bool,
}

impl Survey {
    fn add(&mut self, value: f32, is_first: bool) {
        if value.is_nan() {
            self.gaps += 1;
            return;
        }
        self.sum += f64::from(value);
        self.squares += f64::from(value).powi(2);
        self.least = if is_first { value } else { self.least.min(value) };
        self.most = if is_first { value } else { self.most.max(value) };
        self.has_fractions |= value.fract() != 0.0;
    }

    fn role(self, column: usize, rows: usize) -> Role {
        let filled = (rows - self.gaps).max(1) as f64;
        let mean = self.sum / filled;
        let deviation = (self.squares / filled - mean * mean).max(0.0).sqrt();
        // By its deviation alone, a column that is nearly always 0 would outweigh all others wherever it is not.
        let spread = deviation.max((f64::from(self.most) - f64::from(self.least)) / 8.0);
        let scale = if spread > 1e-30 { spread.recip() } else { 0.0 };
        Role::Number {
            mean: mean as f32,
            scale: sign(mix(column as u64)) * scale as f32,
            has_fractions: self.has_fractions,
        }
    }
}

fn sign(bits: u64) -> f32 {
    if bits >> 63 == 0 { 1.0 } else { -1.0 }
}

fn is_named_like_a_marker(name: &str) -> bool {
    const TIMES: [&str; 5] = ["time", "timestamp", "date", "datetime", "day"];
    let lower = name.to_lowercase();
    is_id_name(name) || lower.split([' ', '_', '-', '.']).any(|word| TIMES.contains(&word))
}

/// Whether nearly every step from a row to the next is the same, and not 0.
fn counts_evenly(matrix: &Matrix, column: usize) -> bool {
    let step_after = |row: usize| matrix.row(row + 1).get(column) - matrix.row(row).get(column);
    let mut steps: Vec<f64> = evenly_spaced(matrix.rows() - 1, 40).map(step_after).collect();
    steps.sort_by(f64::total_cmp);
    let (low, high) = (steps[steps.len() / 8], steps[steps.len() - 1 - steps.len() / 8]);
    high - low < 0.01 * high.abs()
}

impl<'a> Table<'a> {
    pub fn of(data: &'a Dataset) -> Self {
        let (cells, layout) = (&data.train.cells, &data.layout().0);
        let matrix = &*cells.matrix;
        let mut surveys = vec![Survey::default(); matrix.columns()];
        for row in evenly_spaced(matrix.rows(), SURVEYED_ROWS) {
            matrix.row(row).for_each_stored(|column, value| surveys[column].add(value, row == 0));
        }
        let role = |(column, survey): (usize, Survey)| {
            let is_dropped = data.overview.as_ref().is_some_and(|it| it.columns[column] == Coding::Dropped);
            if is_dropped {
                Role::Marker
            } else if cells.texts.contains_key(&column) {
                Role::Category
            } else if layout.name(column).is_some_and(is_named_like_a_marker)
                || (is_near_an_end(column, matrix.columns()) && counts_evenly(matrix, column))
            {
                Role::Marker
            } else {
                survey.role(column, matrix.rows().min(SURVEYED_ROWS))
            }
        };
        Self { data, matrix, labels: &data.train.labels, roles: surveys.into_iter().enumerate().map(role).collect() }
    }

    /// The columns that are worth a look one by one: all of a narrow table, the ends and the text of a wide one, and
    /// none of an image.
    pub fn suspect_columns(&self) -> impl Iterator<Item = usize> {
        let count = if self.matrix.axes().is_empty() { self.matrix.columns() } else { 0 };
        let is_number = |column: usize| matches!(self.roles[column], Role::Number { .. });
        (0..count).filter(move |&column| is_near_an_end(column, count) || !is_number(column))
    }

    /// It is never −0, so that equal values have equal bits.
    pub fn value(&self, row: usize, column: usize) -> f32 {
        self.matrix.row(row).get(column) as f32 + 0.0
    }

    /// Equal only for rows that are the same in every column.
    pub fn identity(&self, row: usize) -> u64 {
        hash(self.matrix.row(row).entries().iter())
    }

    /// The coordinates that keep all of a narrow table, or else the most.
    pub fn coordinates(&self) -> usize {
        let has_text = self.roles.contains(&Role::Category);
        if has_text { MOST_COORDINATES } else { self.roles.len().min(MOST_COORDINATES) }
    }

    /// Writes a row's point, from the columns that `uses` accepts.
    #[inline]
    pub fn write_point(&self, row: usize, uses: impl Fn(usize) -> bool, point: &mut [f32]) {
        point.fill(0.0);
        let is_sparse = self.matrix.stored_values().is_some();
        self.matrix.row(row).for_each_stored(|column, value| match self.roles[column] {
            _ if !uses(column) => {}
            Role::Number { mean, scale, .. } => {
                let value = if value.is_nan() { mean } else { value };
                // A sparse row does not store its zeros, so it cannot be centred.
                let centre = if is_sparse { 0.0 } else { mean };
                point[column % point.len()] += (value - centre) * scale;
            }
            // The first word has the code 0, which a sparse row does not store either.
            Role::Category if value != 0.0 => {
                let bits = mix((column as u64) << 32 | u64::from(value.to_bits()));
                point[bits as usize % point.len()] += sign(bits);
            }
            Role::Category | Role::Marker => {}
        });
    }
}

/// Ids and counters stand at one end of a wide table.
fn is_near_an_end(column: usize, columns: usize) -> bool {
    const REACH: usize = 24;
    column < REACH || column + REACH >= columns
}
