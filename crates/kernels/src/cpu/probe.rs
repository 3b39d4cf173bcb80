//! An epoch of a linear probe, whose first layer gives the scores. Its steps are too short to share among threads.

use nonvac_core::Parameters;

use super::loss::loss_and_errors;
use super::tile::Tile;
use super::trained::TileStep;
use super::units::FirstLayer;
use crate::request::Update;
use crate::simd::{Aligned, LANES, vectorised};

/// Trains `weights_and_state[0]` on each of `parts` in turn. Returns the last batch's loss before its update.
pub fn train(weights_and_state: &mut [Parameters], parts: &[TileStep], update: Update, beta: f32) -> f32 {
    let outputs = weights_and_state[0].outputs();
    let columns = outputs.next_multiple_of(LANES);
    let mut layer = FirstLayer::load(weights_and_state, update, 0..outputs);

    // The padding gets the factor 0. Its weights then stay 0, and so does the score that a single output is paired with.
    let mut factors = vec![0.0; columns];
    factors[..outputs].fill(beta);

    let mut values = Aligned::zeros(Tile::MAX_ROWS * columns);
    let mut loss = 0.0;
    for part in parts {
        let scores = &mut values[..part.tile.rows() * columns];
        layer.forward(part, beta, scores);
        loss += loss_and_errors(part, scores, outputs);
        scale_columns(scores, &factors);
        layer.backward(part, &values);
    }
    layer.store(weights_and_state);
    loss as f32
}

fn scale_columns(rows: &mut [f32], factors: &[f32]) {
    vectorised(
        #[inline(always)]
        move || {
            for row in rows.chunks_exact_mut(factors.len()) {
                for (value, &factor) in row.iter_mut().zip(factors) {
                    *value = if factor == 0.0 { 0.0 } else { *value * factor };
                }
            }
        },
    );
}
