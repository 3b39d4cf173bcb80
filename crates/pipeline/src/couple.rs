//! Trains a run's nets, each as a stage: the net itself, the prior, the scout and the twin.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::Subject;
use nonvac_core::Concern;
use nonvac_coupling::{EarlyScout, Epochs, Limits, Repeat, Replay, Resumable, ScoutRows, TwinRows};
use nonvac_experiment::{CouplingConfig, Run, StopOn, Store};
use nonvac_net::{AnyNet, Diverged, Init, PackedTask, Recipe, Stopping, Trainable, Training};

use crate::beside::with_scout;
use crate::certifier::threshold;
use crate::control::{Control, Progress, RunError};
use crate::stage::Stage;

/// What all the stages of a run have in common.
pub struct Stages<'a, N> {
    pub run: &'a Run,
    pub packed: &'a PackedTask,
    pub init: &'a Init<N>,
    pub recipe: Recipe,
    pub backend: &'a str,
    pub store: Option<&'a Store>,
    pub control: &'a Control<'a>,
    /// The time taken so far, by phase.
    pub seconds: BTreeMap<String, f64>,
}

impl<'a, N: Trainable> Stages<'a, N> {
    fn stage(&self, key: String) -> Stage<'a> {
        Stage { key, backend: self.backend, store: self.store, control: self.control }
    }

    fn timed<S>(&mut self, phase: &str, (state, seconds): (S, f64)) -> S {
        *self.seconds.entry(phase.to_owned()).or_default() += seconds;
        state
    }

    fn diverged(&self, net: Subject) -> impl Fn(Diverged) -> RunError {
        let learning_rate = self.recipe.learning_rate;
        let task = self.packed.task();
        move |Diverged { epoch }| match task.typed_warnings().iter().find(|it| it.concern() == Concern::FarCell) {
            Some(cell) => RunError::Failed(format!("the {} diverged in epoch {epoch}: {cell}", net.title())),
            None => RunError::Diverged { net, epoch, learning_rate },
        }
    }

    /// Takes the scout along, if that saves launches.
    pub fn train(&mut self, scout: Option<&mut EarlyScout<N>>) -> Result<Training<N>, RunError> {
        let done = match scout.filter(|_| self.packed.batches().placement().trains_together()) {
            Some(scout) => {
                let beside = with_scout(scout, &self.recipe, |before_epoch| self.train_net(before_epoch));
                self.timed("train_scout", beside)
            }
            None => self.train_net(&|| ()),
        };
        Ok(self.timed("train", done?))
    }

    fn train_net(&self, before_epoch: &dyn Fn()) -> Result<(Training<N>, f64), RunError> {
        let train = &self.run.config.train;
        let rows = self.packed.whole();
        let on_train_set = train.stop_on == StopOn::TrainSet;
        let stopping = Stopping { loss: train.stop_loss, on_train_set, max_epochs: train.max_epochs };
        let advance = |training: &mut Training<N>| {
            before_epoch();
            let loss =
                training.advance(&rows, self.init, &self.recipe, stopping).map_err(self.diverged(Subject::Net))?;
            (self.control.progress)(Progress::Training { epoch: training.log.epochs, loss: loss.into() });
            Ok(())
        };
        let is_finished = |training: &Training<N>| training.is_finished(stopping);
        self.stage(self.run.train_key()).complete(Training::<N>::new(self.init), is_finished, advance)
    }

    pub fn replay(&mut self, trained: &Training<N>) -> Result<Replay<N>, RunError> {
        let config = &self.run.config;
        let net = trained.learner.net();
        let prefix = self.packed.prefix();
        let CouplingConfig { max_epochs, patience, lag, .. } = config.coupling;
        let limits = Limits { max_epochs, patience, lag };
        let expected = match limits.patience {
            0 => limits.max_epochs,
            patience => ((f64::from(trained.log.epochs) / config.prefix_share()) as u32).saturating_add(patience),
        };
        let advance = |replay: &mut Replay<N>| {
            replay.advance(&prefix, net, &self.recipe);
            let epoch = replay.log().epochs;
            (self.control.progress)(Progress::Replaying {
                epoch,
                expected: expected.min(limits.max_epochs).max(epoch),
            });
            Ok(())
        };
        let start = Replay::new(self.init, &prefix, net, limits);
        let done = self.stage(self.run.prior_key()).complete(start, Replay::is_finished, advance)?;
        Ok(self.timed("replay", done))
    }

    /// `epochs` is the trained net's T, which is free only if the settings state it.
    pub fn fix_epochs(&self, early: EarlyScout<N>, epochs: u32) -> Result<Repeat<N, ScoutRows>, RunError> {
        let train = &self.run.config.train;
        let is_stated = train.has_fixed_epochs() && epochs == train.max_epochs;
        let paid = if is_stated { Epochs::Stated(epochs) } else { Epochs::Stopped(epochs) };
        let start = early.until(paid).map_err(self.diverged(Subject::Scout))?;
        if start.log().epochs > 0 {
            self.stage(self.run.weighted_key(epochs, start.row_weights())).offer(&start, start.is_finished())?;
        }
        Ok(start)
    }

    pub fn twin(
        &mut self,
        scouting: &Repeat<N, ScoutRows>,
        net: Option<&AnyNet>,
    ) -> Result<Repeat<N, TwinRows>, RunError> {
        let began = Instant::now();
        let start = scouting.of_its_twin(self.packed, threshold(&self.run.config, net, &scouting.finished()));
        let start = self.timed("threshold", (start, began.elapsed().as_secs_f64()));
        self.repeat(Subject::Twin, start, scouting.log().epochs)
    }

    pub fn repeat<Rows: Clone>(
        &mut self,
        net: Subject,
        start: Repeat<N, Rows>,
        epochs: u32,
    ) -> Result<Repeat<N, Rows>, RunError> {
        let advance = |repeat: &mut Repeat<N, Rows>| {
            repeat.advance(&self.recipe).map_err(self.diverged(net))?;
            (self.control.progress)(Progress::Coupling { net, epoch: repeat.log().epochs, epochs });
            Ok(())
        };
        let stage = self.stage(self.run.weighted_key(epochs, start.row_weights()));
        let done = stage.complete(start, Repeat::is_finished, advance)?;
        Ok(self.timed(&format!("train_{}", net.name()), done))
    }
}
