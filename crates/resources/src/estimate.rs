//! How far a run has come. Nobody knows when training will stop, so the end is read off the loss so far.

use std::collections::BTreeMap;

use nonvac_bounds::Subject;
use nonvac_experiment::Run;

use crate::cost::{self, CERTIFICATE_EPOCHS};

/// Follows one run, and guesses how much of it is done.
#[derive(Debug)]
pub struct Estimate<'a> {
    run: &'a Run,
    /// The lowest loss so far at two earlier epochs, each at least twice the one before.
    marks: [Option<(f64, f64)>; 2],
    lowest_loss: f64,
    trained: f64,
    expected_epochs: f64,
    replay: Option<(f64, f64)>,
    /// The epochs of the scout and of the twin so far.
    repeated: BTreeMap<Subject, f64>,
    certificates_begun: usize,
}

impl<'a> Estimate<'a> {
    /// For a run that has not begun.
    pub fn new(run: &'a Run) -> Self {
        Self {
            run,
            marks: [None; 2],
            lowest_loss: f64::INFINITY,
            trained: 0.0,
            expected_epochs: cost::epochs(run),
            replay: None,
            repeated: BTreeMap::new(),
            certificates_begun: 0,
        }
    }

    /// Hears of an epoch of training, and takes the loss to fall as a power of the epoch.
    pub fn trained(&mut self, epoch: u32, loss: f64) {
        let (epoch, train) = (f64::from(epoch), &self.run.config.train);
        self.trained = epoch;
        self.lowest_loss = self.lowest_loss.min(loss);
        if self.marks[1].is_none_or(|(marked, _)| epoch >= 2.0 * marked) {
            self.marks = [self.marks[1], Some((epoch, self.lowest_loss))];
        }
        if let Some((then, loss_then)) = self.marks[0] {
            let power = (loss_then / self.lowest_loss).ln() / (epoch / then).ln();
            self.expected_epochs = epoch * (self.lowest_loss / train.stop_loss).powf(power.recip());
        }
        // `min` and `max` also turn NaN into the cap.
        self.expected_epochs = self.expected_epochs.min(train.max_epochs.into()).max(epoch);
    }

    /// Hears of an epoch of the replay.
    pub fn replayed(&mut self, epoch: u32, expected: u32) {
        self.expected_epochs = self.trained;
        self.replay = Some((epoch.into(), expected.max(epoch).into()));
    }

    /// Hears of an epoch of the scout or the twin, which take `epochs` each.
    pub fn repeated(&mut self, net: Subject, epoch: u32, epochs: u32) {
        self.expected_epochs = epochs.into();
        self.repeated.insert(net, epoch.into());
    }

    /// Hears that a certificate is being measured.
    pub fn began_certificate(&mut self) {
        self.certificates_begun += 1;
    }

    /// From 0 to 1.
    pub fn share_done(&self) -> f64 {
        let (config, prefix) = (&self.run.config, self.run.config.prefix_share());
        let (replayed, to_replay) = self.replay.unwrap_or((0.0, cost::replay_epochs(self.run, self.expected_epochs)));
        let all = self.expected_epochs * cost::trainings(self.run) + to_replay * prefix + CERTIFICATE_EPOCHS;
        let certified = self.certificates_begun.saturating_sub(1) as f64 / config.certify.kinds.len() as f64;
        let done = self.trained + replayed * prefix + self.repeated.values().sum::<f64>();
        ((done + CERTIFICATE_EPOCHS * certified) / all).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mnist_plan;

    fn expected_after_ten_epochs(loss: fn(f64) -> f64) -> f64 {
        let plan = mnist_plan(&[]);
        let mut estimate = Estimate::new(&plan.runs()[0]);
        (1..=10).for_each(|epoch| estimate.trained(epoch, loss(epoch.into())));
        estimate.expected_epochs
    }

    #[test]
    fn the_end_of_training_is_read_off_the_loss() {
        // 1/√epoch reaches the target of 0.1 at epoch 100. A flat loss never does.
        assert!((expected_after_ten_epochs(|epoch| epoch.sqrt().recip()) - 100.0).abs() < 1e-6);
        assert_eq!(expected_after_ten_epochs(|_| 2.3), 4000.0);
    }
}
