//! Whether a data set is mostly zeros once it is encoded, and whether it had better stay so.

use crate::dataset::Dataset;
use crate::limits::check_shape;
use crate::matrix::is_worth_sparse;

/// So many values take little memory, even with their zeros filled in.
const CHEAP_TO_FILL: usize = 1 << 24;
/// Numbers can stand beside one-hot features as they are, if their size and their range are within this factor of 1.
const NEAR_ONE: f32 = 16.0;

impl Dataset {
    /// The number of training values that are not zero, if only those are stored. For a table with text, it is about
    /// the number after encoding.
    pub fn stored_values(&self) -> Option<usize> {
        let matrix = &self.train.cells.matrix;
        matrix.stored_values().or_else(|| {
            let overview = self.overview.as_ref()?;
            let values = matrix.rows() * (matrix.columns() - overview.dropped().len());
            is_worth_sparse(matrix.rows(), overview.features(), || values).then_some(values)
        })
    }

    /// Whether standardising is worth a try on so many `rows` like these, given that it fills in every zero.
    pub fn suits_standardising(&self, rows: usize) -> bool {
        if self.stored_values().is_none() {
            return true;
        }
        let was_read_sparse = self.train.cells.matrix.stored_values().is_some();
        let features = self.facts().features;
        !was_read_sparse
            && check_shape(rows, features).is_ok()
            && (rows * features <= CHEAP_TO_FILL || !self.has_numbers_near_one())
    }

    fn has_numbers_near_one(&self) -> bool {
        let ranges = self.ranges();
        let numbers = (0..self.train.cells.matrix.columns()).filter(|&column| self.is_number(column));
        numbers.filter_map(|column| ranges.of_column(column)).all(|[least, greatest]| {
            -NEAR_ONE <= least && greatest <= NEAR_ONE && (least == greatest || greatest - least >= 1.0 / NEAR_ONE)
        })
    }
}
