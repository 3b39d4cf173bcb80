//! How far a run has come. Nobody knows when training will stop, so the end is read off the loss so far.

use nonvac_experiment::Run;

use crate::cost::{self, CERTIFICATE_EPOCHS};

pub(super) struct Estimate<'a> {
    run: &'a Run,
    /// The lowest loss so far at two earlier epochs, each at least twice the one before.
    marks: [Option<(f64, f64)>; 2],
    lowest_loss: f64,
    trained: f64,
    expected_epochs: f64,
    replay: Option<(f64, f64)>,
    certificates_begun: usize,
}

impl<'a> Estimate<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self {
            run,
            marks: [None; 2],
            lowest_loss: f64::INFINITY,
            trained: 0.0,
            expected_epochs: cost::epochs(run),
            replay: None,
            certificates_begun: 0,
        }
    }

    /// Takes the loss to fall as a power of the epoch.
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

    pub fn replayed(&mut self, epoch: u32, expected: u32) {
        self.expected_epochs = self.trained;
        self.replay = Some((epoch.into(), expected.max(epoch).into()));
    }

    pub fn began_certificate(&mut self) {
        self.certificates_begun += 1;
    }

    /// The work done and the work left, in epochs of training.
    pub fn done_and_left(&self) -> (f64, f64) {
        let config = &self.run.config;
        let (replayed, to_replay) = self.replay.unwrap_or((0.0, cost::replay_epochs(self.run, self.expected_epochs)));
        let done = self.trained + replayed * config.coupling.prefix;
        let Some(certified) = self.certificates_begun.checked_sub(1) else {
            return (done, self.expected_epochs + to_replay * config.coupling.prefix + CERTIFICATE_EPOCHS - done);
        };
        let share = (certified as f64 / config.certify.kinds.len() as f64).min(1.0);
        (done + CERTIFICATE_EPOCHS * share, CERTIFICATE_EPOCHS * (1.0 - share))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::selection::tests::mnist_plan;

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
