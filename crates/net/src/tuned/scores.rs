//! The scores of the built-in net by the fused kernels.

use nonvac_kernels::{Convolved, Forward, Hidden, Passes, Tile};
use rayon::prelude::*;

use super::passes::Lines;
use crate::module::Net;
use crate::prediction::ScoredRow;
use crate::rows::batches::Batches;
use crate::rows::placement::Code;

/// Applies `each` to every row's scores. `None` where no kernel applies.
pub fn map<T: Send>(net: &Net, batches: &Batches, each: &(impl Fn(ScoredRow) -> T + Sync)) -> Option<Vec<T>> {
    // The paper's net goes through the kernel that samples, so that it shares its arithmetic with its stochastic form.
    if let Some(paper) = net.paper() {
        let slabs = paper.fused_slabs(batches, Passes::once(Hidden::Exact))?;
        return Some(map_slabs(slabs, net.outputs(), each));
    }
    match batches.placement().code() {
        Code::Cpu => map_dense(net, batches, each),
        Code::Convolution => map_convolved(net, batches, each),
        Code::Gpu | Code::Plain => None,
    }
}

fn map_slabs<T: Send>(
    slabs: impl Iterator<Item = Lines>,
    outputs: usize,
    each: &(impl Fn(ScoredRow) -> T + Sync),
) -> Vec<T> {
    let mut results = Vec::new();
    for slab in slabs {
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

fn map_dense<T: Send>(net: &Net, batches: &Batches, each: &(impl Fn(ScoredRow) -> T + Sync)) -> Option<Vec<T>> {
    let (parameters, shape) = (net.parameters(), net.shape());
    let (outputs, hidden_layers) = (shape.outputs(), shape.hidden_layers());
    let forward = Forward::new(&parameters, net.architecture().unit.vector()?, net.architecture().beta as f32);

    let mut tiles = Vec::new();
    let mut next_row = 0;
    for tile in batches.tiles() {
        tiles.push((next_row, tile));
        next_row += tile.rows();
    }
    let of_tile = |(first_row, tile): (usize, &Tile)| {
        let scored = forward.run(tile);
        let mut results = Vec::with_capacity(tile.rows());
        for row in 0..tile.rows() {
            let scores = &scored.scores[row * outputs..][..outputs];
            let energies = &scored.energies[row * hidden_layers..][..hidden_layers];
            results.push(each(ScoredRow { index: first_row + row, scores, energies }));
        }
        results
    };
    Some(tiles.into_par_iter().flat_map_iter(of_tile).collect())
}

fn map_convolved<T: Send>(net: &Net, batches: &Batches, each: &(impl Fn(ScoredRow) -> T + Sync)) -> Option<Vec<T>> {
    let folded = net.folded(net.parameters());
    let kernel = Convolved::new(net.convolution()?, &folded, net.architecture().unit.vector()?);
    let of_row = |index, scores: &[f32], energy| each(ScoredRow { index, scores, energies: &[energy] });
    Some(kernel.map_scores(batches.inputs(), of_row))
}
