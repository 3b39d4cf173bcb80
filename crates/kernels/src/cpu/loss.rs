//! The cross-entropy and its gradient in the scores.

use super::trained::TileStep;
use crate::math::exp_negative;
use crate::simd::{LANES, vectorised};

/// The cross-entropy of one row's scores. One score means the logistic loss.
pub fn cross_entropy(scores: &[f32], label: u32) -> f64 {
    let pair = [0.0, scores[0]];
    let scores = if scores.len() == 1 { &pair } else { scores };
    let top = f64::from(scores.iter().copied().fold(f32::MIN, f32::max));
    let total: f64 = scores.iter().map(|score| libm::exp(f64::from(*score) - top)).sum();
    top + libm::log(total) - f64::from(scores[label as usize])
}

/// Replaces a tile's scores, as rows × padded outputs, by the gradient of the batch's weighted loss in them. Returns
/// the tile's part of that loss in an epoch's last batch, and otherwise 0.
pub fn loss_and_errors(part: &TileStep, scores: &mut [f32], outputs: usize) -> f64 {
    let stride = outputs.next_multiple_of(LANES);
    let scores = &mut scores[..part.tile.rows() * stride];
    let mut loss = 0.0;
    if part.in_last_batch {
        for (row, (scores, &label)) in scores.chunks(stride).zip(part.labels).enumerate() {
            let weight = part.row_weights.map_or(1.0, |weights| weights[row]);
            if weight != 0.0 {
                loss += f64::from(weight) * cross_entropy(&scores[..outputs], label);
            }
        }
    }
    differentiate(scores, outputs, part.labels, part.batch_rows);
    for (row, weight) in scores.chunks_exact_mut(stride).zip(part.row_weights.unwrap_or_default()) {
        row.iter_mut().for_each(|error| *error *= weight);
    }
    part.blank(scores, stride);
    loss / part.batch_rows as f64
}

/// Replaces each row's scores by the gradient of the batch's mean cross-entropy in them.
pub fn differentiate(scores: &mut [f32], outputs: usize, labels: &[u32], batch_rows: usize) {
    let (stride, share) = (outputs.next_multiple_of(LANES), 1.0 / batch_rows as f32);
    vectorised(
        #[inline(always)]
        || {
            // The logistic loss is the softmax loss of the scores (f, 0), in which label 1 comes first.
            let classes = outputs.max(2);
            for row in scores.chunks_exact_mut(stride) {
                let top = row[..classes].iter().fold(f32::MIN, |top, &score| if score > top { score } else { top });
                for lanes in row.as_chunks_mut::<LANES>().0 {
                    *lanes = lanes.map(|score| score - top);
                }
            }
            for score in scores.iter_mut() {
                *score = exp_negative(if *score > 0.0 { 0.0 } else { *score });
            }
            for (row, label) in scores.chunks_exact_mut(stride).zip(labels) {
                let scale = share / row[..classes].iter().sum::<f32>();
                for lanes in row.as_chunks_mut::<LANES>().0 {
                    *lanes = lanes.map(|weight| weight * scale);
                }
                row[if outputs == 1 { 1 - *label } else { *label } as usize] -= share;
            }
        },
    );
}
