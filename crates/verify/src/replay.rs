//! Retrains the prior, the scout or the twin, which shows what rows it learnt from.

use nonvac_core::Task;
use nonvac_experiment::{ClassWeights, Retrain};

use crate::checks::{Checks, Verdict};
use crate::net::Net;
use crate::request::{Request, VerifyError};
use crate::training::train;

/// As a share of how far the retrained net moved, and of its distance from the run's net. It moves κ by about twice
/// as much.
const TOLERANCE: f64 = 1e-3;
/// Two `f32` replays drift from the `f64` one by amounts within this factor of each other.
const DRIFT_SPREAD: f64 = 100.0;

fn class_weights(task: &Task, rule: ClassWeights) -> Vec<f64> {
    let mut counts = vec![0.0; task.class_names().len()];
    task.prefix().rows().labels().iter().for_each(|&label| counts[label as usize] += 1.0);
    let each = counts.iter().sum::<f64>() / counts.iter().filter(|&&count| count > 0.0).count() as f64;
    counts
        .into_iter()
        .map(|count| if rule == ClassWeights::Balanced && count > 0.0 { each / count } else { 1.0 })
        .collect()
}

pub struct Replay<'a> {
    pub request: &'a Request<'a>,
    pub task: &'a Task,
    pub init: &'a Net,
    pub net: &'a Net,
}

impl Replay<'_> {
    /// Checks that `stored` is the net after `epochs` epochs on the training rows with `weights`, or else on the prefix.
    pub fn check(&self, checks: Checks, stored: &Net, weights: Option<&[f64]>, epochs: u32) -> Result<(), VerifyError> {
        let Self { request, task, init, net } = *self;
        let (config, role) = (&request.record.config, checks.heading);
        let rows = if weights.is_some() { task.train() } else { task.prefix().rows().clone() };
        let whitening = init.convolution.and_then(|convolution| task.whitening(convolution, config.model.bias));
        let start = init.clone().with_beta(config.model.beta).with_whitening(whitening);
        let of_class = class_weights(task, config.train.class_weights);
        let weight = |(row, &label): (usize, &u32)| weights.map_or(1.0, |own| own[row]) * of_class[label as usize];
        let with_classes: Vec<f64> = rows.labels().iter().enumerate().map(weight).collect();
        let ours = train(start, &rows, &with_classes, &config.train, epochs, request.stop);
        let ours = ours.ok_or(VerifyError::Stopped)?.with_whitening(None).with_beta(init.beta);

        let (gap, moved, from_net) = (ours.distance(stored), ours.distance(init), ours.distance(net));
        // No κ rests on the distance from a net that is itself the twin.
        let tolerance = TOLERANCE * if config.twin.delivered { moved } else { moved.min(from_net) };
        let found = format!(
            "after {epochs} epochs in f64, {gap:.1e} from the stored {role}, {tolerance:.1e} allowed (it moved \
             {moved:.3}, and is {from_net:.3} from the net)"
        );
        if gap <= tolerance && gap.is_finite() {
            checks.add("replay", Verdict::Passed, found);
            return Ok(());
        }

        // Rounding errors can grow without limit along a long or fast run. Only the same arithmetic can follow it then.
        let weights: Option<Vec<f32>> = weights.map(|weights| weights.iter().map(|&weight| weight as f32).collect());
        let training =
            weights.as_ref().map_or(Retrain::Prefix { epochs }, |weights| Retrain::Weighted { weights, epochs });
        let mut drift: f64 = 0.0;
        for trainer in request.trainers {
            request.go_on()?;
            let theirs = Net::new(
                &trainer(task, training).map_err(VerifyError::BadInput)?,
                net.beta,
                net.activation,
                net.convolution,
            );
            if theirs.distance(stored) == 0.0 {
                let basis =
                    "f32 and f64 drift too far apart here, so this rests on nonvac's own replay, which is equal";
                checks.add("replay", Verdict::Passed, format!("{found}; {basis}"));
                return Ok(());
            }
            drift = drift.max(theirs.distance(&ours));
        }
        if request.same_arithmetic || gap > DRIFT_SPREAD * drift {
            checks.fail("replay", format!("{found}; nonvac's own replay does not give the stored {role} either"));
        } else {
            let advice = "f32 and f64 drift too far apart here; verify with the build and device of the record";
            checks.add("replay", Verdict::Undecided, format!("{found}; {advice}"));
        }
        Ok(())
    }
}
