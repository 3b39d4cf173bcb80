//! The scores of the built-in net, a part of the rows at a time, so that many classes take little memory.

use burn::tensor::Tensor;

use crate::module::Net;
use crate::prediction::ScoredRow;
use crate::rows::batches::Batches;
use crate::tensors::confirmed;
use crate::tuned;

impl Net {
    /// Applies `each` to every row's scores.
    pub fn map_scores<T: Send>(&self, batches: &Batches, each: impl Fn(ScoredRow) -> T + Sync) -> Vec<T> {
        if let Some(results) = tuned::scores::map(self, batches, &each) {
            return results;
        }
        let outputs = self.outputs();
        let mut results = Vec::with_capacity(batches.rows());
        for chunk in batches.chunks(self.chunk_rows(batches.placement())) {
            let rows = chunk.dims()[0];
            let values = confirmed(chunk, |rows| self.scores_and_energies(rows));
            for of_row in values.chunks(values.len() / rows) {
                let (scores, energies) = of_row.split_at(outputs);
                results.push(each(ScoredRow { index: results.len(), scores, energies }));
            }
        }
        results
    }

    /// For each row, its scores and then ‖h‖² for each hidden layer h.
    fn scores_and_energies(&self, rows: Tensor<2>) -> Tensor<2> {
        let mut columns = Vec::new();
        let scores = self.forward_watching(rows, |hidden| columns.push(hidden.clone().square().sum_dim(1)));
        columns.insert(0, scores);
        Tensor::cat(columns, 1)
    }
}
