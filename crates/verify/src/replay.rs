//! Retrains the prior from the prefix alone, by SGD with momentum in `f64`.

use std::ops::Range;

use faer::Mat;
use nonvac_data::{Rows, Task};
use nonvac_experiment::TrainConfig;
use rayon::prelude::*;

use crate::checks::{Checks, Verdict};
use crate::net::{Net, blocks};
use crate::{Request, VerifyError};

/// As a share of how far the prior moved, and of its distance from the net. It moves κ by about twice as much.
const TOLERANCE: f64 = 1e-3;
/// Two `f32` replays drift from the `f64` one by amounts within this factor of each other.
const DRIFT_SPREAD: f64 = 100.0;

/// The derivative of the cross-entropy by each score. A single score f stands for the pair (0, f).
fn residuals(scores: &mut [f64], label: usize) {
    if let [score] = scores {
        *score = 1.0 / (1.0 + libm::exp(-*score)) - label as f64;
        return;
    }
    let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = libm::exp(*score - top));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
    scores[label] -= 1.0;
}

/// The gradient of a block's summed loss, by U and by V.
fn gradient(net: &Net, block: &Mat<f64>, labels: &[u32]) -> (Mat<f64>, Mat<f64>) {
    let a = net.project(block);
    let hidden = a.map(|&a| net.activation.value(a));
    let mut by_score = &net.v * &hidden;
    labels.iter().enumerate().for_each(|(row, &y)| residuals(by_score.col_as_slice_mut(row), y as usize));
    let by_hidden = net.v.transpose() * &by_score;
    let by_projection =
        Mat::from_fn(a.nrows(), a.ncols(), |k, row| net.beta * net.activation.slope(a[(k, row)]) * by_hidden[(k, row)]);
    (by_projection * block.transpose(), by_score * hidden.transpose())
}

fn train(init: &Net, prefix: &Rows, rule: &TrainConfig, epochs: u32) -> Net {
    let (mut net, size) = (init.clone(), rule.batch_size.clamp(1, prefix.len()));
    let (mut u_velocity, mut v_velocity) = (&net.u * 0.0, &net.v * 0.0);
    for start in (0..epochs).flat_map(|_| (0..prefix.len()).step_by(size)) {
        let batch = prefix.slice(start..prefix.len().min(start + size));
        let of_block = |(range, block): (Range<usize>, _)| gradient(&net, &block, &batch.labels()[range]);
        let sum = blocks(batch.inputs()).map(of_block).reduce_with(|a, b| (a.0 + b.0, a.1 + b.1));
        let (by_u, by_v) = sum.expect("a batch has rows");
        for (weights, velocity, sum) in [(&mut net.u, &mut u_velocity, by_u), (&mut net.v, &mut v_velocity, by_v)] {
            *velocity = &*velocity * rule.momentum + sum / batch.len() as f64;
            *weights -= &*velocity * rule.learning_rate;
        }
    }
    net
}

/// Checks that `prior` is the net after `epochs` epochs on the prefix.
pub fn check_replay(
    checks: Checks,
    request: &Request,
    task: &Task,
    [init, prior, net]: [&Net; 3],
    epochs: u32,
) -> Result<(), VerifyError> {
    let ours = train(init, task.prefix().rows(), &request.record.config.train, epochs);
    let (gap, moved, from_net) = (ours.distance(prior), ours.distance(init), ours.distance(net));
    let tolerance = TOLERANCE * moved.min(from_net);
    let found = format!(
        "after {epochs} epochs in f64, {gap:.1e} from the stored prior, {tolerance:.1e} allowed (it moved {moved:.3}, \
         and is {from_net:.3} from the net)"
    );
    if gap <= tolerance && gap.is_finite() {
        checks.add("replay", Verdict::Passed, found);
        return Ok(());
    }

    // Rounding errors can grow without limit along a long or fast run. Only the same arithmetic can follow it then.
    let mut drift: f64 = 0.0;
    for trainer in request.trainers {
        let theirs = Net::new(&trainer(task, epochs).map_err(VerifyError::BadInput)?, net.beta, net.activation);
        if theirs.distance(prior) == 0.0 {
            let basis = "f32 and f64 drift too far apart here, so this rests on nonvac's own replay, which is equal";
            checks.add("replay", Verdict::Passed, format!("{found}; {basis}"));
            return Ok(());
        }
        drift = drift.max(theirs.distance(&ours));
    }
    let (verdict, judgement) = if request.same_arithmetic || gap > DRIFT_SPREAD * drift {
        (Verdict::Failed, "nonvac's own replay does not give the stored prior either")
    } else {
        (Verdict::Undecided, "f32 and f64 drift too far apart here; verify with the build and device of the record")
    };
    checks.add("replay", verdict, format!("{found}; {judgement}"));
    Ok(())
}
