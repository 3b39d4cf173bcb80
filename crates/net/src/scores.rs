//! The scores of any net, a part of the rows at a time, so that many classes take little memory.

use burn::tensor::Tensor;
use nonvac_kernels::{Convolved, Forward, Hidden, Passes, Scored};
use rayon::prelude::*;

use crate::batches::Batches;
use crate::module::Net;
use crate::passes::PaperNet;
use crate::prediction::{probabilities, top_of};
use crate::tensors::confirmed;

/// What a net says of one row.
#[derive(Clone, Copy)]
pub struct ScoredRow<'a> {
    /// Its place among the rows.
    pub index: usize,
    /// One for each class, or a single one that stands for the pair (0, f).
    pub scores: &'a [f32],
    /// ‖h‖² for each hidden layer.
    pub energies: &'a [f32],
}

impl ScoredRow<'_> {
    /// The top class, or `None` for a tie.
    pub fn class(&self) -> Option<u32> {
        top_of(self.scores).map(|(class, _)| class)
    }

    /// The softmax of the scores: one probability for each class.
    pub fn probabilities(&self) -> Vec<f64> {
        probabilities(self.scores)
    }
}

impl Net {
    /// Applies `each` to every row's scores.
    pub fn map_scores<T: Send>(&self, batches: &Batches, each: impl Fn(ScoredRow) -> T + Sync) -> Vec<T> {
        match self.paper() {
            Some(net) => map_paper_scores(net, batches, each),
            None if batches.placement().leaves_rows_unpacked() => self.map_convolved_scores(batches, each),
            None if batches.placement().uses_cpu_kernels() => self.map_tuned_scores(batches, each),
            None => self.map_plain_scores(batches, each),
        }
    }

    fn map_tuned_scores<T: Send>(&self, batches: &Batches, each: impl Fn(ScoredRow) -> T + Sync) -> Vec<T> {
        let (parameters, architecture, tiles) = (self.parameters(), self.architecture(), batches.tiles());
        let unit = architecture.unit.vector().expect("rows are packed only for a unit with vector code");
        let forward = Forward::new(&parameters, unit, architecture.beta as f32);
        let firsts = tiles.iter().scan(0, |next, tile| Some(std::mem::replace(next, *next + tile.rows())));
        let of_tile = |(first_row, tile): (usize, &&nonvac_kernels::Tile)| {
            map_rows(&forward.run(tile), first_row, tile.rows(), &each)
        };
        firsts.collect::<Vec<_>>().into_par_iter().zip(&tiles).flat_map_iter(of_tile).collect()
    }

    fn map_convolved_scores<T: Send>(&self, batches: &Batches, each: impl Fn(ScoredRow) -> T + Sync) -> Vec<T> {
        let convolution = self.convolution().expect("rows stay unpacked only for a convolution");
        let unit = self.architecture().unit.vector().expect("and only for a unit with vector code");
        let folded = self.folded(self.parameters());
        let of_row = |index, scores: &[f32], energy| each(ScoredRow { index, scores, energies: &[energy] });
        Convolved::new(convolution, &folded, unit).map_scores(batches.inputs(), of_row)
    }

    fn map_plain_scores<T>(&self, batches: &Batches, each: impl Fn(ScoredRow) -> T) -> Vec<T> {
        let scores_and_energies = |rows: Tensor<2>| {
            let mut energies = Vec::new();
            let scores = self.forward(rows, |hidden| energies.push(hidden.clone().square().sum_dim(1)));
            Tensor::cat([scores].into_iter().chain(energies).collect(), 1)
        };
        let mut results = Vec::with_capacity(batches.rows());
        for chunk in batches.chunks(self.chunk_rows(batches.placement())) {
            let rows = chunk.dims()[0];
            let values = confirmed(chunk, scores_and_energies);
            for line in values.chunks(values.len() / rows) {
                let (scores, energies) = line.split_at(self.outputs());
                results.push(each(ScoredRow { index: results.len(), scores, energies }));
            }
        }
        results
    }
}

fn map_rows<T>(scored: &Scored, first_row: usize, rows: usize, each: impl Fn(ScoredRow) -> T) -> Vec<T> {
    let [outputs, layers] = [&scored.scores, &scored.energies].map(|values| values.len() / rows);
    let of_row = |row: usize| ScoredRow {
        index: first_row + row,
        scores: &scored.scores[row * outputs..][..outputs],
        energies: &scored.energies[row * layers..][..layers],
    };
    (0..rows).map(|row| each(of_row(row))).collect()
}

/// By the kernel that samples, so that a net and its stochastic versions share their arithmetic.
fn map_paper_scores<T: Send>(net: PaperNet, batches: &Batches, each: impl Fn(ScoredRow) -> T + Sync) -> Vec<T> {
    let (outputs, mut results) = (net.outputs(), Vec::with_capacity(batches.rows()));
    for slab in net.slabs(batches, Passes::once(Hidden::Exact)) {
        let of_row = |channels: &mut Vec<f32>, row: usize| {
            channels.clear();
            channels.extend((0..=outputs).map(|channel| slab.line(channel)[row]));
            let (scores, energies) = channels.split_at(outputs);
            each(ScoredRow { index: slab.first_row + row, scores, energies })
        };
        results.par_extend((0..slab.rows).into_par_iter().map_init(Vec::new, of_row));
    }
    results
}
